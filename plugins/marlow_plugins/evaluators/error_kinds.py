"""What is wrong with the genes that are wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import ClassVar, NamedTuple, TypeAlias

from pydantic import Field

from marlow.api import Chart, Evaluation, Evaluator, Gene, Results, Table

_OF_GENES = {
    "missed": "Missed",
    "spurious": "Spurious",
    "split": "Split",
    "fused": "Fused",
    "wrong_start": "Wrong start",
    "wrong_stop": "Wrong stop",
}
_OF_SPLICING = {
    "missed_micro_exon": "Missed micro-exon",
    "missed_exon": "Missed exon",
    "extra_exon": "Extra exon",
    "missed_intron": "Missed intron",
    "extra_intron": "Extra intron",
    "shifted_splice_site": "Shifted splice site",
}
_KINDS = _OF_GENES | _OF_SPLICING

_Exon: TypeAlias = tuple[int, int]
_Cds: TypeAlias = tuple[_Exon, ...]


class _Isoform(NamedTuple):
    gene: int
    #: From 5' to 3': positions on the minus strand are negated.
    cds: _Cds


class ErrorKinds(Evaluator):
    """Counts wrong genes by kind: missed, spurious, split, fused, or wrong in some part."""

    name: ClassVar[str] = "error-kinds"

    micro_exon: int = Field(default=30, ge=0, description="The most coding bases in a micro-exon.")

    def evaluate(self, results: Results) -> Evaluation | None:
        if results.reference is None or results.predicted is None:
            return None
        known, predicted = _by_strand(results.reference), _by_strand(results.predicted)
        errors = [
            kinds
            for strand in known.keys() | predicted.keys()
            for kinds in self._errors(known[strand], predicted[strand])
        ]
        counts = Counter(kind for kinds in errors for kind in kinds)
        rows: list[list[str | int | float]] = [
            [label, counts[kind], 100 * counts[kind] / max(len(errors), 1)]
            for kind, label in _KINDS.items()
        ]
        charts = [
            Chart(title, [*kinds.values()], {"Genes": [counts[k] for k in kinds]}, y_label="Genes")
            for title, kinds in (("Wrong extent", _OF_GENES), ("Wrong splicing", _OF_SPLICING))
        ]
        return Evaluation(
            {"wrong_genes": len(errors)} | {kind: counts[kind] for kind in _KINDS},
            [
                Table(
                    "Wrong genes by kind", ["Kind", "Genes", f"Share of {len(errors):,} (%)"], rows
                )
            ],
            charts,
        )

    def _errors(self, known: list[_Isoform], predicted: list[_Isoform]) -> Iterator[set[str]]:
        """The kinds of each reference gene that was not found, and of each spurious gene."""
        known, predicted = _unmatched(known, predicted), _unmatched(predicted, known)
        shared = _shared_bases(known, predicted)

        def distance(pair: tuple[_Isoform, _Isoform]) -> tuple[object, ...]:
            return sum(_length(each.cds) for each in pair) - 2 * shared[pair], pair

        # A reference gene is judged by the one isoform that is closest to a prediction.
        closest: dict[int, tuple[_Isoform, _Isoform]] = {}
        for pair in sorted(shared, key=distance):
            closest.setdefault(pair[0].gene, pair)
        links = {(k.gene, p.gene) for k, p in shared if k == closest[k.gene][0]}
        pieces = Counter(gene for gene, _ in links)
        covered = Counter(gene for _, gene in links)
        fused = {gene for gene, prediction in links if covered[prediction] > 1}

        yield from ({"missed"} for _ in {each.gene for each in known} - pieces.keys())
        yield from ({"spurious"} for _ in {each.gene for each in predicted} - covered.keys())
        for gene, (isoform, prediction) in closest.items():
            gross = {"split": pieces[gene] > 1, "fused": gene in fused}
            kinds = {kind for kind, applies in gross.items() if applies}
            yield kinds or set(self._differences(isoform.cds, prediction.cds))

    def _differences(self, known: _Cds, predicted: _Cds) -> Iterator[str]:
        if known[0][0] != predicted[0][0]:
            yield "wrong_start"
        if known[-1][1] != predicted[-1][1]:
            yield "wrong_stop"
        pairs = [
            (i, j)
            for i, ours in enumerate(known)
            for j, theirs in enumerate(predicted)
            if _overlap(ours, theirs) > 0
        ]
        found, real = ({pair[side] for pair in pairs} for side in (0, 1))
        # An exon beyond the other gene's end follows from the wrong start or stop.
        for i, (start, end) in enumerate(known):
            if i not in found and end - start <= self.micro_exon:
                yield "missed_micro_exon"
            elif i not in found and predicted[0][0] < start < predicted[-1][1]:
                yield "missed_exon"
        for j, (start, _) in enumerate(predicted):
            if j not in real and known[0][0] < start < known[-1][1]:
                yield "extra_exon"
        for (i, j), (next_i, next_j) in pairwise(pairs):
            if j == next_j:
                yield "missed_intron"
            elif i == next_i:
                yield "extra_intron"
            elif known[i][1] != predicted[j][1] or known[next_i][0] != predicted[next_j][0]:
                yield "shifted_splice_site"
        # So too where both genes go on past their outermost shared exon.
        (i, j), (last_i, last_j) = pairs[0], pairs[-1]
        if i and j and known[i][0] != predicted[j][0]:
            yield "shifted_splice_site"
        both_go_on = last_i + 1 < len(known) and last_j + 1 < len(predicted)
        if both_go_on and known[last_i][1] != predicted[last_j][1]:
            yield "shifted_splice_site"


def _by_strand(genes: Sequence[Gene]) -> dict[tuple[str, str], list[_Isoform]]:
    strands: dict[tuple[str, str], list[_Isoform]] = defaultdict(list)
    for number, gene in enumerate(genes):
        for cds in dict.fromkeys(transcript.cds for transcript in gene.transcripts):
            if gene.strand == "-":
                cds = tuple((-end, -start) for start, end in reversed(cds))
            strands[gene.seqid, gene.strand].append(_Isoform(number, cds))
    return strands


def _unmatched(ours: list[_Isoform], theirs: list[_Isoform]) -> list[_Isoform]:
    """The isoforms of those genes that have none in common with the other side."""
    chains = {isoform.cds for isoform in theirs}
    right = {isoform.gene for isoform in ours if isoform.cds in chains}
    return [isoform for isoform in ours if isoform.gene not in right]


def _shared_bases(
    known: list[_Isoform], predicted: list[_Isoform]
) -> Counter[tuple[_Isoform, _Isoform]]:
    """The coding bases common to each pair that has any, by one sweep along the strand."""
    sides = enumerate((known, predicted))
    exons = sorted((exon, side, each) for side, all_ in sides for each in all_ for exon in each.cds)
    shared: Counter[tuple[_Isoform, _Isoform]] = Counter()
    reaching: list[tuple[_Exon, int, _Isoform]] = []
    for exon, side, isoform in exons:
        reaching = [entry for entry in reaching if entry[0][1] > exon[0]]
        for earlier, other_side, other in reaching:
            if other_side != side:
                shared[(other, isoform) if side else (isoform, other)] += _overlap(earlier, exon)
        reaching.append((exon, side, isoform))
    return shared


def _overlap(a: _Exon, b: _Exon) -> int:
    return min(a[1], b[1]) - max(a[0], b[0])


def _length(cds: _Cds) -> int:
    return sum(end - start for start, end in cds)
