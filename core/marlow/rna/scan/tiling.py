"""From the blocks of a genome alignment to stretches that windows can tile."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from marlow.data.alignment import GAP, Block
from marlow.formats.alignment.reference_rows import Reference
from marlow.formats.files import FilePath
from marlow.rna.alignment.cutting import Piece, joined
from marlow.rna.alignment.encoding import Codes, encode
from marlow.rna.scan.ordering import ordered_pieces
from marlow.rna.scan.results import ScanCounts

#: The fewest columns that make a window.
MIN_COLUMNS = 40
_WINDOWS_PER_STRETCH = 100


class Stretch(NamedTuple):
    """A bounded length of alignment on the reference's forward strand."""

    sequence: str
    start: int
    codes: Codes


class Tiling(NamedTuple):
    """Windows of `window` columns, one every `step`."""

    window: int = 75
    step: int = 30

    def starts(self, columns: int) -> list[int]:
        """The first column of each window. The last window is moved back to end with the rest."""
        last = max(columns - self.window, 0)
        return [*range(0, last, self.step), last]

    def windows_in(self, stretch: Stretch) -> int:
        """The windows of a stretch, each strand counted."""
        return 2 * len(self.starts(stretch.codes.shape[1]))


def stretches(
    alignment: FilePath,
    species: str | Reference | None,
    tiling: Tiling,
    counts: ScanCounts,
    known: Collection[str] = (),
) -> Iterator[Stretch]:
    """A file as stretches, in the order of the reference. What is left out is added to `counts`."""
    pieces = ordered_pieces(alignment, species, counts, known)
    for sequence, own in groupby(pieces, lambda each: each[0]):
        for run in _runs((piece for _, piece in own), tiling):
            if len(run[0].letters) < MIN_COLUMNS:
                counts.short_blocks += 1
            else:
                yield Stretch(sequence, run[0].start, encode(Block(run, 0)))


def _runs(pieces: Iterable[Piece], tiling: Tiling) -> Iterator[Piece]:
    """Join neighbours, and cut long runs into parts that overlap as their windows do."""
    stride = _WINDOWS_PER_STRETCH * tiling.step
    run: Piece = ()
    for piece in pieces:
        if run and (longer := joined(run, piece)):
            run = longer
        else:
            if run:
                yield run
            run = piece
        left, starts = 0, [row.start for row in run]
        while len(run[0].letters) - left >= stride + tiling.window:
            yield _columns(run, starts, left, left + stride + tiling.window - tiling.step)
            starts = [row.end for row in _columns(run, starts, left, left + stride)]
            left += stride
        if left:
            reference, *others = _columns(run, starts, left, len(run[0].letters))
            run = (reference, *(row for row in others if row.size))
    if run:
        yield run


def _columns(piece: Piece, starts: list[int], left: int, right: int) -> Piece:
    """A range of columns, given where each row stands at the first of them."""
    texts = (row.letters[left:right] for row in piece)
    return tuple(
        row._replace(start=start, size=len(text) - text.count(GAP), letters=text)
        for row, start, text in zip(piece, starts, texts, strict=True)
    )
