"""Whole LTR retrotransposons, found by their structure alone."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import linked
from marlow.data.repeats import LtrElement
from marlow.data.sequences import UNKNOWN
from marlow.repeats.tandems import tandem_arrays
from marlow.repeats.windows import Window, in_windows
from marlow_kernels.align import bands, chaining, recurring, termini

SHORTEST_LTR, LONGEST_LTR = 100, 6000
#: From the start of one terminal repeat to the start of the other.
NEAREST, FARTHEST = 1000, 25_000
#: Repeats with less between them are a tandem duplication.
SHORTEST_INSIDE = 500
LEAST_IDENTITY = 0.85
#: The odds, in bits, that an element's ends and target site must have against chance. Each
#: doubling of the pairs of repeats nearby adds one: among many Alus, some fit by chance.
LEAST_BITS = 9

#: Matches of one pair of repeats lie at most so far apart, and are shifted by at most so much.
_GAP, _SHIFT = 400, 200
#: The alignment may go so far to the side of the matches.
_BAND = 10
#: An end is sought from so far inside the matches, which may have run past it by chance.
_INSET = 15
_SCORES = np.where(np.diag([1, 1, 1, 1, 0]), 2, -3).astype(np.int8)

Codes = NDArray[np.uint8]
Positions = NDArray[np.int64]


def ltr_elements(genome: Mapping[str, bytes], threads: int | None = None) -> list[LtrElement]:
    """In the genome's order. One may lie inside another. Strand and family are left unknown."""
    return list(in_windows(_elements_of, genome, 2 * (FARTHEST + LONGEST_LTR), threads))


def _elements_of(window: Window) -> list[LtrElement]:
    matches, bounds = _chains(window.codes)
    first, last = matches[bounds[:-1]], matches[bounds[1:] - 1]
    start, end = first[:, 0] + _INSET, last[:, 1] - _INSET
    pairs = np.column_stack([start, start + first[:, 2], end, end + last[:, 2]])
    chosen = np.flatnonzero(_has_shape(start - _INSET, end + _INSET, pairs[:, 1] - _INSET, 0.5))
    starts, start = np.sort(start[chosen]), start[chosen]
    nearby = np.searchsorted(starts, start + FARTHEST) - np.searchsorted(starts, start - FARTHEST)
    least_bits = LEAST_BITS + np.log2(nearby).astype(np.int64)
    ends = termini.likeliest_ends(window.codes, pairs[chosen], least_bits)
    start, end, second, stop, _ = ends.T
    keep = _has_shape(start, end, second, 1) & (stop - second >= SHORTEST_LTR)
    keep &= (window.start <= start) & (start < window.end)
    # Two pieces of a satellite can be more alike than what lies around them.
    for low, high in tandem_arrays(window.codes) if keep.any() else ():
        keep &= (start < low) | (end > high)
    found = {}
    for chain, (*places, site) in zip(chosen[keep], ends[keep].tolist(), strict=True):
        changes = _changes(window.codes, matches[bounds[chain] : bounds[chain + 1]], *places)
        if 2 * len(changes) >= places[1] - places[0] and np.mean(changes == 0) >= LEAST_IDENTITY:
            a, b, c, d = (place + window.offset for place in places)
            found[a, d] = LtrElement(window.seqid, (a, b), (c, d), site, _kimura(changes))
    return [found[span] for span in sorted(found)]


def _has_shape(
    start: Positions, end: Positions, second: Positions, share: float
) -> NDArray[np.bool_]:
    """Whether a first repeat, of which at least this share is known, fits before the second."""
    length = end - start
    fits = (length >= share * SHORTEST_LTR) & (length <= LONGEST_LTR)
    return np.logical_and(fits, second - end >= SHORTEST_INSIDE)


def _chains(codes: Codes) -> tuple[Positions, Positions]:
    """Matches as rows of start, end and distance, and the rows at which each pair's begin."""
    matches = recurring.self_matches(codes, NEAREST, FARTHEST, mismatch=2, least_score=20)
    start, end, distance, _ = matches.T
    group = np.zeros(len(matches), np.int64)
    for _ in range(2):  # Each way of splitting can break links that the other relied on.
        group = linked(linked(group, start, end + _GAP), distance, distance + _SHIFT)
    order = np.lexsort((start + distance, group))
    matches = matches[order]
    start, end, distance, score = matches.T.copy()
    chained = chaining.best_chains(
        group[order], start, start + distance, end - start, score.astype(np.float32), 16
    )
    last, gain = chaining.separate(*chained)
    # The shortest and most worn pair that counts scores a little more.
    members = np.flatnonzero(gain[last] >= SHORTEST_LTR / 2)
    members = members[np.argsort(last[members], kind="stable")]
    return matches[members, :3], np.flatnonzero(np.diff(last[members], prepend=-1, append=-1))


def _changes(codes: Codes, chain: Positions, start: int, end: int, second: int, last: int) -> Codes:
    """The exclusive or of the known bases that pair in the two repeats."""
    rows = np.arange(start, end)
    # Between two matches, the band holds the diagonals of both.
    distances = np.concatenate([[second - start], chain[:, 2], [last - end]])
    before = distances[np.searchsorted(chain[:, 0], rows, "right")]
    after = distances[np.searchsorted(np.maximum.accumulate(chain[:, 1]), rows, "right") + 1]
    low = np.minimum.accumulate((rows + np.minimum(before, after) - _BAND)[::-1])[::-1] - second
    high = np.maximum.accumulate(rows + np.maximum(before, after) + _BAND) - second
    one, other = codes[start:end], codes[second:last]
    low, high = low.clip(0, len(other) - 1), high.clip(1, len(other))
    _, place = bands.aligned(one, other, low, high, _SCORES)
    one, other = one[place >= 0], other[place[place >= 0]]
    return (one ^ other)[(one < UNKNOWN) & (other < UNKNOWN)]


def _kimura(changes: Codes) -> float:
    """The two-parameter distance, from the exclusive or of paired codes: 2 is a transition."""
    transitions, transversions = np.mean(changes == 2), np.mean(changes & 1)
    return abs(math.log((1 - 2 * transitions - transversions) * (1 - 2 * transversions) ** 0.5) / 2)
