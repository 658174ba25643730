"""The accuracy measures of Burset and Guigó (Genomics 34:353, 1996), for genes with isoforms."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar

from marlow.api import Chart, Evaluation, Evaluator, Gene, Results, Table, Transcript

_LEVELS = ("base", "exon", "gene")
_MEASURES = ("sensitivity", "specificity", "f1")


class BursetGuigo(Evaluator):
    """Sensitivity and specificity for coding bases, exons and genes, aware of isoforms."""

    name: ClassVar[str] = "burset-guigo"

    def evaluate(self, results: Results) -> Evaluation | None:
        if results.reference is None or results.predicted is None:
            return None
        strands: dict[tuple[str, str], tuple[list[Gene], list[Gene]]] = defaultdict(
            lambda: ([], [])
        )
        for side, genes in enumerate((results.reference, results.predicted)):
            for gene in genes:
                strands[gene.seqid, gene.strand][side].append(gene)

        found: Counter[str] = Counter()
        right: Counter[str] = Counter()
        for known, predicted in strands.values():
            prediction = _Coding([t for gene in predicted for t in gene.transcripts])
            reference = _Coding([t for gene in known for t in gene.transcripts])
            # One isoform a gene is asked for, and any is accepted.
            wanted = _Coding([max(gene.transcripts, key=prediction.likeness) for gene in known])
            found.update(_tally(known, wanted, prediction))
            right.update(_tally(predicted, prediction, reference))
        return _evaluation(found, right)


class _Coding:
    """What some transcripts on one strand of one sequence call coding."""

    def __init__(self, transcripts: Sequence[Transcript]) -> None:
        self.chains = {transcript.cds for transcript in transcripts}
        self.exons = {exon for chain in self.chains for exon in chain}
        self.runs: list[tuple[int, int]] = []
        for start, end in sorted(self.exons):
            if self.runs and start <= self.runs[-1][1]:
                self.runs[-1] = self.runs[-1][0], max(end, self.runs[-1][1])
            else:
                self.runs.append((start, end))
        self._starts = [start for start, _ in self.runs]
        self._totals = list(accumulate(end - start for start, end in self.runs))

    def overlap(self, start: int, end: int) -> int:
        """How many bases of an interval are coding."""
        return self._bases_before(end) - self._bases_before(start)

    def _bases_before(self, position: int) -> int:
        run = bisect_right(self._starts, position) - 1
        return 0 if run < 0 else self._totals[run] - max(0, self.runs[run][1] - position)

    def likeness(self, transcript: Transcript) -> tuple[object, ...]:
        """Ranks isoforms: an exact match, then the share of exons found, then that of bases."""
        cds = transcript.cds
        length = sum(end - start for start, end in cds)
        exons = sum(exon in self.exons for exon in cds) / len(cds)
        bases = sum(self.overlap(*exon) for exon in cds) / length
        return cds in self.chains, exons, bases, length, cds


def _tally(genes: Sequence[Gene], ours: _Coding, theirs: _Coding) -> dict[str, int]:
    """Count one side's bases, exons and genes, and those of them that the other side has too."""
    return {
        "base": sum(end - start for start, end in ours.runs),
        "shared base": sum(theirs.overlap(*run) for run in ours.runs),
        "exon": len(ours.exons),
        "shared exon": len(ours.exons & theirs.exons),
        "untouched exon": sum(not theirs.overlap(*exon) for exon in ours.exons),
        "gene": len(genes),
        "shared gene": sum(any(t.cds in theirs.chains for t in g.transcripts) for g in genes),
    }


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


def _evaluation(found: Counter[str], right: Counter[str]) -> Evaluation:
    metrics = {}
    rows: list[list[str | int | float]] = []
    for level in _LEVELS:
        sensitivity = _percent(found[f"shared {level}"], found[level])
        specificity = _percent(right[f"shared {level}"], right[level])
        f1 = 2 * sensitivity * specificity / (sensitivity + specificity or 1)
        for measure, value in zip(_MEASURES, (sensitivity, specificity, f1), strict=True):
            metrics[f"{level}_{measure}"] = value
        rows.append([f"{level.title()}s", found[level], right[level], sensitivity, specificity, f1])
    metrics["missed_exons"] = _percent(found["untouched exon"], found["exon"])
    metrics["wrong_exons"] = _percent(right["untouched exon"], right["exon"])

    columns = ["Level", "Reference", "Predicted", "Sensitivity (%)", "Specificity (%)", "F1 (%)"]
    untouched: list[list[str | int | float]] = [
        ["Missed: in the reference alone", found["untouched exon"], metrics["missed_exons"]],
        ["Wrong: in the prediction alone", right["untouched exon"], metrics["wrong_exons"]],
    ]
    series = {m.title(): [metrics[f"{level}_{m}"] for level in _LEVELS] for m in _MEASURES}
    return Evaluation(
        metrics,
        tables=[
            Table("Accuracy", columns, rows),
            Table("Exons without any overlap", ["Exons", "Count", "Share (%)"], untouched),
        ],
        charts=[Chart("Accuracy", [f"{level.title()}s" for level in _LEVELS], series, y_label="%")],
    )
