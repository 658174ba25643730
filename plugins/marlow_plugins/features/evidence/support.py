"""What marks say about bases, sites and segments: the parts that evidence features share."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from marlow.api import Chain, Marks, Site, Strand


def own(strand: Strand, channel: str) -> Marks:
    """The marks that are on this strand, or may be."""
    marks = strand.marks(channel)
    return strand.cached(("own", channel), lambda: marks[marks.strand >= 0])


def depth(strand: Strand, channel: str) -> NDArray[np.float32]:
    """The summed value of `own` marks at each base."""
    return strand.cached(("depth", channel), lambda: own(strand, channel).depth(len(strand)))


def among(positions: NDArray[np.intp], ascending: NDArray[np.intp]) -> NDArray[np.bool_]:
    """`np.isin`, without sorting what is sorted."""
    return np.searchsorted(ascending, positions, "right") > np.searchsorted(ascending, positions)


def summed_at(
    keys: NDArray[np.intp], values: NDArray[np.float32], at: NDArray[np.intp]
) -> NDArray[np.float64]:
    """For each of `at`, the sum of the values whose key equals it."""
    distinct, group = np.unique(keys, return_inverse=True)
    if not len(distinct):
        return np.zeros(len(at))
    rows = np.minimum(np.searchsorted(distinct, at), len(distinct) - 1)
    return np.where(distinct[rows] == at, np.bincount(group, values)[rows], 0)


def matching(marks: Marks, start: NDArray[np.intp], end: NDArray[np.intp]) -> NDArray[np.float64]:
    """For each interval, the summed value of the marks with exactly its two ends."""
    return summed_at((marks.start << 32) + marks.end, marks.value, (start << 32) + end)


def codon_positions(marks: Marks, length: int) -> NDArray[np.int32]:
    """For each base, bit k is set if some mark makes it a codon's base k."""
    bits = np.zeros(length, np.int32)
    frames = (marks.start - marks.phase) % 3
    for frame in range(3):
        marks_in_frame = marks[frames == frame]
        covered = Marks.of(marks_in_frame.start, marks_in_frame.end).depth(length) > 0
        for k in range(3):
            bits[(frame + k) % 3 :: 3] |= covered[(frame + k) % 3 :: 3] << k
    return bits


def whole_chains(strand: Strand, channel: str) -> Iterator[Chain]:
    """Those of this strand that have a start codon and a stop codon, and so lie within a piece."""
    marks = own(strand, channel)
    starts, stops = strand.signals(Site.START), strand.signals(Site.STOP)
    return marks[among(marks.start, starts) & among(marks.end, stops)].chains()
