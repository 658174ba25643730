"""From the blocks of a genome alignment to stretches that windows can tile."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from marlow.errors import file_error
from marlow.formats.alignment import GAP, Block
from marlow.formats.files import FilePath
from marlow.rna.blocks import reference_first
from marlow.rna.cutting import Piece, joined, turned
from marlow.rna.encoding import Codes, encode
from marlow.rna.scan_results import ScanCounts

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


def stretches(
    alignment: FilePath, species: str | None, tiling: Tiling, counts: ScanCounts
) -> Iterator[Stretch]:
    """Stream a file as stretches, and add what is left out to `counts`."""

    def pieces() -> Iterator[Piece]:
        nonlocal species
        for block in reference_first(alignment, species):
            row = block.rows[0]
            species = species or row.species
            if not row.is_of(species):
                counts.blocks_without_reference += 1
            elif row.forward_start is None:
                raise file_error(alignment, block.line, "axt cannot place a minus-strand reference")
            else:
                yield block.rows

    for piece in _runs(pieces(), tiling):
        if len(piece[0].letters) < MIN_COLUMNS:
            counts.short_blocks += 1
            continue
        rows = turned(piece) if piece[0].strand == "-" else piece
        sequence = rows[0].name.removeprefix(f"{species}.")
        yield Stretch(sequence, rows[0].start, encode(Block(rows, 0)))


def _runs(pieces: Iterable[Piece], tiling: Tiling) -> Iterator[Piece]:
    """Join neighbours, and cut long runs into parts that overlap as their windows do."""
    stride = _WINDOWS_PER_STRETCH * tiling.step
    run: Piece = ()
    for piece in pieces:
        longer = joined(run, piece) if run else None
        if longer and _ends(piece) <= _ends(longer):  # No row is given up for a join.
            run = longer
        else:
            if run:
                yield run
            run = piece
        left, starts = 0, [row.start for row in run]
        while len(run[0].letters) - left >= stride + tiling.window:
            yield _columns(run, starts, left, left + stride + tiling.window - tiling.step)
            starts = [row.start + row.size for row in _columns(run, starts, left, left + stride)]
            left += stride
        if left:
            run = _columns(run, starts, left, len(run[0].letters))
    if run:
        yield run


def _ends(piece: Piece) -> set[tuple[str, int]]:
    return {(row.name, row.start + row.size) for row in piece}


def _columns(piece: Piece, starts: list[int], left: int, right: int) -> Piece:
    """A range of columns, given where each row stands at the first of them."""
    texts = (row.letters[left:right] for row in piece)
    return tuple(
        row._replace(start=start, size=len(text) - text.count(GAP), letters=text)
        for row, start, text in zip(piece, starts, texts, strict=True)
    )
