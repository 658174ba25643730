"""From the blocks of genome alignments to stretches that windows can tile."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Interval, joined
from marlow.errors import file_error
from marlow.rna.alignment.blocks import Source
from marlow.rna.alignment.cutting import MAX_SKIP
from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE, Codes
from marlow.rna.scan.ordering import Piece, of_one_genome, ordered_pieces
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.selection import Selection

#: The fewest columns that make a window.
MIN_COLUMNS = 40
WINDOW, STEP = 75, 30
_WINDOWS_PER_STRETCH = 500
#: Two files may differ in this share of the reference's bases, as after polishing.
_MOST_DIFFERENT = 0.2


class Stretch(NamedTuple):
    """A bounded length of alignment, with a column for each base of the reference's plus strand."""

    sequence: str
    start: int
    codes: Codes


class Tiling(NamedTuple):
    """Windows of `window` columns, one every `step`."""

    window: int = WINDOW
    step: int = STEP

    def starts(self, columns: int) -> list[int]:
        """The first column of each window. The last window is moved back to end with the rest."""
        last = max(columns - self.window, 0)
        return [*range(0, last, self.step), last]

    def windows_in(self, stretch: Stretch) -> int:
        """The windows of a stretch, each strand counted."""
        return self.windows_over(stretch.codes.shape[1])

    def windows_over(self, bases: int) -> int:
        return 2 * len(self.starts(bases))


class _Row(NamedTuple):
    """What a block adds to the row of an informant, or with no name to that of the reference."""

    name: str
    start: int
    codes: Codes


def stretches(
    sources: Sequence[Source],
    tiling: Tiling,
    counts: ScanCounts,
    known: Collection[str] = (),
    within: Sequence[str] = (),
) -> Iterator[Stretch]:
    """Files as one alignment, in the reference's order. What is left out is added to `counts`."""
    chosen = Selection(within)
    pieces = ordered_pieces(sources, counts, {*known, *chosen.sequences}, chosen)
    checked = iter if of_one_genome(sources) else _checked
    for sequence, own in groupby(pieces, lambda piece: piece.sequence):
        for left, right, rows in _parts(checked(own), tiling, counts):
            if right - left < MIN_COLUMNS:
                counts.short_blocks += 1
            else:
                yield Stretch(sequence, left, _laid_out(rows, left, right))


def count_windows(
    sources: Sequence[Source], tiling: Tiling, known: Collection[str] = ()
) -> Counter[str]:
    """The windows of the `stretches` on each sequence, from the blocks' places alone."""
    spans: dict[str, list[Interval]] = defaultdict(list)
    for source in sources:
        for _, sequence, start, end in source.placed(known):
            spans[sequence].append((start, end))
    windows = Counter[str]()
    for sequence, own in spans.items():
        for start, end in joined(own, MAX_SKIP + 1):
            if end - start >= MIN_COLUMNS:
                windows[sequence] += tiling.windows_over(end - start)
    return windows


def _checked(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Refuse files whose references differ where they overlap."""
    furthest = None
    for piece in pieces:
        if furthest and furthest.path != piece.path:
            earlier = furthest.codes[0, piece.start - furthest.start :][: piece.end - piece.start]
            later = piece.codes[0, : len(earlier)]
            differing = (earlier != later) & (np.maximum(earlier, later) < UNKNOWN_CODE)
            if differing.sum() > _MOST_DIFFERENT * max(len(earlier), MIN_COLUMNS):
                cause = (
                    f"the bases of {piece.sequence} are not those in {furthest.path}, line "
                    f"{furthest.line}; all files must align one assembly, which --reference names"
                )
                raise file_error(piece.path, piece.line, cause)
        furthest = furthest if furthest and furthest.end >= piece.end else piece
        yield piece


def _parts(
    pieces: Iterable[Piece], tiling: Tiling, counts: ScanCounts
) -> Iterator[tuple[int, int, list[_Row]]]:
    """Join neighbours, and cut long runs into parts that overlap as their windows do."""
    stride = _WINDOWS_PER_STRETCH * tiling.step
    rows: list[_Row] = []
    reached: dict[str, int] = defaultdict(int)
    left = 0

    def up_to(end: int) -> Iterator[tuple[int, int, list[_Row]]]:
        nonlocal left, rows
        while end - left >= stride + tiling.window:
            yield left, left + stride + tiling.window - tiling.step, rows
            left += stride
            rows = [row for row in rows if row.start + len(row.codes) > left]

    for piece in pieces:
        yield from up_to(min(piece.start, reached[""]))
        if rows and piece.start > reached[""] + MAX_SKIP:
            yield left, reached[""], rows
            rows = []
        left = left if rows else piece.start
        # Of blocks that overlap, the first keeps the shared bases in each row.
        first = min(reached[name] for name in piece.informants or [""])
        counts.repeated_bases += max(min(first, piece.end) - piece.start, 0)
        for name, codes in zip(["", *piece.informants], piece.codes, strict=True):
            if (start := max(reached[name], piece.start)) < piece.end:
                rows.append(_Row(name, start, codes[start - piece.start :]))
                reached[name] = piece.end
    yield from up_to(reached[""])
    yield left, reached[""], rows


def _laid_out(rows: Iterable[_Row], left: int, right: int) -> Codes:
    """The reference, and then the informants from the nearest on, whatever the files' order."""
    table: dict[str, Codes] = defaultdict(lambda: np.full(right - left, GAP_CODE, np.uint8))
    table[""].fill(UNKNOWN_CODE)
    for name, start, codes in rows:
        part = codes[max(left - start, 0) : max(right - start, 0)]
        table[name][max(start - left, 0) :][: len(part)] = part
    own = table.pop("")
    others = [row for row in table.values() if row.min() < UNKNOWN_CODE]
    others.sort(key=lambda row: (-np.count_nonzero(row == own), row.tobytes()))
    return np.array([own, *others])
