"""What speaks for each gene's being a pseudogene, and what against."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import exp, factorial, log, log1p
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Annotation, Gene, Interval
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.data.genetic_code import genetic_code
from marlow.evidence.marks import PROTEIN_CHAINS, TRANSCRIPT_INTRONS, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.gene_files import main_proteins
from marlow.genes.pseudogenes.likeness import (
    Likeness,
    likeness_to_parents,
    likeness_to_protein,
    shared_bases,
)
from marlow.genes.pseudogenes.parents import FEWEST_LOST, parents_of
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
    #: The log odds of the prediction.
    odds: float
    #: Logarithms of counts: the gene's introns, and those that transcripts have.
    introns: float
    spliced: float
    #: Of the aligned bases that no gene uses, in hundreds.
    unused: float
    identity: float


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
    """Each judged gene beside its parent among `genes`, and then beside its aligned protein."""
    proteins = main_proteins(genes, genome)
    judged = [gene for gene in judged if gene.id in proteins]
    found = parents_of(judged, [gene for gene in genes if gene.id in proteins], proteins, threads)
    pairs = [(gene, parent, proteins[parent.id]) for gene, parent in found]
    own = likeness_to_parents(pairs, genome, genetic_code(genes.genetic_code), threads)
    coding, nothing = _coding(genes), Marks.of()
    rate = evidence.vetting.indel_rate if evidence.vetting else 0
    for gene in judged:
        marks = evidence.marks.get(gene.seqid, {})
        chains = marks.get(PROTEIN_CHAINS)
        given = likeness_to_protein(gene, chains) if chains else None
        for likeness in filter(None, (own.get(gene.id), given)):
            junctions = marks.get(TRANSCRIPT_INTRONS, nothing)
            signs = _signs(gene, likeness, coding[gene.seqid, gene.strand], junctions)
            yield _suspect(gene, likeness, signs, genome[gene.seqid], rate)


def _coding(genes: Annotation) -> dict[tuple[str, str], Marks]:
    exons: dict[tuple[str, str], list[Interval]] = defaultdict(list)
    for gene in genes.coding():
        exons[gene.seqid, gene.strand] += gene.main.cds
    return {key: Marks.of(*np.transpose(some)) for key, some in exons.items()}


def _suspect(gene: Gene, likeness: Likeness, signs: Signs, letters: bytes, rate: float) -> Suspect:
    main, exons, gaps = gene.main, likeness.exons, likeness.gaps
    breaks = [gap for gap in gaps if gap <= LONGEST_BREAK]
    introns, bases = len(gaps) - len(breaks), _bases(exons)
    span = min(exons[0][0], gene.span[0]), max(exons[-1][1], gene.span[1])
    # An old retrocopy may have an insertion, which aligns as an intron.
    lost = likeness.parent_introns >= FEWEST_LOST + 3 * introns and likeness.identity >= _YOUNG
    tailed = max(introns, len(main.introns)) <= 1 and has_tail(letters, span, gene.strand)
    holds = {
        "frameshift": any(gap < LONGEST_BREAK for gap in breaks),
        "inner_stop": LONGEST_BREAK in breaks,
        **dict.fromkeys(main.breaks, True),
        "truncated": bases < _WHOLE * likeness.length and not (main.partial5 or main.partial3),
        "lost_introns": lost,
        "poly_a_tail": tailed,
    }
    count = max(len(breaks), len(main.exceptions) * bool(main.breaks))
    errors = rate * max(bases, main.coding_bases)
    by_error = 1 - sum(exp(-errors) * errors**n / factorial(n) for n in range(min(count, 20)))
    is_broken = bool(count) and (lost or tailed or by_error < _BY_ERROR)
    causes = [cause for cause, is_so in holds.items() if is_so]
    return Suspect(gene, likeness.parent, causes, is_broken, lost or tailed, signs)


def _bases(exons: Sequence[Interval]) -> int:
    return sum(end - start for start, end in exons)


def _signs(gene: Gene, likeness: Likeness, coding: Marks, junctions: Marks) -> Signs:
    main, exons = gene.main, likeness.exons
    probability = min(max(main.probability or 0, 0.002), 0.998)
    used = _spans(coding.overlapping(exons[0][0], exons[-1][1]))
    unused = max(_bases(exons) - shared_bases(exons, used), 0)
    spliced = {*main.introns}.intersection(_spans(junctions.overlapping(*gene.span)))
    return Signs(
        constant=1,
        odds=log(probability / (1 - probability)),
        introns=log1p(len(main.introns)),
        spliced=log1p(len(spliced)),
        unused=log1p(unused / 100),
        identity=likeness.identity,
    )


def _spans(marks: Marks) -> list[Interval]:
    return list(zip(marks.start.tolist(), marks.end.tolist(), strict=True))
