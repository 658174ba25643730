"""A source gene's exons, aligned base by base along one chain of seeds."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.data.sequences import UNKNOWN, coded
from marlow.genes.lifting.locus import Locus
from marlow.genes.lifting.seeds import Anchors, Positions, Query
from marlow_kernels.align.bands import aligned

#: A match and a mismatch; an unknown base is neither.
_SCORES = np.pad(5 * np.eye(4, dtype=np.int8) - np.int8(3), (0, 1))
#: How far a base may lie from where its seeds put it, besides a quarter of its distance from them.
_SLACK = 12
#: To bound memory, no band is wider, and no alignment has more cells.
_WIDEST, _MOST_CELLS = 6000, 30_000_000


@dataclass(frozen=True, eq=False)
class Alignment:
    """Positions count along the two loci."""

    source: Locus
    target: Locus
    source_letters: bytes
    target_letters: bytes
    #: For each base of the source, that of the target, or -1.
    partner: Positions

    @classmethod
    def of(
        cls, query: Query, letters: bytes, anchors: Anchors, genome: Mapping[str, bytes]
    ) -> "Alignment":
        """`letters` are those of the query's locus."""
        rows, length = query.rows, len(genome[anchors.seqid])
        low, high = _band(query, rows, anchors)
        low, high = low.clip(0, length - 1), high.clip(1, length)
        start, end = int(low[0]), int(high[-1])
        span = (start, end) if anchors.strand == "+" else (length - end, length - start)
        theirs = (locus := Locus(anchors.seqid, anchors.strand, *span)).letters(genome)
        partner = np.full(len(letters), -1)
        bases = coded(letters)[rows], coded(theirs)
        _, places = aligned(*bases, low - start, high - start, _SCORES)
        # A gap in the assembly may hold anything, unless the source has the same gap.
        partner[rows] = np.where((bases[1][places] == UNKNOWN) > (bases[0] == UNKNOWN), -1, places)
        return cls(query.locus, locus, letters, theirs, partner)

    def matches(self, spans: list[Interval]) -> tuple[int, int]:
        """How many bases of these are aligned, and how many are the same."""
        rows = np.concatenate([np.arange(*span) for span in spans])
        partner = self.partner[rows]
        same = self._codes[0][rows] == self._codes[1][partner]
        return int(np.count_nonzero(partner >= 0)), int(np.count_nonzero(same[partner >= 0]))

    def blocks(self, span: Interval) -> Iterator[tuple[int, int, int]]:
        """Those without a gap: where each begins in the source and the target, and its length."""
        starts, ends = self._blocks
        for n in range(bisect_right(ends, span[0]), bisect_left(starts, span[1])):
            start, end = max(starts[n], span[0]), min(ends[n], span[1])
            yield start, int(self.partner[start]), end - start

    def border(self, at: int, reach: int) -> int | None:
        """Where a place between two bases is, by the nearest aligned base within `reach`.

        That is sought to the right, or with a negative reach to the left.
        """
        near = range(at, at + reach) if reach > 0 else range(at - 1, at - 1 + reach, -1)
        for base in near:
            if 0 <= base < len(self.partner) and self.partner[base] >= 0:
                found = int(self.partner[base]) + at - base
                return found if 0 <= found <= len(self.target_letters) else None
        return None

    @cached_property
    def _blocks(self) -> tuple[list[int], list[int]]:
        """Their starts and ends in the source."""
        is_aligned = self.partner >= 0
        goes_on = is_aligned[:-1] & (self.partner[1:] == self.partner[:-1] + 1)
        opens, closes = (
            is_aligned & np.append(True, ~goes_on),
            is_aligned & np.append(~goes_on, True),
        )
        return np.flatnonzero(opens).tolist(), (np.flatnonzero(closes) + 1).tolist()

    @cached_property
    def _codes(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        return coded(self.source_letters), coded(self.target_letters)


def _band(query: Query, rows: Positions, anchors: Anchors) -> tuple[Positions, Positions]:
    """Each base lies between the diagonals of the seeds around it."""
    at, diagonals = anchors.query, anchors.target - anchors.query
    after = at.searchsorted(rows)
    before, after = np.maximum(after - 1, 0), np.minimum(after, len(at) - 1)
    starts = np.array([start for start, _ in query.parts])
    own, parts = starts.searchsorted(rows, "right"), starts.searchsorted(at, "right")
    # An intron may have any length, so a seed beyond one counts only for an exon that has none.
    before = np.where((parts[before] != own) & (parts[after] == own), after, before)
    after = np.where((parts[after] != own) & (parts[before] == own), before, after)
    distance = np.minimum(abs(rows - at[before]), abs(rows - at[after]))
    middle = rows + (diagonals[before] + diagonals[after]) // 2
    half = abs(diagonals[before] - diagonals[after]) // 2 + _SLACK + distance // 4
    widest = _WIDEST if 2 * half.sum() < _MOST_CELLS else max(_MOST_CELLS // len(rows), 2 * _SLACK)
    half = np.minimum(half, widest // 2)
    # Widened until they never move back.
    low = np.minimum.accumulate((middle - half)[::-1])[::-1]
    return low, np.maximum.accumulate(middle + half + 1)
