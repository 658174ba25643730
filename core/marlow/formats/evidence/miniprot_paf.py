"""The `##PAF` comments in miniprot's GFF. Only they say where its frameshifts and stops lie."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from marlow.data.annotation import Interval
from marlow.data.genetic_code import GeneticCode
from marlow.formats.rows import cells_of

PAF = "##PAF"
#: A break is believed if, of so many residues on each side of it, so many are identical.
_FLANK, _IDENTICAL = 10, 6
_INTRON = r"~[a-z]{2}(\d{1,9})[a-z]{2}"
#: The steps of a `cs` tag.
_STEP = re.compile(
    rf"""
    :(\d{{1,5}})                                   # identical residues
    | \*([a-z]{{1,2}})[A-Z*]{_INTRON}-([a-z]{{1,2}})  # a codon that an intron splits
    | \*([a-z]+)[A-Z*]                             # another residue
    | -([a-z]+)                                    # extra bases
    | \+([A-Z]+)                                   # extra residues
    | {_INTRON}
    """,
    re.VERBOSE,
)


class Break(NamedTuple):
    """The bases between two codons that an alignment passes over."""

    span: Interval
    believed: bool


class Paf(NamedTuple):
    #: Its protein, its sequence, its strand, and where its 5' end lies.
    key: tuple[str, str, int, int]
    #: The protein's.
    length: int
    #: From left to right.
    breaks: list[Break]


def paf_of(line: str, code: GeneticCode) -> Paf | None:
    """None if it is not as miniprot writes it: it is only a comment."""
    cells = cells_of(line)[1:]
    if len(cells) < 12 or not all(cells[k].isdecimal() and len(cells[k]) < 13 for k in (1, 7, 8)):
        return None
    strand, origin = (1, int(cells[7])) if cells[4] == "+" else (-1, int(cells[8]))
    is_intact = {"fs:i:0", "st:i:0"} <= {*cells}
    steps = "" if is_intact else next((each[5:] for each in cells if each[:5] == "cs:Z:"), "")
    breaks = [
        Break(
            (origin + start, origin + end) if strand > 0 else (origin - end, origin - start), sure
        )
        for (start, end), sure in _breaks(steps, code)
    ]
    return Paf((cells[0], cells[5], strand, origin), int(cells[1]), breaks[::strand])


def _breaks(steps: str, code: GeneticCode) -> Iterator[Break]:
    """Counted from the alignment's 5' end."""
    found: list[tuple[Interval, int]] = []
    identical, at = bytearray(), 0
    for step in _STEP.finditer(steps):
        same, head, split, tail, other, extra, lacking, intron = step.groups("")
        bases = other or extra
        if len(bases) % 3:
            found.append(((at, at + len(bases) % 3), len(identical)))
        else:
            for k in range(0, len(bases), 3):
                if code.is_stop(bases[k : k + 3].upper().encode()):
                    found.append(((at + k, at + k + 3), len(identical)))
        # No more of a run than a flank is ever looked at.
        identical += b"\1" * min(int(same or 0), _FLANK) + bytes(len(lacking) + len(bases) // 3)
        at += 3 * int(same or 0) + len(bases) + len(head + tail) + int(split or intron or 0)
    for span, k in found:
        sides = identical[max(k - _FLANK, 0) : k], identical[k : k + _FLANK]
        yield Break(span, min(map(sum, sides)) >= _IDENTICAL)
