"""Precision and recall by sequence identity: Figure 2 of Babak et al. (2007)."""

from typing import Any, ClassVar

import numpy as np

from marlow.api import Chart, Evaluation, Evaluator, Results, Table
from marlow_plugins.evaluators.rna_statistics import (
    Calls,
    Floats,
    Interval,
    curve,
    precision,
    ratio,
)

_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9)
_BINS = ("under 50%", "50-60%", "60-70%", "70-80%", "80-90%", "90-100%")
_RECALLS = np.arange(1, 11) / 10


class RnaIdentity(Evaluator):
    """Each ncRNA tool's precision and recall against shuffles, by sequence identity."""

    name: ClassVar[str] = "rna-identity"

    def evaluate(self, results: Results) -> Evaluation | None:
        if (data := results.rna) is None:
            return None
        index = np.digitize(data.identity, _EDGES)
        bins = {_BINS[each]: index == each for each in np.unique(index)}
        sizes = [int(blocks.sum()) for blocks in bins.values()]
        charts = [Chart("Real alignments", list(bins), {"Blocks": sizes}, "Identity", "Blocks")]
        metrics: dict[str, float] = {}
        rows: list[list[Any]] = []
        for tool, scores in data.real.items():
            calls = Calls.at_recall(data, tool, 50)
            real, false = calls.real(), calls.controls(data.method)
            lines = {}
            for label, blocks in bins.items():
                found, families = real[:, blocks].sum(axis=1), data.families[blocks]
                recall = Interval.of(ratio(found, data.weights[:, blocks].sum(axis=1)), families)
                right = Interval.of(precision(found, false[:, blocks].sum(axis=1)), families)
                controls = data.controls[data.method].scores[tool][blocks]
                lines[label], best = _line(scores[blocks], controls)
                metrics |= recall.metrics(f"{tool}/{label}/recall")
                metrics |= right.metrics(f"{tool}/{label}/precision")
                metrics[f"{tool}/{label}/best_product"] = best
                rows.append([tool, label, len(families), recall.cell(2), right.cell(), best])
            charts.append(Chart(tool, _RECALLS.tolist(), lines, "Recall", "Precision", "line"))
        columns = ["Tool", "Identity", "Blocks", "Recall", "Precision", "Best precision x recall"]
        return Evaluation(
            metrics,
            [Table("By identity, at 50% overall recall", columns, rows, detail=True)],
            charts,
            f"Each line is a range of identity, against {data.method} shuffles of its own blocks. "
            "Identity counts a gap as a mismatch.",
        )


def _line(real: Floats, controls: Floats) -> tuple[list[float], float]:
    """The precision at each of `_RECALLS`, and the best product of precision and recall."""
    _, recall, false = curve(real, controls)
    precisions = precision(recall, false)
    last = (recall >= _RECALLS[:, None] - 1e-9).sum(axis=1) - 1  # Recall falls along the curve.
    return precisions[last].tolist(), float((precisions * recall).max())
