"""The trials of a cross-validation as tables and charts: means and spreads over the replicates."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from marlow.evaluation.evaluator import Chart, Table
from marlow.report.cells import Estimate
from marlow.report.results import CrossvalResults, Trial

Figure = Callable[[Trial], float]

_COLUMNS = {
    "Gene Sn": "gene_sensitivity",
    "Gene Sp": "gene_specificity",
    "Gene F1": "gene_f1",
    "Exon Sn": "exon_sensitivity",
    "Exon Sp": "exon_specificity",
    "Base Sn": "base_sensitivity",
    "Base Sp": "base_specificity",
}
_WEIGHTS_PER_CHART = 50


def learning_curves(run: CrossvalResults) -> Iterator[Chart]:
    """Gene sensitivity, gene F1 and the generalisation gap, by the size of the training set."""

    def curves(figure: Figure, statistic: int = 0) -> dict[str, list[float]]:
        return {
            model: [
                _moments(map(figure, _trials(run, model, size)))[statistic] for size in run.sizes
            ]
            for model in run.configs
        }

    def chart(title: str, figure: Figure, dotted: Figure | None, unit: str) -> Chart:
        return Chart(
            title,
            run.sizes,
            curves(figure),
            "Training genes",
            unit,
            "line",
            spread=curves(figure, 1),
            dotted=curves(dotted) if dotted else {},
        )

    def measure(title: str, name: str) -> Chart:
        return chart(title, lambda trial: trial.test[name], lambda trial: trial.training[name], "%")

    yield measure("Gene sensitivity", "gene_sensitivity")
    yield measure("Gene F1", "gene_f1")
    yield chart("Generalisation gap", _gap, None, "Points of gene sensitivity")


def models_chart(run: CrossvalResults) -> Chart:
    """The models side by side, at the largest size."""
    figures = {
        model: _moments(t.test["gene_sensitivity"] for t in _trials(run, model, run.sizes[-1]))
        for model in run.configs
    }
    return _rows(f"Gene sensitivity, {run.sizes[-1]:,} training genes", figures, "%")


def accuracy_tables(run: CrossvalResults) -> Iterator[Table]:
    """One for each size, the largest first."""
    for size in reversed(run.sizes):
        rows: list[list[str | float]] = []
        for model in run.configs:
            trials = _trials(run, model, size)
            figures = [[trial.test[name] for trial in trials] for name in _COLUMNS.values()]
            figures.append(list(map(_gap, trials)))
            seconds = statistics.fmean(trial.training_cpu_seconds for trial in trials)
            rows.append([model, *(_estimate(*_moments(each), 1) for each in figures), seconds])
        columns = ["Model", *_COLUMNS, "Gap", "Training CPU s"]
        yield Table(f"{size:,} training genes", columns, rows)


def gains_table(run: CrossvalResults) -> Table:
    """Each model against the one before it, split by split, at the largest size."""
    rows: list[list[str | float]] = []
    for pair in pairwise(run.configs):
        splits = list(zip(*(_trials(run, model, run.sizes[-1]) for model in pair), strict=True))
        gains = [new.test["gene_sensitivity"] - old.test["gene_sensitivity"] for old, new in splits]
        counts = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
        rows.append([pair[1], pair[0], _estimate(*_moments(gains), 1), *counts])
    columns = ["Model", "Against", "Gain in gene Sn", "Splits won", "Splits lost"]
    return Table(f"On the same splits, {run.sizes[-1]:,} training genes", columns, rows)


def weight_charts(run: CrossvalResults) -> Iterator[Chart]:
    """Each model's weights, at the largest size, unless they are all fixed at 1."""
    for model in run.configs:
        weights = list(_weights(run, model).items())
        if all(mean == 1 for _, (mean, _) in weights):
            continue
        for first in range(0, len(weights), _WEIGHTS_PER_CHART):
            title = f"{model}, continued" if first else model
            yield _rows(title, dict(weights[first : first + _WEIGHTS_PER_CHART]), "Weight")


def weights_table(run: CrossvalResults) -> Table:
    """The same weights, with the models side by side."""
    columns = [_weights(run, model) for model in run.configs]
    rows: list[list[str | float]] = [
        [name, *(_estimate(*each[name], 2) if name in each else math.nan for each in columns)]
        for name in dict.fromkeys(name for each in columns for name in each)
    ]
    return Table("Weights", ["Feature", *run.configs], rows)


def _trials(run: CrossvalResults, model: str, size: int) -> list[Trial]:
    return [trial for trial in run.trials if (trial.model, trial.size) == (model, size)]


def _gap(trial: Trial) -> float:
    return trial.training["gene_sensitivity"] - trial.test["gene_sensitivity"]


def _weights(run: CrossvalResults, model: str) -> dict[str, tuple[float, float]]:
    """Each over the replicates that have it: they may differ, as in their nearest species."""
    trials = _trials(run, model, run.sizes[-1])
    names = sorted({name for trial in trials for name in trial.weights})
    return {name: _moments(t.weights[name] for t in trials if name in t.weights) for name in names}


def _moments(values: Iterable[float]) -> tuple[float, float]:
    """The mean and the standard deviation, which one value does not have."""
    sample = list(values)
    return statistics.fmean(sample), statistics.stdev(sample) if len(sample) > 1 else math.nan


def _estimate(mean: float, spread: float, digits: int) -> Estimate:
    return Estimate(
        f"{mean:.{digits}f}" + ("" if math.isnan(spread) else f" ± {spread:.{digits}f}")
    )


def _rows(title: str, figures: dict[str, tuple[float, float]], unit: str) -> Chart:
    means, spreads = zip(*figures.values(), strict=True)
    return Chart(title, list(figures), {unit: means}, "", unit, "rows", spread={unit: spreads})
