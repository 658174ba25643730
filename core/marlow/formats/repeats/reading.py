"""Reading the places of repeats: RepeatMasker's table, UCSC's, GFF and BED."""

import logging
import math
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal
from urllib.parse import unquote

import numpy as np

from marlow.data.annotation import Interval
from marlow.data.repeats import COPY, UNCLASSED, Family, LtrElement, Repeats
from marlow.errors import file_error
from marlow.formats.annotation.gff3_output import SOURCE
from marlow.formats.bed import bed_blocks
from marlow.formats.files import FilePath, read_lines
from marlow.formats.gff_row import GffRow, gff_row
from marlow.formats.repeats.ages import distance_at
from marlow.formats.repeats.kinds import kind_by_name, known_kind
from marlow.formats.repeats.writing import NO_STRAND
from marlow.formats.rows import (
    checked_span,
    is_gff,
    parsed,
    real_number,
    require_columns,
    rows_of,
    strand_sign,
    whole_number,
    with_first,
)
from marlow.formats.sequence_names import require_shared_names, some_names

#: A row of `COPY`. Packed at once, a copy takes a tenth of the memory of a tuple.
_PACKED = struct.Struct("=qqbiiiif")
#: The first two words of RepeatMasker's headings, of its line for no repeats, and of UCSC's.
_HEADINGS = re.compile(r"(SW|bit) perc|score div\.|There were|(bin swScore|swScore milliDiv)")
_REPEAT_TYPE = re.compile(
    r"(?!.*gene$).*(repeat|transpos|satellite|helitron|low_complexity|mobile|ine_element|^mite$)"
)
_REPEAT_SOURCE = re.compile(r"repeat|edta|earl_?grey", re.IGNORECASE)
_LTR, _TARGET_SITE = "long_terminal_repeat", "target_site_duplication"
_TARGET = re.compile(r'Target[ =]"?(?:Motif:)?([^\s";]{1,999})"? (-?\d+) (-?\d+)')
_PLACE = re.compile(r"\(?-?[\d.]+\)?")
_MAKER_NAME = re.compile(r"species:(.+)\|genus:(.+)")
_STRANDS: dict[str, Literal["+", "-"]] = {"+": "+", "-": "-"}

log = logging.getLogger(__name__)


def read_repeats(path: FilePath, genome: Mapping[str, Sized]) -> Repeats:
    """Those on the genome's sequences. A file made for another genome is refused."""
    lines = read_lines(path)
    if not (line := next(lines, "")):
        raise file_error(path, None, "is empty")
    first, rows = with_first(x for x in rows_of(chain([line], lines)) if not _is_heading(x[1]))
    found = _Found({name: len(letters) for name, letters in genome.items()})
    add = _format_of(first)
    for _ in parsed(rows, path, lambda _, columns: add(found, columns)):
        pass
    require_shared_names(str(path), found.copies.keys() | found.elsewhere, "the genome", genome)
    if found.elsewhere:
        log.info("%s: left out, as not in the genome: %s", path, some_names(found.elsewhere))
    repeats = found.repeats()
    if first and not (repeats.copies or repeats.elements or found.has_own_rows):
        raise file_error(path, None, "none of its rows is a repeat; is this a file of genes?")
    return repeats


@dataclass
class _Element:
    """The rows of one LTR element, which may come in any order."""

    ltrs: list[Interval] = field(default_factory=list)
    target_site: int = 0
    distance: float | None = None
    strand: Literal["+", "-", "."] = "."
    family: int = -1


class _Found:
    """What has been read so far."""

    def __init__(self, lengths: Mapping[str, int]) -> None:
        self.lengths = lengths
        self.families: dict[tuple[str, str], int] = {}
        self.copies: dict[str, bytearray] = defaultdict(bytearray)
        #: By sequence and ID.
        self.elements: dict[tuple[str, str], _Element] = defaultdict(_Element)
        self.elsewhere: set[str] = set()
        #: Marlow's own file may have only the genes of transposons.
        self.has_own_rows = False

    def family(self, name: str, kind: str) -> int:
        return self.families.setdefault((name, kind), len(self.families))

    def holds(self, seqid: str, start: int, end: int) -> bool:
        """Whether the genome has this sequence. A span that is not on it is an error."""
        checked_span(start, end)
        if (length := self.lengths.get(seqid)) is None:
            self.elsewhere.add(seqid)
        elif end > length:
            raise ValueError(
                f"reaches base {end} of '{seqid}', but the genome's '{seqid}' has {length} bases; "
                "was it made for another assembly?"
            )
        return length is not None

    def add(
        self,
        seqid: str,
        span: Interval,
        strand: int,
        family: tuple[str, str],
        part: Interval = (0, 0),
        score: float = 0,
        divergence: float = math.nan,
    ) -> None:
        """A copy. `part` is that of the consensus, counted from 1 as the files do."""
        start, end = span
        if divergence < 0 or divergence > 1:
            raise ValueError(f"expected a divergence from 0% to 100%, not {divergence:.1%}")
        if self.holds(seqid, start, end) and start < end:
            # RepeatMasker's own positions are at times 0, negative or out of order.
            first, last = (part[0] - 1, part[1]) if 0 < part[0] <= part[1] else (0, 0)
            row = start, end, strand, self.family(*family), first, last, round(score), divergence
            try:
                self.copies[seqid] += _PACKED.pack(*row)
            except struct.error:
                raise ValueError("a score or a place in a consensus is 2^31 or more") from None

    def repeats(self) -> Repeats:
        copies = {}
        for name in (name for name in self.lengths if name in self.copies):
            table = np.frombuffer(self.copies.pop(name), COPY)
            copies[name] = table[table["start"].argsort(kind="stable")]
        elements = [
            LtrElement(
                name, min(x.ltrs), max(x.ltrs), x.target_site, x.distance, x.strand, x.family
            )
            for (name, _), x in self.elements.items()
            if len(x.ltrs) == 2 and x.distance is not None
        ]
        return Repeats([Family(*each) for each in self.families], copies, elements)


def _is_heading(columns: list[str]) -> bool:
    """Joined files have headings throughout."""
    return not columns[0].isdecimal() and bool(_HEADINGS.match(" ".join(columns[:2])))


def _format_of(columns: list[str]) -> Callable[[_Found, list[str]], None]:
    if len(columns) >= 14 and columns[0].lstrip("-")[:1].isdecimal():
        if columns[9] in _STRANDS:
            return lambda found, columns: _add_ucsc(found, columns[1:])
        # UCSC's table has the superfamily where RepeatMasker's has a place in the consensus.
        if columns[8] in ("+", "-", "C"):
            return _add_out if _PLACE.fullmatch(columns[11]) else _add_ucsc
    return _add_gff if is_gff(columns) else _add_bed


def _add_out(found: _Found, columns: list[str]) -> None:
    require_columns(columns, 14, "RepeatMasker's table")
    score, percent, _, _, seqid, begin, end, _, sign, name, kind = columns[:11]
    if sign not in ("+", "C"):
        raise ValueError(f"expected + or C as the strand, not '{sign}'")
    found.add(
        seqid,
        (whole_number(begin) - 1, whole_number(end)),
        0 if columns[-1] == NO_STRAND else 1 if sign == "+" else -1,
        (unquote(name), unquote(kind)),
        (_position(columns[11 if sign == "+" else 13]), _position(columns[12])),
        real_number(score),
        math.nan if percent == "nan" else real_number(percent) / 100,
    )


def _add_ucsc(found: _Found, columns: list[str]) -> None:
    """The table `rmsk`, without its first column, `bin`."""
    require_columns(columns, 16, "UCSC's rmsk table")
    score, per_mille, _, _, seqid, start, end, _, sign, name, order, superfamily = columns[:12]
    found.add(
        seqid,
        (whole_number(start), whole_number(end)),
        strand_sign(sign),
        (name, order if superfamily == order else f"{order}/{superfamily}"),
        (_position(columns[12 if sign == "+" else 14]), _position(columns[13])),
        real_number(score),
        real_number(per_mille) / 1000,
    )


def _position(text: str) -> int:
    return 0 if text.startswith("-") else whole_number(text)


def _add_bed(found: _Found, columns: list[str]) -> None:
    blocks, label = bed_blocks(columns), columns[3] if len(columns) > 3 else ""
    if label != _TARGET_SITE:
        strand = strand_sign(columns[5]) if len(columns) > 5 else 0
        for block in blocks:
            found.add(columns[0], block, strand, _named(label))


def _named(label: str, kind: str = "") -> tuple[str, str]:
    """The name and kind in a label that may be either, or both."""
    name, _, stated = label.partition("#")
    if maker := _MAKER_NAME.fullmatch(label):
        name, stated = maker.groups()
    name = "" if name == "." else name
    kind = kind or stated or (name if "/" in name and known_kind(name) else known_kind(name))
    return name or kind or UNCLASSED, kind or kind_by_name(name)


def _add_gff(found: _Found, columns: list[str]) -> None:
    row = gff_row(columns)
    tags = {tag.lower(): ",".join(values) for tag, values in row.attributes.items()}
    is_own = row.source == SOURCE
    found.has_own_rows |= is_own and tags.get("gene_biotype") == "transposable_element"
    if owner := tags.get("parent") or (row.type == _TARGET_SITE and tags.get("derives_from")):
        if row.type in (_LTR, _TARGET_SITE, "ltr_retrotransposon"):
            _add_to_element(found, row, owner, tags)
        return
    is_repeat = _REPEAT_TYPE.match(row.type) or _REPEAT_SOURCE.search(row.source)
    if not is_repeat or row.type == _TARGET_SITE:
        return
    target = _TARGET.search(" ".join(columns[8:]))
    family = _gff_family(row, tags, unquote(target[1]) if target else "")
    if "ltr_identity" in tags and (element := _add_to_element(found, row, row.id, tags)):
        if "family" in tags or not is_own:
            element.family = found.family(*family)
        if is_own:  # Its copies have rows of their own.
            return
    score, divergence = 0 if row.score == "." else real_number(row.score), math.nan
    if is_own and "divergence" in tags:
        divergence = real_number(tags["divergence"])
    elif "identity" in tags and tags["identity"] != "NA" and row.source == "EDTA":
        divergence = 1 - real_number(tags["identity"])
    elif target and (row.type == "similarity" or ("." in row.score and 0 <= score < 100)):
        # RepeatMasker's own GFF has the divergence where its converter has the score.
        score, divergence = 0, math.nan if row.score == "." else score / 100
    part = (_position(target[2]), _position(target[3])) if target else (0, 0)
    found.add(row.seqid, row.span, strand_sign(row.strand), family, part, score, divergence)


def _gff_family(row: GffRow, tags: Mapping[str, str], target: str) -> tuple[str, str]:
    name = tags.get("family") or tags.get("alias") or target or tags.get("name", "")
    kind = tags.get("class") or tags.get("classification") or tags.get("superfamily", "")
    if not kind and known_kind(tags.get("note", "")):
        kind = tags["note"]
    name, kind = _named(name, kind)
    if kind == UNCLASSED and known_kind(row.type) not in ("", UNCLASSED):
        return _named("" if name == UNCLASSED else name, known_kind(row.type))
    return name, kind


def _add_to_element(
    found: _Found, row: GffRow, id: str, tags: Mapping[str, str]
) -> _Element | None:
    if not found.holds(row.seqid, *row.span):
        return None
    element = found.elements[row.seqid, id]
    element.strand = _STRANDS.get(row.strand, element.strand)
    if row.type == _LTR:
        element.ltrs.append(row.span)
    elif row.type == _TARGET_SITE:
        element.target_site = row.end - row.start
    if tags.get("ltr_identity", "NA") != "NA":
        element.distance = distance_at(real_number(tags["ltr_identity"]))
    return element
