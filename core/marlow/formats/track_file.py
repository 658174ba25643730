"""Reading any track of intervals: BED, bedGraph or GFF."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from marlow.formats.bed import bed_blocks
from marlow.formats.files import FilePath, read_text
from marlow.formats.gff_row import gff_row
from marlow.formats.rows import (
    checked_span,
    is_gff,
    parsed,
    real_number,
    require_columns,
    rows_of,
    strand_sign,
    with_first,
)
from marlow.genes.annotation import Interval

#: Rows that describe a whole sequence, and would mark all of it.
_SEQUENCES = {"region", "chromosome", "contig", "scaffold", "supercontig"}
#: How many characters to search for a `track` line.
_HEADING_SIZE = 4096


class TrackRow(NamedTuple):
    line: int
    seqid: str
    spans: list[Interval]
    strand: int = 0
    value: float = 1
    #: Only of a CDS, and as in GFF: the bases before the first whole codon.
    phase: int | None = None


def read_track(path: FilePath) -> Iterator[TrackRow]:
    with read_text(path) as text:
        heading = text.readlines(_HEADING_SIZE)
        first, rows = with_first(rows_of(chain(heading, text)))
        if is_gff(first):
            features = list(parsed(rows, path, _gff))
            yield from [row for row in features if row.phase is not None] or features
        else:
            yield from parsed(rows, path, _bedgraph if _is_bedgraph(path, heading, first) else _bed)


def _is_bedgraph(path: FilePath, heading: list[str], first: list[str]) -> bool:
    """A fourth and last column of numbers may be BED's names, but only if the file says so."""
    suffixes = {suffix.lower() for suffix in Path(path).suffixes[-2:]}
    if "type=bedgraph" in "".join(heading).lower() or suffixes & {".bedgraph", ".bg", ".bdg"}:
        return True
    if len(first) != 4 or ".bed" in suffixes:
        return False
    return first[3].lstrip("+-.")[:1].isdecimal() and not first[3].strip("0123456789+-.,eE")


def _gff(line: int, columns: list[str]) -> TrackRow:
    row = gff_row(columns)
    spans = [] if row.type in _SEQUENCES else [checked_span(*row.span)]
    phase = row.phase if row.type == "cds" else None
    return TrackRow(line, row.seqid, spans, strand_sign(row.strand), 1, phase)


def _bed(line: int, columns: list[str]) -> TrackRow:
    return TrackRow(line, columns[0], bed_blocks(columns), strand_sign("".join(columns[5:6])))


def _bedgraph(line: int, columns: list[str]) -> TrackRow:
    require_columns(columns, 4, "bedGraph")
    return TrackRow(line, columns[0], bed_blocks(columns[:3]), 0, real_number(columns[3]))
