"""How many of an annotation's RNAs a scan found."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import UNTYPED_RNA, Gene, Interval, rna_class
from marlow.data.intervals import Axis, Intervals
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.rna.scan.region_map import on_axis
from marlow.rna.scan.results import ScanResults

_SUMMARY = (
    "An RNA is scanned when a window, and found when a locus, shares at least half of itself or of "
    "one of the RNA's exons, on either strand. Recall is of the scanned RNAs, those that could not "
    "be shuffled included. A locus on no known RNA need not be false: structures in introns, UTRs "
    "and repeats are not annotated."
)


class _Rna(NamedTuple):
    seqid: str
    name: str
    rna_class: str
    exons: Sequence[Interval]


class KnownRnas:
    """The annotated RNAs. Isoforms with the same ends count once."""

    def __init__(self, genes: Iterable[Gene]) -> None:
        distinct = {
            (gene.seqid, gene.strand, each.extent): _Rna(gene.seqid, each.id, kind, each.exons)
            for gene in genes
            for each in gene.transcripts
            if (
                kind := UNTYPED_RNA * (gene.biotype == UNTYPED_RNA) or rna_class(gene.type_of(each))
            )
        }
        self.rnas, self._axis = list(distinct.values()), Axis()
        self._exons, self._rna = self._axis.lay(
            [rna.seqid for rna in self.rnas], [rna.exons for rna in self.rnas]
        )
        self._cover = self._exons.merged()

    def under(self, places: Sequence[tuple[str, Interval]]) -> list[list[int]]:
        """The numbers of the RNAs that each place is on, from left to right."""
        laid, _ = self._axis.lay([seqid for seqid, _ in places], [[span] for _, span in places])
        found: list[list[int]] = [[] for _ in places]
        for place, rna in self._hits(laid):
            found[place].append(rna)
        return found

    def scanned_by(self, scan: ScanResults) -> set[int]:
        """The numbers of the RNAs that any window is on."""
        found: set[int] = set()
        for places, _ in scan.slices():
            windows = on_axis(places, self._axis)
            near = (self._cover.pieces(windows) >= 0) & (places.strand > 0)
            found.update(rna for _, rna in self._hits(windows[near]))
        return found

    def _hits(self, places: Intervals) -> list[tuple[int, int]]:
        place, exon, shared = places.join(self._exons)
        on = np.flatnonzero(
            2 * shared >= np.minimum(places.lengths[place], self._exons.lengths[exon])
        )
        on = on[np.lexsort((exon[on], self._exons.start[exon[on]]))]
        return list(zip(place[on].tolist(), self._rna[exon[on]].tolist(), strict=True))


def recall(scan: ScanResults, known: KnownRnas) -> Evaluation | None:
    """Recall by class; None if the annotation has no RNAs."""
    if not known.rnas:
        return None
    scanned = known.scanned_by(scan)
    hits = known.under([locus.place for locus in scan.loci])
    found = scanned & {number for numbers in hits for number in numbers}
    classes: dict[str, set[int]] = defaultdict(set)
    for number, rna in enumerate(known.rnas):
        classes[rna.rna_class].add(number)
    classes = dict(sorted(classes.items(), key=lambda each: (-len(each[1]), each[0])))
    metrics: dict[str, float] = {"loci": len(hits), "loci_on_known_rnas": sum(map(bool, hits))}
    rows: list[list[str | float]] = []
    for name, members in (classes | {"all": set(range(len(known.rnas)))}).items():
        counts = len(members), len(members & scanned), len(members & found)
        figures = *counts, 100 * counts[2] / counts[1] if counts[1] else math.nan
        rows.append([name, *figures])
        keys = ("annotated", "scanned", "found", "recall")
        metrics |= {f"{name}.{key}": value for key, value in zip(keys, figures, strict=True)}
    columns = ["Class", "Annotated", "Scanned", "Found", "Recall (%)"]
    on_known = f"{metrics['loci_on_known_rnas']:,} of {len(hits):,} loci are on a known RNA. "
    table = Table(f"Recall at q ≤ {scan.max_qvalue:g}", columns, rows)
    return Evaluation(metrics, [table], summary=(on_known if hits else "") + _SUMMARY)
