"""Whether a score survives shuffling: Figure 6 of Babak et al. (2007)."""

from typing import Any, ClassVar

import numpy as np

from marlow.api import Chart, Evaluation, Evaluator, Results, Table
from marlow_plugins.evaluators.rna_statistics import Floats, Interval, ratio

#: More would only blot the chart and swell the page.
_POINTS = 300


class RnaRealShuffled(Evaluator):
    """How far an ncRNA tool's score of a real alignment predicts its score of a shuffle of it."""

    name: ClassVar[str] = "rna-real-shuffled"

    def evaluate(self, results: Results) -> Evaluation | None:
        if (data := results.rna) is None:
            return None
        count = len(data.families)
        shown = np.linspace(0, count - 1, min(count, _POINTS)).astype(int)
        metrics: dict[str, float] = {}
        rows, charts = [], []
        for tool, real in data.real.items():
            row: list[Any] = [tool]
            points = {}
            for method, controls in data.controls.items():
                first = controls.scores[tool][:, 0]
                scored = np.isfinite(real) & np.isfinite(first)
                values = _spearman(real[scored], first[scored], data.weights[:, scored])
                interval = Interval.of(values, data.families[scored])
                metrics |= interval.metrics(f"{tool}/{method}/spearman")
                row.append(interval.cell(2))
                points[f"{method} shuffle"] = first[shown].tolist()
            rows.append(row)
            x = real[shown].tolist()
            charts.append(Chart(tool, x, points, "Real score", "Shuffled score", "scatter"))
        columns = ["Tool", *(f"{method.title()} shuffle" for method in data.controls)]
        return Evaluation(
            metrics,
            [Table("Spearman's correlation of real and shuffled scores", columns, rows)],
            charts,
            "Each real alignment against its first control. A correlation means that the tool "
            "rewards what the shuffle keeps, such as length, composition and conservation. "
            f"Charts show up to {_POINTS} blocks.",
        )


def _ranks(values: Floats) -> Floats:
    """From 1, with ties at their mean. Importing SciPy's `rankdata` would take a second."""
    ordered = np.sort(values)
    below, through = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    return np.asarray((below + 1 + through) / 2)


def _spearman(x: Floats, y: Floats, weights: Floats) -> Floats:
    """The weighted correlation of ranks. Resamples keep the ranks of the whole data."""

    def mean(values: Floats) -> Floats:
        return ratio(weights @ values, weights.sum(axis=1))

    x, y = _ranks(x), _ranks(y)
    variances = (mean(x * x) - mean(x) ** 2) * (mean(y * y) - mean(y) ** 2)
    return ratio(
        mean(x * y) - mean(x) * mean(y), np.sqrt(np.where(variances > 0, variances, np.nan))
    )
