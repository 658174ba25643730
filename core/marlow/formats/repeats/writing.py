"""Writing the places of repeats, as GFF3 and as RepeatMasker's table."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from marlow.data.repeats import CopyTable, LtrElement, Repeats
from marlow.formats.annotation.gff3_output import SOURCE, escape, escape_seqid, escape_value
from marlow.formats.files import FilePath, write_text
from marlow.formats.repeats.ages import RATE, age_of, identity_at

#: Ends a row of the table whose strand is not known, as its column allows only `+` and `C`.
NO_STRAND = "?"
_OUT_HEADER = """\
   SW  perc perc perc  query           position in query              matching         repeat\
             position in repeat
score  div. del. ins.  sequence        begin       end      (left)    repeat           class/family\
        begin    end  (left)      ID

"""
_RESERVED_IN_OUT = re.compile(r"[%\s]")
#: Copies that are Python's objects at a time.
_BATCH = 50_000


def repeat_rows(repeats: Repeats, rate: float = RATE) -> Iterator[str]:
    """Rows of GFF3: the copies, and then the whole LTR elements, aged at this yearly rate."""
    tags = [
        f";family={escape_value(each.name)};class={escape_value(each.kind)}"
        for each in repeats.families
    ]
    numbers = count(1)
    for name, copies in repeats.copies.items():
        before = f"{escape_seqid(name)}\t{SOURCE}\trepeat_region"
        for start, end, strand, family, _, _, score, divergence in _rows(copies):
            diverged = "" if math.isnan(divergence) else f";divergence={divergence:.3f}"
            yield (
                f"{before}\t{start + 1}\t{end}\t{score or '.'}\t{'.+-'[strand]}\t.\t"
                f"ID=repeat{next(numbers)}{tags[family]}{diverged}\n"
            )
    for number, element in enumerate(repeats.elements, 1):
        named = tags[element.family] if element.family >= 0 else ""
        yield from _element_rows(element, f"ltr{number}", named, rate)


def _element_rows(element: LtrElement, id: str, tags: str, rate: float) -> Iterator[str]:
    """By the Sequence Ontology, a target site derives from the element and is no part of it."""
    (start, _), (_, end), site = element.left, element.right, element.target_site
    tags += f";ltr_identity={identity_at(element.distance):.5f}"
    tags += f";age={age_of(element.distance, rate):.0f}"
    for kind, (first, last), text in (
        ("LTR_retrotransposon", (start, end), f"ID={id}{tags}"),
        ("target_site_duplication", (start - site, start), f"Derives_from={id}"),
        ("long_terminal_repeat", element.left, f"Parent={id}"),
        ("long_terminal_repeat", element.right, f"Parent={id}"),
        ("target_site_duplication", (end, end + site), f"Derives_from={id}"),
    ):
        if first < last:
            place = f"{first + 1}\t{last}\t.\t{element.strand}"
            yield f"{escape_seqid(element.seqid)}\t{SOURCE}\t{kind}\t{place}\t.\t{text}\n"


def write_out(repeats: Repeats, lengths: Mapping[str, int], path: FilePath) -> None:
    """The copies, as in RepeatMasker's `.out`. Its shares of deleted and inserted bases are 0."""
    labels = [
        f"{escape(each.name, _RESERVED_IN_OUT):16} {escape(each.kind, _RESERVED_IN_OUT):18}"
        for each in repeats.families
    ]
    sizes, numbers = [len(each.consensus) for each in repeats.families], count(1)
    with write_text(path) as stream:
        stream.write(_OUT_HEADER)
        for name, copies in repeats.copies.items():
            for start, end, strand, family, first, last, score, divergence in _rows(copies):
                begin, rest = first + 1 if last else 0, f"({max(sizes[family] - last, 0)})"
                sign, before, after = ("C", rest, begin) if strand < 0 else ("+", begin, rest)
                stream.write(
                    f"{score:5} {100 * divergence:5.1f}  0.0  0.0  {name:11} {start + 1:9} {end:9} "
                    f"{f'({lengths[name] - end})':>11} {sign}  {labels[family]} {before:>6} "
                    f"{last:6} {after:>7} {next(numbers):7}{'' if strand else f' {NO_STRAND}'}\n"
                )


def _rows(copies: CopyTable) -> Iterator[Any]:
    for first in range(0, len(copies), _BATCH):
        yield from copies[first : first + _BATCH].tolist()
