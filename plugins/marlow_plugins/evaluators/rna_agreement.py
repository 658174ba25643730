"""Whether tools find the same RNAs: Figure 3 of Babak et al. (2007)."""

from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from marlow.api import Chart, Evaluation, Evaluator, Results, Table
from marlow_plugins.evaluators.rna_statistics import Floats, Interval, Mask, curve, ratio


class RnaAgreement(Evaluator):
    """The real alignments that two ncRNA tools both find, both miss, or disagree on."""

    name: ClassVar[str] = "rna-agreement"

    def evaluate(self, results: Results) -> Evaluation | None:
        if (data := results.rna) is None or len(data.real) < 2:
            return None
        controls = data.controls[data.method].scores
        found = {tool: _found(real, controls[tool]) for tool, real in data.real.items()}
        metrics: dict[str, float] = {}
        rows: list[list[Any]] = []
        kappas = {tool: dict.fromkeys(found, np.nan) for tool in found}
        for (first, a), (second, b) in combinations(found.items(), 2):
            counts = data.weights @ np.column_stack([a & b, a & ~b, ~a & b, ~a & ~b])
            kappa = Interval.of(_kappa(counts), data.families)
            metrics |= kappa.metrics(f"{first}/{second}/kappa")
            kappas[first][second] = kappas[second][first] = kappa.value
            rows.append([first, second, *map(int, counts[0]), kappa.cell(2)])
        columns = ["First", "Second", "Both", "First only", "Second only", "Neither", "Kappa"]
        series = {tool: list(row.values()) for tool, row in kappas.items()}
        return Evaluation(
            metrics,
            [Table("Real alignments found", columns, rows, detail=True)],
            [Chart("Agreement", list(found), series, y_label="Cohen's kappa", kind="heat")],
            "Each tool is at the threshold with its best sensitivity x specificity against "
            f"{data.method} shuffles. Kappa is 0 for chance agreement, and 1 for the same calls.",
        )


def _found(real: Floats, controls: Floats) -> Mask:
    levels, recall, false = curve(real, controls)
    found: Mask = real >= levels[np.argmax(recall * (1 - false))]
    return found


def _kappa(counts: Floats) -> Floats:
    both, first, second, neither = counts.T
    chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return ratio(2 * (both * neither - first * second), chance)
