"""False discovery rates, from the ranks of real loci and of the controls'."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: The tail is the best quarter of the controls' loci, but no more than this many.
_TAIL_LOCI = 50
#: Beyond what was seen, the tail is taken to fall this much slower, in case it is no exponential.
CAUTION = 2


class Tail(NamedTuple):
    """The best loci of the controls, whose number falls exponentially with the rank."""

    best: float = np.inf
    loci: int = 0
    #: The sum of their leads over the next locus.
    leads: float = 0

    @classmethod
    def of(cls, ranks: NDArray[np.float64]) -> "Tail":
        count = min(len(ranks) // 4, _TAIL_LOCI)
        top = np.sort(ranks)[::-1][: count + 1]
        leads = float((top - top[-1:]).sum())
        return cls(float(top[0]), count, leads) if leads else cls()

    def beyond(self, ranks: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of the false loci that reach the best control, the share that reach each rank.

        It is averaged over the slopes that the tail allows, so that of few loci falls slowly.
        """
        lead = np.maximum(ranks - self.best, 0)
        return np.asarray((1 + lead / (self.leads or 1)) ** (-self.loci / CAUTION))


def qvalues_of(
    ranks: NDArray[np.float64], real: NDArray[np.bool_], controls: int, tail: Tail
) -> NDArray[np.float64]:
    """The lowest false discovery rate of any threshold that each locus reaches."""
    levels, level = np.unique(-ranks, return_inverse=True)
    true, false = (np.bincount(level[own], minlength=len(levels)).cumsum() for own in (real, ~real))
    # One more is counted, so that a few real loci do not pass just because no control reached
    # them. It fades for those that are far ahead of every control.
    rates = np.minimum((tail.beyond(-levels) + false) / controls / np.maximum(true, 1e-9), 1)
    return np.asarray(np.minimum.accumulate(rates[::-1])[::-1][level])
