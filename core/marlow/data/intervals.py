"""Merging many intervals, and joining them by pyranges.

pyranges loops over sequence names in Python, so here all sequences lie end to end on one axis.
It is slow to import, and waits until it is needed.
"""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[np.int64]

#: Longer than any coordinate that a file may hold, with room for four million sequences.
_STRIDE = 2**41


@dataclass(frozen=True)
class Intervals:
    """Zero-based and half-open, on an `Axis`."""

    start: Numbers
    end: Numbers

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: NDArray[Any]) -> "Intervals":
        return Intervals(self.start[chosen], self.end[chosen])

    @property
    def lengths(self) -> Numbers:
        return self.end - self.start

    def merged(self) -> "Cover":
        """Their union."""
        if not len(self):
            return Cover(self.start, self.end)
        order = self.start.argsort(kind="stable")
        start, reached = self.start[order], np.maximum.accumulate(self.end[order])
        gaps = start[1:] > reached[:-1]
        return Cover(start[np.append(True, gaps)], reached[np.append(gaps, True)])

    def join(self, other: "Intervals") -> tuple[Numbers, Numbers, Numbers]:
        """For each overlapping pair: its index here and in `other`, and the bases shared."""
        ours = theirs = np.zeros(0, np.int64)
        if len(self) and len(other):
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pairs = self._ranges().join(other._ranges()).df  # In a way that pandas 4 drops.
            if len(pairs):
                ours, theirs = (pairs[name].to_numpy(np.int64) for name in ("Index", "Index_b"))
        a, b = self[ours], other[theirs]
        shared = np.minimum(a.end, b.end) - np.maximum(a.start, b.start)
        return ours[shared > 0], theirs[shared > 0], shared[shared > 0]

    def _ranges(self) -> Any:
        from pandas import Categorical

        axis = Categorical.from_codes(np.zeros(len(self), np.int8), ["axis"])
        index = np.arange(len(self))
        return ranges({"Chromosome": axis, "Start": self.start, "End": self.end, "Index": index})


class Cover(Intervals):
    """Intervals in order, of which no two touch."""

    def bases_in(self, others: Intervals) -> Numbers:
        """How many bases of each of the others it covers."""
        totals, ends = np.append(0, np.cumsum(self.lengths)), np.append(-_STRIDE, self.end)

        def before(places: Numbers) -> Numbers:
            begun = self.start.searchsorted(places, "right")
            return np.asarray(totals[begun] - np.maximum(ends[begun] - places, 0))

        return before(others.end) - before(others.start)

    def pieces(self, others: Intervals) -> Numbers:
        """The number of the first piece that each of the others overlaps, or -1."""
        first = self.end.searchsorted(others.start, "right")
        starts = np.append(self.start, np.iinfo(np.int64).max)
        return np.where(starts[first] < others.end, first, -1)


class Axis:
    """Gives each sequence, or each strand of one, a stretch of its own."""

    def __init__(self) -> None:
        self._ranks: dict[Hashable, int] = {}

    def offsets(self, names: Iterable[Hashable]) -> Numbers:
        """Where the stretch of each name begins."""
        ranks = self._ranks
        return np.array([ranks.setdefault(name, len(ranks)) for name in names], np.int64) * _STRIDE

    def lay(
        self, names: Iterable[Hashable], groups: Sequence[Sequence[tuple[int, int]]]
    ) -> tuple[Intervals, Numbers]:
        """The intervals of each group, on the sequence of its name, and the group of each."""
        owners = np.repeat(np.arange(len(groups)), np.array([len(each) for each in groups], int))
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(groups)), np.int64)
        offsets = self.offsets(names)[owners]
        return Intervals(ends[::2] + offsets, ends[1::2] + offsets), owners


def runs_of(flags: NDArray[np.bool_], shortest: int = 1) -> NDArray[np.intp]:
    """A row of start and end for each stretch of so many or more that are all set."""
    runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return runs.compress(runs[:, 1] - runs[:, 0] >= shortest, axis=0)


def depth_of(starts: NDArray[Any], ends: NDArray[Any], length: int) -> NDArray[np.int32]:
    """How many of these intervals hold each base."""
    steps = np.zeros(length + 1, np.int32)
    np.add.at(steps, starts, np.int32(1))
    np.subtract.at(steps, ends, np.int32(1))
    return steps[:-1].cumsum(dtype=np.int32)


def linked(group: Numbers, start: Numbers, end: Numbers) -> Numbers:
    """A number for each interval, which those of a group share if overlaps connect them."""
    # Groups are laid end to end, far apart.
    start, end = start + (group << 32), end + (group << 32)
    order = np.argsort(start, kind="stable")
    numbers = np.zeros(len(start), np.int64)
    numbers[order[1:]] = np.cumsum(start[order[1:]] > np.maximum.accumulate(end[order[:-1]]))
    return numbers


def ranges(columns: dict[str, Any]) -> Any:
    """A `pyranges.PyRanges` of these columns."""
    from pandas import DataFrame
    from pyranges import PyRanges

    return PyRanges(DataFrame(columns))
