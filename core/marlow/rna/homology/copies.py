"""The copies of a hit. An assembly has hundreds of rDNA units, and each would take a second."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import runs_of
from marlow.data.sequences import SHORTEST_GAP, UNKNOWN, other_strand
from marlow.rna.homology.hits import FRAYED, Hit, Positions
from marlow_kernels.genes import scanning

#: A copy has this share of the words, and so differs in under 4% of its bases.
SAME = 0.6
#: It has so much of the flanks too. Else a fragment would be found within each whole RNA.
FLANK = FRAYED + 10
_WORD = 14


class Words:
    """Where each word of a sequence is."""

    def __init__(self, codes: NDArray[np.uint8]) -> None:
        words = scanning.kmers(codes, _WORD)[_WORD - 1 :]
        self._codes, self._places = codes, np.argsort(words, kind="stable")
        self._words = words[self._places]
        gaps = runs_of(codes == UNKNOWN, SHORTEST_GAP)
        self._contigs = np.array([0, *gaps.ravel(), len(codes)]).reshape(-1, 2)

    def copies(self, hit: Hit, left: NDArray[np.uint8]) -> Iterator[Hit]:
        """Those not blanked out of `left`. One that a gap cuts has its share of the score."""
        first, end = hit.start - FLANK, hit.end + FLANK
        if first >= 0 and end <= self._contig(first)[1]:
            codes = self._codes[first:end]
            yield from self._like(hit.moved(lambda x: x - first), codes, left)
            yield from self._like(hit.moved(lambda x: end - x), other_strand(codes), left)

    def _contig(self, at: int) -> list[int]:
        return [*self._contigs[self._contigs[:, 0].searchsorted(at, "right") - 1].tolist()]

    def _like(self, hit: Hit, codes: NDArray[np.uint8], left: NDArray[np.uint8]) -> Iterator[Hit]:
        words = scanning.kmers(codes, _WORD)[_WORD - 1 :]
        words, own, times = np.unique(words, return_index=True, return_counts=True)
        words, own = words[times == 1], own[times == 1]
        first = self._words.searchsorted(words)
        counts = self._words.searchsorted(words, "right") - first
        rows = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
        places, offsets = self._places[rows], np.repeat(own, counts)
        is_left = left[places] < UNKNOWN
        offsets, shifts = offsets[is_left], (places - offsets)[is_left]
        order = np.argsort(shifts, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(shifts[order]) > FRAYED) + 1)
        for group in (each[np.argsort(offsets[each])] for each in groups if len(each) > FLANK):
            at, shift = offsets[group], shifts[group]
            contig = self._contig(at[0] + shift[0])
            low, high = max(0, contig[0] - shift[0]), min(len(codes), contig[1] - shift[-1])
            is_whole = at[0] - low <= FRAYED and abs(high - _WORD - at[-1]) <= FRAYED
            if is_whole and len(at) >= SAME * np.sum((own >= low) & (own <= high - _WORD)):
                copy = hit.moved(partial(_shifted, at, shift))
                for each in copy.between(max(copy.start, contig[0]), min(copy.end, contig[1])):
                    share = (each.end - each.start) / (copy.end - copy.start)
                    yield replace(each, score=hit.score * share)


def _shifted(at: Positions, shifts: Positions, places: Positions) -> Positions:
    return places + shifts.take(at.searchsorted(places), mode="clip")
