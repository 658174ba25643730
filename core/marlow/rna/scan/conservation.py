"""How like a conserved non-coding element a place is, by traits that its shuffles share with it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import other_strand
from marlow.rna.alignment.encoding import UNKNOWN_CODE, Codes

#: A conserved element changes at this share of the alignment's rate.
_SLOWER = 0.3
#: Chance gives so long a reading frame this often.
_RARE_FRAME = 2e-4
#: The log odds from which changes keep to one position of a codon.
_PERIODIC = 3
#: The rarity of coding windows. Shuffles do not keep codons, so there a win over them means less.
_CODING = -3
#: The best of all places count as this share, since their order among themselves is mostly chance.
_RAREST = 0.0005
_STOPS = np.array([[3, 0, 0], [3, 0, 2], [3, 2, 0]], np.uint8)


def running_totals(values: NDArray[np.bool_ | np.integer]) -> NDArray[np.int64]:
    """Along the last axis, the sum before each column and before the end."""
    totals = np.zeros((*values.shape[:-1], values.shape[-1] + 1), np.int64)
    np.cumsum(values, axis=-1, out=totals[..., 1:])
    return totals


def comparisons(codes: Codes) -> NDArray[np.int64]:
    """For each column, the rows that have a base beside the reference's, and those that differ."""
    known = (codes[1:] < UNKNOWN_CODE) & (codes[0] < UNKNOWN_CODE)
    return np.array([known.sum(axis=0), (known & (codes[1:] != codes[0])).sum(axis=0)])


def conservation(
    codes: Codes, lefts: NDArray[np.intp], width: int, divergence: float
) -> NDArray[np.float64]:
    """Each window's log odds of changing slowly, or minus infinity if it codes.

    `divergence` is the whole alignment's.
    """
    columns = comparisons(codes)
    totals = running_totals(columns)
    compared, changed = totals[:, lefts + width] - totals[:, lefts]
    same = math.log((1 - _SLOWER * divergence) / (1 - divergence))
    odds = changed * math.log(_SLOWER) + (compared - changed) * same
    coding = _in_long_frame(codes[0])[lefts + width // 2] | _periodic(columns[1] > 0, lefts, width)
    return np.where(coding, -np.inf, odds)


def _periodic(changed: NDArray[np.bool_], lefts: NDArray[np.intp], width: int) -> NDArray[np.bool_]:
    """Over each window and half a window on either side: are two changes in three in one phase?"""
    totals = running_totals(changed & (np.arange(len(changed)) % 3 == np.arange(3)[:, None]))
    left, right = np.clip([lefts - width // 2, lefts + width + width // 2], 0, len(changed))
    phases = totals[:, right] - totals[:, left]
    return np.asarray(math.log(2) * (2 * phases.max(axis=0) - phases.sum(axis=0)) > _PERIODIC)


def _in_long_frame(row: Codes) -> NDArray[np.bool_]:
    counts = np.bincount(row, minlength=UNKNOWN_CODE)[:UNKNOWN_CODE] + 1
    shares = (counts + counts[::-1]) / (2 * counts.sum())
    longest = 3 * math.log(_RARE_FRAME) / math.log(1 - shares[_STOPS].prod(axis=1).sum())
    found, place = np.zeros(len(row), bool), np.array([64, 8, 1])
    codons = np.correlate(row.astype(np.intp), place)
    for stops in (_STOPS, other_strand(_STOPS)):
        places = np.flatnonzero(np.isin(codons, stops @ place))
        for frame in range(3):
            lengths = np.diff(places[places % 3 == frame], prepend=0, append=len(row))
            found |= np.repeat(lengths > longest, lengths)
    return found


class Ranking(NamedTuple):
    """The `conservation` of an even sample of an alignment's windows, sorted."""

    sample: NDArray[np.float32]

    def share(self, values: NDArray[np.float32]) -> NDArray[np.float64]:
        """The share of windows that are as conserved as each; 1 for coding ones only."""
        return np.asarray(
            1 - (self.sample.searchsorted(values) + np.isfinite(values)) / (len(self.sample) + 1)
        )


def rarity(share: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """What is added to a score, times a weight, for being among that share of the windows."""
    return np.where(share < 1, -np.log(share + _RAREST), _CODING)
