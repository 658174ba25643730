"""Reading any track of intervals: BED, bedGraph, wiggle or GFF."""

from collections.abc import Iterator
from itertools import islice, takewhile, tee
from pathlib import Path
from typing import NamedTuple

from marlow.data.annotation import Interval
from marlow.formats.bed import bed_blocks
from marlow.formats.files import FilePath, read_lines
from marlow.formats.gff_row import gff_row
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

#: Rows that describe a whole sequence, and would mark all of it.
_SEQUENCES = {"region", "chromosome", "contig", "scaffold", "supercontig"}
_STEPS = ("variableStep", "fixedStep")
#: How many lines to search for a `track` line.
_HEADING_LINES = 100


class TrackRow(NamedTuple):
    line: int
    seqid: str
    spans: list[Interval]
    strand: int = 0
    value: float = 1
    #: Only of a CDS, and as in GFF: the bases before the first whole codon.
    phase: int | None = None


def read_track(path: FilePath) -> Iterator[TrackRow]:
    lines, ahead = tee(read_lines(path))
    heading = list(takewhile(lambda line: line[0] != ">", islice(ahead, _HEADING_LINES)))
    del ahead  # Or it would hold on to every line.
    first, rows = with_first(rows_of(lines))
    if is_gff(first):
        features = list(parsed(rows, path, _gff))
        yield from [row for row in features if row.phase is not None] or features
    elif first and first[0].startswith(_STEPS):
        yield from parsed(rows, path, _Wiggle().row)
    else:
        yield from parsed(rows, path, _bedgraph if _is_bedgraph(path, heading, first) else _bed)


class _Wiggle:
    """A declaration holds for the rows that follow it."""

    def row(self, line: int, columns: list[str]) -> TrackRow:
        if columns[0].startswith(_STEPS):
            self._declare(" ".join(columns).split())
            return TrackRow(line, self._seqid, [])
        if len(columns) != (expected := 1 if self._fixed else 2):
            raise ValueError(f"expected {expected} columns of wiggle, found {len(columns)}")
        start = (self._next if self._fixed else whole_number(columns[0])) - 1
        self._next += self._step
        span = checked_span(start, start + self._span)
        return TrackRow(line, self._seqid, [span], 0, real_number(columns[-1]))

    def _declare(self, words: list[str]) -> None:
        tags = {tag: value for tag, _, value in (word.partition("=") for word in words)}
        self._fixed = "fixedStep" in tags
        if "chrom" not in tags or (self._fixed and "start" not in tags):
            raise ValueError("expected chrom=, and after fixedStep also start=")
        self._seqid = tags["chrom"]
        self._next, self._step, self._span = (
            whole_number(tags.get(tag, "1")) for tag in ("start", "step", "span")
        )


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
