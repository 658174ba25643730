"""The few places where a family's sequence profile aligns well enough to try its whole model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval, joined
from marlow.data.sequences import UNKNOWN, other_strand
from marlow.rna.homology.families import LONG, Family
from marlow_kernels.rna.profiles import peak_scores

_LANES = _TILE = 64
#: Each lane repeats so many bases of the one before it.
_LEAD = 4 * _TILE
_UNITS_PER_BIT = 6
#: One best path stands for the many ways to place a gap, so gaps open more cheaply, in bits.
_GAP_REBATE = 1.0
#: No base counts as rarer, or every GC-rich patch of an AT-rich genome would pass.
_RAREST = 0.19
#: The bits that a place needs, beyond the logarithm of the profile's length.
_BITS, _LONG_BITS = 15.0, 21.0
#: Of a long profile, only the most conserved columns of each part are used.
_PART, _CONSERVED = 300, 64
#: Primates have a million Alu repeats, copies of these RNAs' ends. So their middles are used.
_LIKE_ALUS = ("Metazoa_SRP", "Plant_SRP", "Dictyostelium_SRP")
#: These models are slow on the repeats that lie near a chance place. They ask so many bits more,
#: which costs 2 of the 452 RNAs in their seeds.
_MORE_BITS = {
    "Metazoa_SRP": 10,
    "Plant_SRP": 10,
    "Dictyostelium_SRP": 6,
    "Protozoa_SRP": 4,
    "Fungi_SRP": 6,
    "7SK": 10,
    "RNaseP_nuc": 2,
    "Fungi_U3": 8,
}


class Lanes:
    """Both strands of a stretch, cut into the lanes that the kernel reads side by side."""

    def __init__(self, codes: NDArray[np.uint8]) -> None:
        self.length = len(codes)
        self.step = -(-2 * len(codes) // (_LANES * _TILE)) * _TILE
        padding = _LEAD, _LANES * self.step - 2 * len(codes)
        both = np.pad(np.append(codes, other_strand(codes)), padding, constant_values=UNKNOWN)
        lanes = np.lib.stride_tricks.sliding_window_view(both, _LEAD + self.step)[:: self.step]
        self.codes = np.ascontiguousarray(lanes.T)


class Sieve:
    """A family's profile, scored against the shares of G and C in a genome and in a region."""

    def __init__(self, family: Family, *gc: float) -> None:
        self.reach = family.reach
        scores = _scores(family.profile(), gc)
        bits = _BITS
        if family.columns > LONG:
            parts = np.array_split(scores, len(scores) // _PART)
            scores, bits = np.concatenate([_most_conserved(part) for part in parts]), _LONG_BITS
        elif family.name in _LIKE_ALUS:
            scores = scores[int(0.35 * len(scores)) : int(0.8 * len(scores))]
        self.profile = np.clip(np.rint(scores * _UNITS_PER_BIT), -128, 127).astype(np.int8)
        # A short family's hits may score too little for the usual bar.
        bits = min(bits + np.log2(len(scores)), 0.7 * (family.threshold or np.inf))
        self.enough = int((bits + _MORE_BITS.get(family.name, 0)) * _UNITS_PER_BIT)

    def windows(self, lanes: Lanes) -> list[Interval]:
        """Stretches of the forward strand that would hold any hit whole."""
        peaks = peak_scores(lanes.codes, self.profile)[_LEAD // _TILE :].T.ravel()
        starts = np.flatnonzero(peaks >= self.enough) * _TILE
        starts = np.where(starts < lanes.length, starts, 2 * lanes.length - starts - _TILE)
        return joined(
            (max(start - self.reach, 0), min(start + _TILE + self.reach, lanes.length))
            for start in starts.tolist()
        )


def _scores(profile: Any, gc: tuple[float, ...]) -> NDArray[np.float64]:
    """In bits, laid out for the kernel."""
    emitted, moves = (
        np.log2(np.maximum(np.asarray(each)[1:], 1e-6))
        for each in (profile.match_emissions, profile.transition_probabilities)
    )
    mm, mi, md, im, ii, dm, dd = moves.T
    scores = np.zeros((len(moves), 16))
    background = np.maximum(np.array([1 - min(gc), max(gc), max(gc), 1 - min(gc)]) / 2, _RAREST)
    scores[:, :4] = emitted - np.log2(background) + mm[:, None]
    scores[:, UNKNOWN] = -2
    opened = np.array([mi + im, md + np.roll(dm, -1)]) - mm + _GAP_REBATE
    gaps = np.column_stack([opened[0], ii, opened[1], dd])
    scores[:, 8:12] = np.minimum(gaps, -1 / _UNITS_PER_BIT)
    return scores


def _most_conserved(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    worth = scores[:, :4].max(axis=1) - 2 ** scores[:, 10] - 2 ** scores[:, 8]
    first = int(np.convolve(worth, np.ones(_CONSERVED), "valid").argmax())
    return scores[first : first + _CONSERVED]
