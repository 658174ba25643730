"""Judging genes by aligned transcripts alone, after Table 2 of DeCaprio et al. (2007)."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    TRANSCRIPT_EXONS,
    TRANSCRIPT_INTRONS,
    Chart,
    Evaluation,
    Evaluator,
    Gene,
    Intervals,
    Marks,
    Results,
    Table,
)

_LEVELS = ("gene", "exon", "intron")


class TranscriptAgreement(Evaluator):
    """How many of the genes, exons and introns that transcripts overlap agree with them."""

    name: ClassVar[str] = "transcript-agreement"

    def evaluate(self, results: Results) -> Evaluation | None:
        if results.transcripts is None or results.predicted is None:
            return None
        by_sequence = defaultdict(list)
        for gene in results.predicted:
            by_sequence[gene.seqid].append(gene)
        counts: Counter[str] = Counter()
        # A list of junctions says what is skipped but never what is held, so it judges no exon.
        whole = any(len(each.get(TRANSCRIPT_EXONS, ())) for each in results.transcripts.values())
        for seqid in by_sequence.keys() | results.transcripts.keys():
            channels, genes = results.transcripts.get(seqid, {}), by_sequence[seqid]
            exons = channels.get(TRANSCRIPT_EXONS, Marks.of())
            introns = channels.get(TRANSCRIPT_INTRONS, Marks.of())
            for strand, opposite in [("+", -1), ("-", 1)]:
                pile = _Pile(exons[exons.strand != opposite], introns[introns.strand != opposite])
                own = [gene for gene in genes if gene.strand == strand]
                counts.update(_tally(own, pile, whole))
            if whole:
                counts.update(_clusters(Marks.joined([exons, introns]), genes))
        return _evaluation(counts)


class _Pile:
    """The transcripts of one strand, as runs of bases over which their depths do not change."""

    def __init__(self, exons: Marks, introns: Marks) -> None:
        self.junctions = set(zip(introns.start.tolist(), introns.end.tolist(), strict=True))
        self.starts, self.ends = set(introns.start.tolist()), set(introns.end.tolist())
        edges = [np.array([-1]), exons.start, exons.end, introns.start, introns.end]
        self._cuts = np.unique(np.concatenate(edges))
        covering, skipping = self._depth(exons), self._depth(introns)
        self._touched = np.append(0, np.cumsum(covering + skipping > 0))
        self._spliced_out = np.append(0, np.cumsum(skipping > covering))

    def touches(self, start: int, end: int) -> bool:
        return self._any(self._touched, start, end)

    def splices_out(self, start: int, end: int) -> bool:
        """Whether more transcripts skip some base than hold it."""
        return self._any(self._spliced_out, start, end)

    def _any(self, runs_before: NDArray[np.intp], start: int, end: int) -> bool:
        first, last = self._cuts.searchsorted((start + 1, end))
        return bool(runs_before[last] > runs_before[first - 1])

    def _depth(self, marks: Marks) -> NDArray[np.float32]:
        start, end = self._cuts.searchsorted(marks.start), self._cuts.searchsorted(marks.end)
        return Marks.of(start, end, value=marks.value).depth(len(self._cuts))


def _tally(genes: Sequence[Gene], pile: _Pile, whole: bool) -> Counter[str]:
    """A verdict is None where no transcript overlaps. What isoforms share counts once."""
    verdicts: dict[str, dict[object, bool | None]] = {level: {} for level in _LEVELS}
    for number, gene in enumerate(genes):
        isoforms = []
        for transcript in gene.transcripts:
            cds = transcript.coding_exons
            exons = {
                exon: _exon_agrees(*exon, index > 0, index < len(cds) - 1, pile) if whole else None
                for index, exon in enumerate(cds)
            }
            introns = {
                (start, end): (start, end) in pile.junctions if pile.touches(start, end) else None
                for start, end in transcript.introns
            }
            verdicts["exon"].update(exons.items())
            verdicts["intron"].update(introns.items())
            if judged := {*exons.values(), *introns.values()} - {None}:
                isoforms.append(all(judged))
        verdicts["gene"][number] = max(isoforms, default=None)
    counts: Counter[str] = Counter()
    for level, of_level in verdicts.items():
        counts[f"{level}s"] = len(of_level)
        counts[f"{level}s_overlapping"] = sum(each is not None for each in of_level.values())
        counts[f"{level}s_agreeing"] = sum(map(bool, of_level.values()))
    return counts


def _exon_agrees(
    start: int, end: int, intron_before: bool, intron_after: bool, pile: _Pile
) -> bool | None:
    """Transcripts run on past starts and stops, so only splice sites can be contradicted."""
    if not pile.touches(start, end):
        return None
    return not (
        pile.splices_out(start, end)
        or (intron_before and pile.touches(start - 1, start) and start not in pile.ends)
        or (intron_after and pile.touches(end, end + 1) and end not in pile.starts)
    )


def _clusters(marks: Marks, genes: Sequence[Gene]) -> dict[str, int]:
    """Unbroken stretches of transcripts on either strand, and those that no coding exon touches."""
    if not len(marks):
        return {}
    clusters = Intervals(marks.start, marks.end).merged()
    exons = [exon for gene in genes for each in gene.transcripts for exon in each.cds]
    touched = Intervals(*np.array(exons, np.int64).reshape(-1, 2).T).merged().pieces(clusters) >= 0
    return {"clusters": len(clusters), "missed_clusters": int(np.count_nonzero(~touched))}


def _evaluation(counts: Mapping[str, int]) -> Evaluation:
    metrics: dict[str, float] = {}
    rows: list[list[str | int | float]] = []
    for level in _LEVELS:
        total, overlapping = counts[f"{level}s"], counts[f"{level}s_overlapping"]
        share = 100 * counts[f"{level}s_agreeing"] / overlapping if overlapping else math.nan
        metrics |= {
            f"{level}s": total,
            f"{level}s_overlapping": overlapping,
            f"{level}_agreement": share,
        }
        rows.append([f"{level.title()}s", total, overlapping, share])
    metrics |= {name: counts[name] for name in ("clusters", "missed_clusters")}
    columns = ["Level", "Predicted", "Overlapping transcripts", "Of those, agreeing (%)"]
    clusters: list[list[str | int | float]] = [
        ["All", counts["clusters"]],
        ["Without a predicted exon", counts["missed_clusters"]],
    ]
    title, levels = "Agreement with transcripts", [f"{level.title()}s" for level in _LEVELS]
    shares = [metrics[f"{level}_agreement"] for level in _LEVELS]
    tables = [Table(title, columns, rows)]
    if counts["clusters"]:
        tables.append(Table("Transcripts", ["Clusters", "Count"], clusters))
    return Evaluation(
        metrics, tables=tables, charts=[Chart(title, levels, {"Agreeing": shares}, y_label="%")]
    )
