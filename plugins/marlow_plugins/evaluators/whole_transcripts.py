"""Accuracy beyond one CDS for each gene: isoforms and UTRs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import ClassVar, TypeAlias

from pydantic import Field

from marlow.api import Evaluation, Evaluator, Gene, Results, Table

_Pieces: TypeAlias = tuple[tuple[int, int], ...]
_Row: TypeAlias = list[str | int | float]


class WholeTranscripts(Evaluator):
    """How many isoforms are right, and how near UTRs end to those of the reference."""

    name: ClassVar[str] = "whole-transcripts"

    near: int = Field(default=100, ge=0, description="A UTR's end is near within so many bases.")

    def evaluate(self, results: Results) -> Evaluation | None:
        known, predicted = results.reference, results.predicted
        if known is None or predicted is None:
            return None
        has_utrs = any(each.untranslated for gene in predicted for each in gene.transcripts)
        if not has_utrs and all(len(gene.transcripts) == 1 for gene in predicted):
            return None
        metrics, table = _isoforms(known, predicted)
        if not has_utrs:
            return Evaluation(metrics, [table])
        of_utrs, utr_table = self._utrs(known, predicted)
        measured = {name: x for name, x in (metrics | of_utrs).items() if not math.isnan(x)}
        return Evaluation(measured, [table, utr_table])

    def _utrs(
        self, known: Sequence[Gene], predicted: Sequence[Gene]
    ) -> tuple[dict[str, float], Table]:
        """Those of main isoforms, each against the nearest in a reference isoform of that CDS."""
        theirs = defaultdict(list)
        for gene in known:
            for each in gene.transcripts:
                if each.untranslated:
                    theirs[gene.seqid, gene.strand, each.cds].append(each.utrs(gene.strand))
        ours = [gene.main.utrs(gene.strand) for gene in predicted]
        metrics = {"both_utrs": _percent(sum(map(all, ours)), len(ours))}
        rows: list[_Row] = []
        for side, end in enumerate("53"):
            errors, spliced_alike = [], 0
            for gene, utrs in zip(predicted, ours, strict=True):
                same_cds = theirs.get((gene.seqid, gene.strand, gene.main.cds), ())
                rivals = [each[side] for each in same_cds if each[side]]
                if not (own := utrs[side]) or not rivals:
                    continue
                right = bool(side) != (gene.strand == "-")
                errors.append(min(abs(_tip(own, right) - _tip(each, right)) for each in rivals))
                spliced_alike += any(_joints(own, right) == _joints(x, right) for x in rivals)
            figures: dict[str, float] = {
                "genes": _percent(sum(bool(each[side]) for each in ours), len(ours)),
                "compared": len(errors),
                "distance": median(errors) if errors else math.nan,
                "near": _percent(sum(error <= self.near for error in errors), len(errors)),
                "spliced_alike": _percent(spliced_alike, len(errors)),
            }
            metrics |= {f"utr{end}_{name}": value for name, value in figures.items()}
            rows.append([f"{end}'", *figures.values()])
        columns = ["Genes (%)", "Compared", "Median distance", f"Within {self.near} (%)"]
        return metrics, Table("UTRs", ["UTR", *columns, "Spliced alike (%)"], rows)


def _isoforms(known: Sequence[Gene], predicted: Sequence[Gene]) -> tuple[dict[str, float], Table]:
    """Isoforms that differ only in their UTRs count once."""
    theirs, every = (
        {(gene.seqid, gene.strand, each.cds) for gene in genes for each in gene.transcripts}
        for genes in (known, predicted)
    )
    main = {(gene.seqid, gene.strand, gene.main.cds) for gene in predicted}
    metrics: dict[str, float] = {}
    rows: list[_Row] = []
    for name, ours in ("transcript", every), ("main", main), ("further", every - main):
        right = len(ours & theirs)
        figures = {
            "predicted": len(ours),
            "right": right,
            "sensitivity": _percent(right, len(theirs)),
            "specificity": _percent(right, len(ours)),
        }
        metrics |= {f"{name}_{measure}": value for measure, value in figures.items()}
        rows.append(["All" if name == "transcript" else name.title(), *figures.values()])
    columns = ["Isoforms", "Predicted", "Right", "Sensitivity (%)", "Specificity (%)"]
    return metrics, Table(f"Transcripts, of {len(theirs):,} in the reference", columns, rows)


def _tip(utr: _Pieces, right: bool) -> int:
    return utr[-1][1] if right else utr[0][0]


def _joints(utr: _Pieces, right: bool) -> list[int]:
    """Every end of its pieces but the tip."""
    ends = [end for piece in utr for end in piece]
    return ends[:-1] if right else ends[1:]


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan
