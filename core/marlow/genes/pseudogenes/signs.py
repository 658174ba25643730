"""What speaks for each gene's being a pseudogene, and what against."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import exp, factorial, log1p
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Annotation, Gene, Interval, shared_bases
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.data.genetic_code import genetic_code
from marlow.evidence.marks import PROTEIN_CHAINS, TRANSCRIPT_INTRONS, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.gene_files import main_proteins
from marlow.genes.pseudogenes.likeness import (
    Likeness,
    likeness_to_parents,
    likeness_to_protein,
)
from marlow.genes.pseudogenes.parents import FEWEST_LOST, parents_of, relatives_of
from marlow.genes.pseudogenes.tails import has_tail

#: A locus that has less than this share of its parent is truncated.
_WHOLE = 0.75
#: Below this identity, introns may have come and gone in any way, over ages.
_YOUNG = 0.7
#: Breaks are real if the assembly's errors would make as many in a smaller share of such genes.
_BY_ERROR = 0.001


class Signs(NamedTuple):
    """The terms of the score."""

    constant: float
    #: The probability of the prediction's least probable exon.
    weakest_exon: float
    #: The share of the parents that show a break.
    agreement: float
    #: Logarithms of counts: the introns that transcripts have; and, in hundreds, the aligned
    #: bases that no gene uses, and those of the whole parent.
    spliced: float
    unused: float
    length: float


class Suspect(NamedTuple):
    gene: Gene
    parent: str
    causes: list[str]
    #: Whether it has a frameshift or a stop that is no error of the assembly.
    is_broken: bool
    is_retrocopy: bool
    signs: Signs


def suspects_among(
    judged: Sequence[Gene],
    genes: Annotation,
    genome: Mapping[str, bytes],
    evidence: GenomeEvidence,
    threads: int | None,
) -> Iterator[Suspect]:
    """Each judged gene that has a parent, among `genes` or the aligned proteins."""
    proteins = main_proteins(genes, genome)
    judged = [gene for gene in judged if gene.id in proteins]
    others = [gene for gene in genes if gene.id in proteins]
    views: dict[str, list[Likeness]] = {gene.id: [] for gene in judged}

    def align(found: list[tuple[Gene, Gene]]) -> None:
        pairs = [(gene, parent, proteins[parent.id]) for gene, parent in found]
        code = genetic_code(genes.genetic_code)
        for name, likeness in likeness_to_parents(pairs, genome, code, threads):
            views[name].append(likeness)

    align(first := parents_of(judged, others, proteins, threads))
    for gene in judged:
        chains = evidence.marks.get(gene.seqid, {}).get(PROTEIN_CHAINS)
        if chains and (given := likeness_to_protein(gene, chains)):
            views[gene.id].append(given)
    # A distant or mispredicted parent can show a break where a closer one shows none.
    broken = [gene for gene in judged if any(_breaks(gene, each) for each in views[gene.id])]
    tried = {(gene.id, parent.id) for gene, parent in first}
    relatives = relatives_of(broken, others, proteins, threads)
    align([(gene, other) for gene, other in relatives if (gene.id, other.id) not in tried])

    coding, nothing = _coding(genes), Marks.of()
    rate = evidence.vetting.indel_rate if evidence.vetting else 0
    for gene in judged:
        if some := views[gene.id]:
            best = max(some, key=lambda each: (_lost_introns(each), each.identity * each.bases))
            agreement = sum(_breaks(gene, each) > 0 for each in some) / len(some)
            junctions = evidence.marks.get(gene.seqid, {}).get(TRANSCRIPT_INTRONS, nothing)
            signs = _signs(gene, best, agreement, coding[gene.seqid, gene.strand], junctions)
            yield _suspect(gene, best, signs, genome[gene.seqid], rate)


def _breaks(gene: Gene, likeness: Likeness) -> int:
    """The frameshifts and stops that the alignment crosses, or the prediction itself."""
    return max(len(likeness.breaks), len(gene.main.exceptions) * bool(gene.main.breaks))


def _lost_introns(likeness: Likeness) -> bool:
    # An old retrocopy may have an insertion, which aligns as an intron.
    lost = likeness.parent_introns >= FEWEST_LOST + 3 * likeness.introns
    return lost and likeness.identity >= _YOUNG


def _coding(genes: Annotation) -> dict[tuple[str, str], Marks]:
    exons: dict[tuple[str, str], list[Interval]] = defaultdict(list)
    for gene in genes.coding():
        exons[gene.seqid, gene.strand] += gene.main.cds
    return {key: Marks.of(*np.transpose(some)) for key, some in exons.items()}


def _suspect(gene: Gene, likeness: Likeness, signs: Signs, letters: bytes, rate: float) -> Suspect:
    main, exons, breaks, bases = gene.main, likeness.exons, likeness.breaks, likeness.bases
    span = min(exons[0][0], gene.span[0]), max(exons[-1][1], gene.span[1])
    lost, introns = _lost_introns(likeness), max(likeness.introns, len(main.introns))
    tailed = introns <= 1 and has_tail(letters, span, gene.strand)
    holds = {
        "frameshift": any(gap < LONGEST_BREAK for gap in breaks),
        "inner_stop": LONGEST_BREAK in breaks,
        **dict.fromkeys(main.breaks, True),
        "truncated": bases < _WHOLE * likeness.length and not (main.partial5 or main.partial3),
        "lost_introns": lost,
        "poly_a_tail": tailed,
    }
    count = _breaks(gene, likeness)
    errors = rate * max(bases, main.coding_bases)
    by_error = 1 - sum(exp(-errors) * errors**n / factorial(n) for n in range(min(count, 20)))
    is_broken = bool(count) and (lost or tailed or by_error < _BY_ERROR)
    causes = [cause for cause, is_so in holds.items() if is_so]
    return Suspect(gene, likeness.parent, causes, is_broken, lost or tailed, signs)


def _signs(
    gene: Gene, likeness: Likeness, agreement: float, coding: Marks, junctions: Marks
) -> Signs:
    main, exons = gene.main, likeness.exons
    used = _spans(coding.overlapping(exons[0][0], exons[-1][1]))
    unused = max(likeness.bases - shared_bases(exons, used), 0)
    spliced = {*main.introns}.intersection(_spans(junctions.overlapping(*gene.span)))
    return Signs(
        constant=1,
        weakest_exon=min(main.exon_probabilities, default=main.probability or 0),
        agreement=agreement,
        spliced=log1p(len(spliced)),
        unused=log1p(unused / 100),
        length=log1p(likeness.length / 100),
    )


def _spans(marks: Marks) -> list[Interval]:
    return list(zip(marks.start.tolist(), marks.end.tolist(), strict=True))
