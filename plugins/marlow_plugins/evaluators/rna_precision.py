"""Precision at fixed recall: Table 2 of Babak et al. (2007)."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from marlow.api import BenchmarkScores, Chart, Evaluation, Evaluator, Results, Table
from marlow_plugins.evaluators.rna_statistics import (
    BACKGROUND,
    Calls,
    Interval,
    by_class,
    precision,
    ratio,
)


class RnaPrecision(Evaluator):
    """Each ncRNA tool's precision by class at fixed overall recall, under both shuffles."""

    name: ClassVar[str] = "rna-precision"

    recalls: tuple[Annotated[int, Field(ge=1, le=100)], ...] = Field(
        default=(15, 50, 85), min_length=1, description="Overall recalls, in percent."
    )

    def evaluate(self, results: Results) -> Evaluation | None:
        if (data := results.rna) is None:
            return None
        metrics: dict[str, float] = {}
        rows: dict[int, list[list[Any]]] = {percent: [] for percent in self.recalls}
        details, method = [], data.method
        for tool in data.real:
            class_rows = []
            for percent, overall in rows.items():
                summary, classes = _judge(Calls.at_recall(data, tool, percent), percent, metrics)
                overall.append(summary)
                class_rows += classes
            columns = ["Overall recall", "Class", "Blocks", "Found", "Recall"]
            columns += [f"Precision, {method}", "Precision, column"]
            details.append(Table(f"{tool} by class", columns, class_rows, detail=True))
        columns = ["Tool", "Recall", f"Precision, {method}", "Precision, column"]
        columns += [
            f"Controls called, {method}",
            "Controls called, column",
            f"{method.title()} / column",
        ]
        tables = [Table(f"At {percent}% recall", columns, each) for percent, each in rows.items()]
        return Evaluation(
            metrics,
            [*tables, *details],
            [_chart(data, metrics, percent) for percent in rows],
            f"Precision is for {BACKGROUND} controls per real alignment, so chance gives 0.010. "
            f"Tied scores can raise recall above its target. Where {method} / column is above 1, "
            "ignoring dinucleotides understates false positives. Figures that rest on a handful "
            "of called controls are rougher than their intervals say.",
        )


def _judge(
    calls: Calls, percent: int, metrics: dict[str, float]
) -> tuple[list[Any], list[list[Any]]]:
    """One tool's overall row and its rows by class. Their figures are added to `metrics`."""
    data, name = calls.data, f"{calls.tool}/{percent}"
    real, false = calls.real(), {method: calls.controls(method) for method in data.controls}

    def figures(prefix: str, blocks: Any) -> list[Any]:
        found = real[:, blocks].sum(axis=1)
        metrics[f"{prefix}/recall"] = recall = float(found[0] / blocks.sum())
        cells: list[Any] = [int(blocks.sum()), int(found[0]), recall]
        for method, called in false.items():
            values = precision(found, called[:, blocks].sum(axis=1))
            interval = Interval.of(values, data.families[blocks])
            metrics.update(interval.metrics(f"{prefix}/precision/{method}"))
            cells.append(interval.cell())
        return cells

    rows = [
        [f"{percent}%", label, *figures(f"{name}/class/{label}", blocks)]
        for label, blocks in by_class(data).items()
    ]
    overall = figures(name, np.ones(len(data.families), bool))
    rows.append([f"{percent}%", "All", *overall])
    totals = {method: called.sum(axis=1) for method, called in false.items()}
    counts = []
    for method, total in totals.items():
        metrics[f"{name}/false_positive_rate/{method}"] = float(total[0] / len(data.families))
        counts.append(round(float(total[0]) * data.controls[method].changed.shape[1]))
    excess = Interval.of(ratio(totals[data.method], totals["column"]), data.families)
    metrics.update(excess.metrics(f"{name}/{data.method}_over_column"))
    return [calls.tool, *overall[2:], *counts, excess.cell(2)], rows


def _chart(data: BenchmarkScores, metrics: dict[str, float], percent: int) -> Chart:
    series = {
        f"{method} shuffle": [metrics[f"{tool}/{percent}/precision/{method}"] for tool in data.real]
        for method in data.controls
    }
    title = f"Precision at {percent}% recall"
    return Chart(title, list(data.real), series, y_label="Precision")
