"""How many of an annotation's RNAs a scan found."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from marlow.evaluation.evaluator import Evaluation, Table
from marlow.formats.annotation.transcript_models import TranscriptModel
from marlow.rna.scan.region_map import Cover
from marlow.rna.scan.results import ScanResults

_SUMMARY = (
    "An RNA is scanned when a window, and found when a locus, shares at least half of itself or of "
    "one of the RNA's exons, on either strand. Recall is of the scanned RNAs, those that could not "
    "be shuffled included. A locus on no known RNA need not be false: structures in introns, UTRs "
    "and repeats are not annotated."
)


class KnownRnas:
    """The annotated RNAs. Isoforms with the same ends count once."""

    def __init__(self, transcripts: Iterable[TranscriptModel]) -> None:
        distinct = {(t.seqid, t.strand, t.span): t for t in transcripts if t.rna_class}
        self.rnas = list(distinct.values())
        self._exons: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        self._longest = 0
        for number, rna in enumerate(self.rnas):
            self._exons[rna.seqid] += [(start, end, number) for start, end in rna.exons]
            self._longest = max(self._longest, *(end - start for start, end in rna.exons))
        for exons in self._exons.values():
            exons.sort()
        self._cover = Cover((rna.seqid, exon) for rna in self.rnas for exon in rna.exons)

    def at(self, sequence: str, left: int, right: int) -> list[int]:
        """The numbers of the RNAs that a window or a locus is on."""
        exons = self._exons.get(sequence, [])
        first, last = (bisect_left(exons, (at,)) for at in (left - self._longest, right))
        return [
            number
            for start, end, number in exons[first:last]
            if 2 * (min(end, right) - max(start, left)) >= min(end - start, right - left)
        ]

    def scanned_by(self, scan: ScanResults) -> set[int]:
        """The numbers of the RNAs that any window is on."""
        found: set[int] = set()
        for places, windows in scan.slices():
            near = np.flatnonzero((self._cover.pieces(places) >= 0) & (places.strand > 0))
            for number, start, end in windows[["sequence", "start", "end"]][near].tolist():
                found.update(self.at(scan.sequences[number], start, end))
        return found


def recall(scan: ScanResults, known: KnownRnas) -> Evaluation | None:
    """Recall by class; None if the annotation has no RNAs."""
    if not known.rnas:
        return None
    scanned = known.scanned_by(scan)
    hits = [known.at(locus.sequence, locus.start, locus.end) for locus in scan.loci]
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
