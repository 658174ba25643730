"""What is wrong with the genes that are wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise
from typing import ClassVar, NamedTuple, TypeAlias

from pydantic import Field

from marlow.api import Axis, Chart, Evaluation, Evaluator, Gene, Results, Table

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
    strand: tuple[str, str]


#: By reference gene, its isoform that is closest to a predicted one, and that one.
_Closest: TypeAlias = dict[int, tuple[_Isoform, _Isoform]]
#: Each reference gene with each predicted gene that overlaps its closest isoform.
_Links: TypeAlias = set[tuple[int, int]]


class ErrorKinds(Evaluator):
    """Counts wrong genes by kind: missed, spurious, split, fused, or wrong in some part."""

    name: ClassVar[str] = "error-kinds"

    micro_exon: int = Field(default=30, ge=0, description="The most coding bases in a micro-exon.")

    def evaluate(self, results: Results) -> Evaluation | None:
        if results.reference is None or results.predicted is None:
            return None
        known, predicted = map(_unmatched, (results.reference, results.predicted), results.exact)
        closest, links = _matched(known, predicted)
        fusions = _fusions(known, links)
        errors = list(self._errors(known, predicted, closest, links, set().union(*fusions)))
        counts = Counter(kind for kinds in errors for kind in kinds)
        counts["fused"] = len(fusions)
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

    def _errors(
        self,
        known: list[_Isoform],
        predicted: list[_Isoform],
        closest: _Closest,
        links: _Links,
        fused: set[int],
    ) -> Iterator[set[str]]:
        """The kinds of each reference gene that was not found, and of each spurious gene."""
        pieces = Counter(gene for gene, _ in links)
        covered = {gene for _, gene in links}

        yield from ({"missed"} for _ in {each.gene for each in known} - pieces.keys())
        yield from ({"spurious"} for _ in {each.gene for each in predicted} - covered)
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
            for i, (start, end) in enumerate(known)
            for j, (left, right) in enumerate(predicted)
            if left < end and start < right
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


def _matched(known: list[_Isoform], predicted: list[_Isoform]) -> tuple[_Closest, _Links]:
    shared = _shared_bases(known, predicted)
    lengths = [[_length(each.cds) for each in side] for side in (known, predicted)]
    by_distance = sorted(
        (lengths[0][k] + lengths[1][p] - 2 * bases, known[k], predicted[p])
        for (k, p), bases in shared.items()
    )
    # A reference gene is judged by the one isoform that is closest to a prediction.
    closest: _Closest = {}
    for _, isoform, prediction in by_distance:
        closest.setdefault(isoform.gene, (isoform, prediction))
    links = {(k.gene, p.gene) for _, k, p in by_distance if k is closest[k.gene][0]}
    return closest, links


def _fusions(known: list[_Isoform], links: _Links) -> list[set[int]]:
    """The reference genes of each prediction that joins some which share no coding base."""
    by_prediction = defaultdict(set)
    for gene, prediction in links:
        by_prediction[prediction].add(gene)
    groups = [genes for genes in by_prediction.values() if len(genes) > 1]
    involved = set().union(*groups)
    isoforms = [each for each in known if each.gene in involved]
    sharing = {(isoforms[a].gene, isoforms[b].gene) for a, b in _shared_bases(isoforms, isoforms)}
    return [genes for genes in groups if not sharing.issuperset(combinations(genes, 2))]


def _unmatched(genes: Sequence[Gene], exact: list[bool]) -> list[_Isoform]:
    """The isoforms of those genes that have none in common with the other side."""
    found, verdicts = [], iter(exact)
    for number, gene in enumerate(genes):
        if sum(islice(verdicts, len(gene.transcripts))):
            continue
        for cds in {each.cds for each in gene.transcripts}:
            if gene.strand == "-":
                cds = tuple([(-end, -start) for start, end in reversed(cds)])
            found.append(_Isoform(number, cds, (gene.seqid, gene.strand)))
    return found


def _shared_bases(known: list[_Isoform], predicted: list[_Isoform]) -> dict[tuple[int, int], int]:
    """The coding bases common to each pair that has any, by the pair's indexes."""
    axis = Axis()
    axis.offsets([None])  # The first stretch is left free, as positions may be negative.
    (ours, our_isoform), (theirs, their_isoform) = (
        axis.lay([each.strand for each in side], [each.cds for each in side])
        for side in (known, predicted)
    )
    k, p, bases = ours.join(theirs)
    pairs = zip(our_isoform[k].tolist(), their_isoform[p].tolist(), strict=True)
    shared: dict[tuple[int, int], int] = {}
    for pair, count in zip(pairs, bases.tolist(), strict=True):
        shared[pair] = shared.get(pair, 0) + count
    return shared


def _length(cds: _Cds) -> int:
    return sum(end - start for start, end in cds)
