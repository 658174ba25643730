"""Whether predictions given a probability of 0.8 are right 80% of the time."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from marlow.api import Chart, Evaluation, Evaluator, Gene, Results, Table

_BINS = 10


class Calibration(Evaluator):
    """How well the probabilities of genes and exons match the share of them that is right."""

    name: ClassVar[str] = "calibration"

    def evaluate(self, results: Results) -> Evaluation | None:
        if results.reference is None or results.predicted is None:
            return None
        isoforms = (each for gene in results.predicted for each in gene.transcripts)
        if all(each.probability is None and not each.exon_probabilities for each in isoforms):
            return None
        metrics, tables = {}, []
        stated, observed = {}, {}
        for level, claims in ("gene", _genes), ("exon", _exons):
            # An exon that several isoforms share is one claim.
            claimed = {place: p for place, p in claims(results.predicted) if p is not None}
            if not claimed:
                continue
            wrong = claimed.keys() - (place for place, _ in claims(results.reference))
            bins = _Bins(list(claimed.values()), [place not in wrong for place in claimed])
            metrics[f"{level}_calibration_error"] = bins.calibration_error
            metrics[f"{level}_brier_score"] = bins.brier_score
            label = f"{level.title()}s"
            tables.append(bins.table(f"{label} by probability"))
            stated[label], observed[label] = bins.stated.tolist(), bins.observed.tolist()
        rows: list[list[str | float]] = [
            [f"{level.title()}s", error, metrics[f"{level}_brier_score"]]
            for level in ("gene", "exon")
            if (error := metrics.get(f"{level}_calibration_error")) is not None
        ]
        summary = Table("Calibration", ["Level", "Expected calibration error", "Brier score"], rows)
        chart = Chart(
            "Reliability",
            [(index + 0.5) / _BINS for index in range(_BINS)],
            observed,
            x_label="Mean probability",
            y_label="Share right",
            kind="line",
            exact_x=stated,
            diagonal=True,
        )
        return Evaluation(metrics, [summary, *tables], [chart])


def _genes(genes: Sequence[Gene]) -> Iterator[tuple[object, float | None]]:
    for gene in genes:
        for transcript in gene.transcripts:
            yield (gene.seqid, gene.strand, transcript.cds), transcript.probability


def _exons(genes: Sequence[Gene]) -> Iterator[tuple[object, float | None]]:
    for gene in genes:
        for transcript in gene.transcripts:
            scores = transcript.exon_scores
            for exon in transcript.cds:
                yield (gene.seqid, gene.strand, exon), scores.get(exon)


class _Bins:
    """Predictions in bins of equal width. The means of an empty bin are NaN."""

    def __init__(self, probabilities: Sequence[float], right: Sequence[bool]) -> None:
        chances = np.array(probabilities, float)
        index = np.minimum((chances * _BINS).astype(int), _BINS - 1)
        self.counts = np.bincount(index, minlength=_BINS)
        self.right = np.bincount(index, right, _BINS)
        expected = np.bincount(index, chances, _BINS)
        sizes = np.where(self.counts, self.counts, np.nan)
        self.stated, self.observed = expected / sizes, self.right / sizes
        self.calibration_error = float(np.abs(expected - self.right).sum() / len(chances))
        self.brier_score = float(np.mean((chances - right) ** 2))

    def table(self, title: str) -> Table:
        rows: list[list[str | int | float]] = [
            [
                f"{index / _BINS:.1f} to {(index + 1) / _BINS:.1f}",
                int(self.counts[index]),
                int(self.right[index]),
                float(self.stated[index]),
                float(self.observed[index]),
            ]
            for index in range(_BINS)
        ]
        return Table(title, ["Bin", "Predicted", "Right", "Mean probability", "Share right"], rows)
