"""Arranging the results of a run as tables and charts, with the models side by side."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from marlow.evaluation.evaluator import Chart, Evaluation, Table
from marlow.report.crossval_summary import accuracy_tables
from marlow.report.genomes import project_table
from marlow.report.results import BenchmarkResults, ModelResults, RnaResults, RunResults


def side_by_side(title: str, heading: str, columns: Mapping[str, Mapping[str, float]]) -> Table:
    """A column for each model, and a row for each figure that any of them has."""
    labels = dict.fromkeys(label for figures in columns.values() for label in figures)
    rows: list[list[str | float]] = [
        [label, *(figures.get(label, math.nan) for figures in columns.values())] for label in labels
    ]
    return Table(title, [heading, *columns], rows)


def verdicts_by_evaluator(models: Sequence[ModelResults]) -> dict[str, dict[str, Evaluation]]:
    """Each evaluator's verdict on each model."""
    verdicts: dict[str, dict[str, Evaluation]] = defaultdict(dict)
    for model in models:
        if model.prediction:
            for evaluator, verdict in model.prediction.evaluations.items():
                verdicts[evaluator][model.name] = verdict
    return dict(verdicts)


def metrics_table(evaluator: str, verdicts: Mapping[str, Evaluation]) -> Table:
    """One evaluator's metrics for all models."""
    metrics = {model: verdict.metrics for model, verdict in verdicts.items()}
    return side_by_side(f"Metrics of {evaluator}", "Metric", metrics)


def merged_charts(verdicts: Mapping[str, Evaluation]) -> list[Chart]:
    """Regroup an evaluator's charts: one for each of their series, comparing the models in it."""
    if len(verdicts) == 1:
        return [chart for verdict in verdicts.values() for chart in verdict.charts]
    merged: dict[object, Chart] = {}
    for model, verdict in verdicts.items():
        for chart in verdict.charts:
            for name in chart.series:
                title = f"{chart.title}: {name}"
                key = (title, *chart.x)  # Models that differ in x cannot share a chart.
                parts: dict[str, Any] = {}
                for part in ("series", "exact_x", "spread", "dotted"):
                    earlier, own = getattr(merged.get(key), part, {}), getattr(chart, part)
                    parts[part] = earlier | ({model: own[name]} if name in own else {})
                merged[key] = replace(chart, title=title, **parts)
    return list(merged.values())


def work_table(models: Sequence[ModelResults]) -> Table:
    """How many genes each model predicted, and the time that it took."""
    columns: dict[str, dict[str, float]] = {}
    for model in models:
        figures = columns[model.name] = {}
        steps = {"Training": model.training_seconds}
        if model.prediction:
            figures["Genes predicted"] = model.prediction.genes
            steps["Prediction"] = model.prediction.seconds
        for step, seconds in steps.items():
            if seconds:
                figures[f"{step}, CPU seconds"] = seconds.cpu
                figures[f"{step}, wall seconds"] = seconds.wall
    return side_by_side("Genes and times", "Model", columns)


def genomes_table(results: RunResults) -> Table:
    """A row for each of several genomes and each model."""
    rows: list[list[str | float]] = []
    for genome, predictions in results.genomes.items():
        for model, found in predictions.items():
            verdicts = found.evaluations.values()
            f1 = next((v.metrics["gene_f1"] for v in verdicts if "gene_f1" in v.metrics), math.nan)
            rows.append([genome, model, found.genes, f1, found.seconds.cpu])
    return Table("Genes by genome", ["Genome", "Model", "Genes", "Gene F1", "CPU seconds"], rows)


def evidence_table(models: Sequence[ModelResults]) -> Table:
    """What each model was given. It has no rows if none was given anything."""
    given = {m.name: (m.evidence, m.prediction.evidence if m.prediction else ()) for m in models}
    rows = [[name, *(", ".join(kinds) or "none" for kinds in both)] for name, both in given.items()]
    informed = any(map(any, given.values()))
    return Table("Evidence", ["Model", "In training", "In prediction"], rows if informed else [])


def training_table(models: Sequence[ModelResults]) -> Table:
    """The genes that training used and masked."""
    counts = {model.name: model.training for model in models}
    return side_by_side("Training genes: used, or why masked", "Genes", counts)


def weights_table(models: Sequence[ModelResults]) -> Table:
    """The weight of each feature."""
    return side_by_side("Weights", "Feature", {each.name: each.weights for each in models})


def rna_table(scorings: Sequence[RnaResults]) -> Table:
    """A row for each alignment and tool."""
    return Table(
        "RNA scores",
        ["Alignment", "Tool", "Blocks", "Scored", "Median", "Highest", "CPU seconds"],
        [
            [s.alignment, s.tool, s.blocks, s.scored, s.median, s.highest, s.seconds.cpu]
            for s in scorings
        ],
    )


def score_histogram(scoring: RnaResults) -> Chart:
    """The spread of one tool's scores."""
    centres = [(low + high) / 2 for low, high in pairwise(scoring.bin_edges)]
    title = f"{scoring.tool} on {scoring.alignment}"
    return Chart(title, centres, {scoring.tool: scoring.bin_counts}, "Score", "Blocks")


def scans_table(results: RunResults) -> Table:
    """A row for each of a run's scans."""
    rows: list[list[str | float]] = [
        [name, scan.tools[0], scan.counts.bases, scan.counts.windows, scan.loci, scan.max_qvalue]
        for name, scan in results.rna_scans.items()
    ]
    return Table("RNA scans", ["Alignment", "Tool", "Bases", "Windows", "Loci", "Up to q"], rows)


def summary_tables(results: RunResults) -> list[Table]:
    """The main figures of a run, few enough for a terminal."""
    first = list(verdicts_by_evaluator(results.models).items())[:1]
    tables = [metrics_table(*each) for each in first]
    tables += [work_table(results.models), evidence_table(results.models), rna_table(results.rna)]
    tables += [
        project_table(results) if results.project else genomes_table(results),
        scans_table(results),
    ]
    tables += accuracy_tables(results.crossval) if results.crossval else []
    tables += [
        replace(table, title=f"{name}: {table.title}")
        for name, benchmark in results.rna_benchmarks.items()
        for table in headline_tables(benchmark)
    ]
    return [table for table in tables if table.rows]


def main_tables(benchmark: BenchmarkResults) -> list[Table]:
    """The main tables of a benchmark's first evaluator."""
    first = list(benchmark.evaluations.values())[:1]
    return [table for verdict in first for table in verdict.tables if not table.detail]


def headline_tables(benchmark: BenchmarkResults) -> list[Table]:
    """The middle one of those, if there are any: by default, precision at 50% recall."""
    tables = main_tables(benchmark)
    return tables[len(tables) // 2 :][:1]
