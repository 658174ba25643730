"""Thresholds, precision and confidence intervals, for the evaluators of ncRNA tools.

A statistic is an array with a value for each row of `BenchmarkScores.weights`: first the data as
they are, and then each resample of the families.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.api import BenchmarkScores, Estimate

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

#: Precision is stated for this many controls per real alignment, however many were made.
BACKGROUND = 100
#: Resampling fewer families than this says nothing.
MIN_FAMILIES = 5


def ratio(above: Any, below: Any) -> Floats:
    """A quotient that may be infinite or NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(above, below))


def precision(found: Any, false: Any) -> Floats:
    """From real alignments called, and controls called per replicate."""
    return ratio(found, found + BACKGROUND * false)


def reaching(scores: Floats, thresholds: Floats) -> Floats:
    """The fraction of each row of `scores` at or above each threshold, as (thresholds, rows)."""
    levels, level_of = np.unique(thresholds, return_inverse=True)
    rows, bins = len(scores), len(levels) + 1
    cells = np.searchsorted(levels, scores, side="right") * rows + np.arange(rows)[:, None]
    counts = np.bincount(cells.ravel(), minlength=bins * rows).reshape(bins, rows)
    fractions: Floats = 1 - counts.cumsum(axis=0)[level_of] / scores.shape[1]
    return fractions


def curve(real: Floats, controls: Floats) -> tuple[Floats, Floats, Floats]:
    """Each real score as a threshold, with its recall and its false-positive rate."""
    levels = np.unique(real)
    recall, false = (
        1 - np.searchsorted(np.sort(scores, axis=None), levels) / scores.size
        for scores in (real, controls)
    )
    return levels, recall, false


@dataclass(frozen=True)
class Calls:
    """What one tool calls at a threshold, which each resample may choose for itself."""

    data: BenchmarkScores
    tool: str
    thresholds: Floats

    @classmethod
    def at_recall(cls, data: BenchmarkScores, tool: str, percent: int) -> "Calls":
        """The highest threshold that finds this share of all real alignments; ties add more."""
        order = np.argsort(-data.real[tool], kind="stable")
        found = data.weights[:, order].cumsum(axis=1)
        last = np.argmax(100 * found >= percent * found[:, -1:], axis=1)
        return cls(data, tool, data.real[tool][order][last])

    def real(self) -> Floats:
        """Each block's weight if it is called, as (resamples, blocks)."""
        return self.data.weights * (self.data.real[self.tool] >= self.thresholds[:, None])

    def controls(self, method: str) -> Floats:
        """Each block's weight times the fraction of its controls that is called."""
        scores = self.data.controls[method].scores[self.tool]
        return self.data.weights * reaching(scores, self.thresholds)


@dataclass(frozen=True)
class Interval:
    """A value and its 95% confidence interval, which is NaN where there is none."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, statistic: Floats, families: NDArray[np.intp]) -> "Interval":
        """The percentile interval. `families` are those of the blocks behind the statistic."""
        value, draws = float(statistic[0]), statistic[1:][~np.isnan(statistic[1:])]
        if math.isnan(value) or not len(draws) or len(np.unique(families)) < MIN_FAMILIES:
            return cls(value)
        low, high = np.quantile(draws, [0.025, 0.975], method="nearest")
        return cls(value, float(low), float(high))

    def metrics(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}/low": self.low, f"{name}/high": self.high}

    def cell(self, digits: int = 3) -> Estimate:
        if math.isnan(self.value):
            return Estimate("-")
        value, low, high = (f"{each:.{digits}f}" for each in (self.value, self.low, self.high))
        return Estimate(f"{value} ({low} to {high})" if self.low < self.high else value)


def by_class(data: BenchmarkScores) -> dict[str, Mask]:
    """The blocks of each class, if classes were given."""
    return {str(name): data.classes == name for name in np.unique(data.classes) if name}
