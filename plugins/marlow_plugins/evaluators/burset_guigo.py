"""The accuracy measures of Burset and Guigó (Genomics 34:353, 1996), for genes with isoforms."""

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import Axis, Chart, Evaluation, Evaluator, Gene, Intervals, Results, Table

_LEVELS = ("base", "exon", "gene")
_MEASURES = ("sensitivity", "specificity", "f1")


class BursetGuigo(Evaluator):
    """Sensitivity and specificity for coding bases, exons and genes, aware of isoforms."""

    name: ClassVar[str] = "burset-guigo"

    def evaluate(self, results: Results) -> Evaluation | None:
        if results.reference is None or results.predicted is None:
            return None
        axis = Axis()
        reference, prediction = _Coding(results.reference, axis), _Coding(results.predicted, axis)
        exact = results.exact
        names = _numbered(reference.exons, prediction.exons)
        matched = np.isin(names[0], names[1]), np.isin(names[1], names[0])
        covered = prediction.cover.bases_in(reference.exons)
        # One isoform a gene is asked for, and any is accepted.
        wanted = reference.most_like(exact[0], matched[0], covered)
        found = reference.tally(prediction, wanted, names[0], matched[0], exact[0])
        every = np.ones(len(prediction.exons), bool)
        return _evaluation(
            found, prediction.tally(reference, every, names[1], matched[1], exact[1])
        )


class _Coding:
    """What some genes call coding."""

    def __init__(self, genes: Sequence[Gene], axis: Axis) -> None:
        self.chains = [t.cds for g in genes for t in g.transcripts]
        #: Where the isoforms of each gene begin among `chains`, and where the last end.
        self.firsts = np.cumsum([0, *(len(gene.transcripts) for gene in genes)]).tolist()
        strands = ((g.seqid, g.strand) for g in genes for _ in g.transcripts)
        self.exons, self.isoform = axis.lay(strands, self.chains)
        self.cover = self.exons.merged()

    def genes(self) -> list[range]:
        return list(map(range, self.firsts[:-1], self.firsts[1:]))

    def most_like(
        self, exact: list[bool], matched: NDArray[np.bool_], covered: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        """Marks the exons of each gene's best isoform.

        That is an exact match, or has the largest share of exons found, or else of bases.
        """
        count, exons, length, bases = (
            np.bincount(self.isoform, weights)
            for weights in (None, matched, self.exons.lengths, covered)
        )
        shares = (exons / count).tolist(), (bases / length).tolist(), length.tolist()
        likeness = list(zip(exact, *shares, self.chains, strict=True))
        best = np.zeros(len(self.chains), bool)
        best[[max(gene, key=likeness.__getitem__) for gene in self.genes()]] = True
        return best[self.isoform]

    def tally(
        self,
        other: "_Coding",
        chosen: NDArray[np.bool_],
        names: NDArray[np.intp],
        matched: NDArray[np.bool_],
        exact: list[bool],
    ) -> Counter[str]:
        """Count the chosen bases, exons and genes, and those of them that the other has too."""
        bearers = np.full(names.max(initial=0) + 1, -1)
        bearers[names[chosen]] = np.flatnonzero(chosen)
        distinct = bearers[bearers >= 0]
        exons = self.exons[distinct]
        runs = self.cover if chosen.all() else exons.merged()
        counts = {
            "base": runs.lengths.sum(),
            "shared base": other.cover.bases_in(runs).sum(),
            "exon": len(exons),
            "shared exon": matched[distinct].sum(),
            "untouched exon": (other.cover.pieces(exons) < 0).sum(),
            "gene": len(self.firsts) - 1,
            "shared gene": np.count_nonzero(np.diff(np.cumsum([0, *exact])[self.firsts])),
        }
        return Counter({name: int(count) for name, count in counts.items()})


def _numbered(ours: Intervals, theirs: Intervals) -> list[NDArray[np.intp]]:
    """A number for each interval of either side, the same for equal intervals."""
    start, end = np.append(ours.start, theirs.start), np.append(ours.end, theirs.end)
    order, numbers = np.lexsort((end, start)), np.zeros(len(start), np.intp)
    numbers[order[1:]] = np.cumsum((np.diff(start[order]) != 0) | (np.diff(end[order]) != 0))
    return np.split(numbers, [len(ours)])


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
