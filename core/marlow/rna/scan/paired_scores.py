"""Real windows against their own controls, tallied in memory that does not grow with the scan."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.rna.scan.results import Windows

#: Overlapping windows are not independent, so a test's unit is a stretch of this many bases.
STRETCH = 5000
#: A stretch's lead is rounded to this many steps on either side of zero.
_STEPS = 1000


class RankTest(NamedTuple):
    windows: int
    stretches: int
    #: The share of windows that outscore their control (a tie counts half), averaged by stretch.
    wins: float
    #: Half the width of its 95% confidence interval.
    margin: float
    #: Of Wilcoxon's signed-rank test, two-sided.
    p: float


@dataclass
class PairedScores:
    """One tool's scores in one kind of region."""

    #: How often each score occurs. Half precision bounds the number of keys.
    real: Counter[float] = field(default_factory=Counter)
    control: Counter[float] = field(default_factory=Counter)
    _leads: Counter[int] = field(default_factory=Counter)
    #: The sequence and the number of the stretch that is still open.
    _stretch: tuple[int, int] | None = None
    _signs: int = 0
    _windows: int = 0

    def add(self, windows: Windows, tool: int) -> None:
        """Count windows, in the order of the reference, against their first control."""
        windows = windows[np.isfinite(windows["screen"][:, tool, :2]).all(axis=1)]
        real, control = windows["screen"][:, tool, :2].T
        self.real.update(_rounded_counts(real))
        self.control.update(_rounded_counts(control))
        # A window that lies in two stretches would tie them together.
        inside = windows["start"] // STRETCH == (windows["end"] - 1) // STRETCH
        keys = np.column_stack([windows["sequence"], windows["start"] // STRETCH])[inside]
        firsts = np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(axis=1))
        signs = np.add.reduceat(np.sign(real - control)[inside], firsts)
        sizes = np.diff(firsts, append=len(keys))
        for key, lead, size in zip(keys[firsts].tolist(), signs, sizes, strict=True):
            if self._stretch != tuple(key):
                self._close_stretch()
                self._stretch = tuple(key)
            self._signs += int(lead)
            self._windows += int(size)

    def test(self) -> RankTest:
        """Whether real windows tend to score above or below their controls."""
        self._close_stretch()
        windows, n = self.real.total(), self._leads.total()
        if not n:
            return RankTest(windows, 0, math.nan, math.nan, math.nan)
        wins = 0.5 + np.array(list(self._leads)) / (2 * _STEPS)
        counts = np.array(list(self._leads.values()))
        mean = float(wins @ counts / n)
        if n < 10:  # Too few for the normal approximations.
            return RankTest(windows, n, mean, math.nan, math.nan)
        error = math.sqrt((wins - mean) ** 2 @ counts / (n - 1) / n)
        return RankTest(windows, n, mean, 1.96 * error, signed_rank_p(self._leads))

    def _close_stretch(self) -> None:
        if self._windows:
            self._leads[round(_STEPS * self._signs / self._windows)] += 1
        self._signs = self._windows = 0


def signed_rank_p(differences: Counter[int]) -> float:
    """Wilcoxon's test by the normal approximation. SciPy's needs every value, not their counts."""
    below, total, variance = 0, 0.0, 0.0
    for size in sorted({abs(each) for each in differences} - {0}):
        up, down = differences[size], differences[-size]
        rank = below + (up + down + 1) / 2
        total += rank * (up - down)
        variance += rank**2 * (up + down)
        below += up + down
    return math.erfc(abs(total) / math.sqrt(2 * variance)) if variance else 1.0


def _rounded_counts(scores: NDArray[np.float32]) -> dict[float, int]:
    rounded = scores.clip(-6e4, 6e4).astype(np.float16).astype(np.float32)
    values, counts = np.unique(rounded, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))
