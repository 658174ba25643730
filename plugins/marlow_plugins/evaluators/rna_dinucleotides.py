"""The dinucleotides of high-scoring controls: Figure 5 of Babak et al. (2007)."""

from typing import Any, ClassVar

import numpy as np

from marlow.api import BenchmarkScores, Chart, Evaluation, Evaluator, Results, Table
from marlow_plugins.evaluators.rna_statistics import Floats, Interval, by_class, ratio

_WORDS = [first + second for first in "ACGU" for second in "ACGU"]
#: The paper's threshold, the best precision x recall, leaves a precise tool too few controls.
_TOP_PERCENT = 5


class RnaDinucleotides(Evaluator):
    """Which dinucleotides are enriched in the controls that an ncRNA tool scores highest."""

    name: ClassVar[str] = "rna-dinucleotides"

    def evaluate(self, results: Results) -> Evaluation | None:
        if (data := results.rna) is None:
            return None
        groups = by_class(data) or {"All": np.ones(len(data.families), bool)}
        classes = {
            label: _enrichment(data.dinucleotides[blocks].sum(axis=0), np.ones(16)).tolist()
            for label, blocks in groups.items()
        }
        charts = [_heat("Real alignments, over 1/16", classes)]
        metrics: dict[str, float] = {}
        tables = []
        for method in data.controls:
            biases = {tool: _bias(data, method, tool) for tool in data.real}
            rows: list[list[Any]] = [[word] for word in _WORDS]
            for tool, intervals in biases.items():
                for word, row, interval in zip(_WORDS, rows, intervals, strict=True):
                    metrics |= interval.metrics(f"{tool}/{method}/{word}")
                    row.append(interval.cell(2))
            title = f"Top {method} shuffles, over all of them"
            tables.append(Table(title, ["Dinucleotide", *biases], rows, detail=True))
            values = {tool: [each.value for each in bias] for tool, bias in biases.items()}
            charts.append(_heat(title, values))
        summary = (
            "Log2 enrichment in the reference row. A tool's top controls are its best "
            f"{_TOP_PERCENT}%, with ties. A tool without bias is 0 throughout."
        )
        return Evaluation(metrics, tables, charts, summary)


def _bias(data: BenchmarkScores, method: str, tool: str) -> list[Interval]:
    scores, counts = data.controls[method].scores[tool], data.controls[method].dinucleotides
    top = scores >= np.percentile(scores, 100 - _TOP_PERCENT, method="higher")
    in_top = (counts * top[:, :, None]).sum(axis=1)
    values = _enrichment(data.weights @ in_top, data.weights @ counts.sum(axis=1))
    return [Interval.of(column, data.families[top.any(axis=1)]) for column in values.T]


def _enrichment(counts: Any, background: Any) -> Floats:
    observed, expected = (ratio(x, x.sum(axis=-1, keepdims=True)) for x in (counts, background))
    with np.errstate(divide="ignore"):
        return np.log2(ratio(observed, expected))


def _heat(title: str, series: dict[str, list[float]]) -> Chart:
    return Chart(title, _WORDS, series, y_label="Log2 enrichment", kind="heat")
