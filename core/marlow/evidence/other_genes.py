"""Other tools' annotations: their marks, and how much each is worth beside Marlow's own model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Gene, Interval
from marlow.evidence.marks import (
    GENE_EXONS,
    GENE_INTRONS,
    GENE_SCOPE,
    GENE_STARTS,
    GENE_STOPS,
    Marks,
)
from marlow.evidence.parts import Parts
from marlow.evidence.pooling import Source
from marlow.evidence.verdicts import Verdict, worth

#: A file that has a gene at this share of the confident ones also says where there is none.
COMPLETE = 0.8
#: At so many times their typical weights, the files decide alone.
STRONGEST = 4.0
#: A file is taken to have been tried on this many more exons, and to dispute the usual share.
_FEW_EXONS, _USUAL = 10, 0.2


def gene_parts(gene: Gene) -> Iterator[tuple[str, Interval, int]]:
    """The channel, span and GFF phase of each mark of a coding gene."""
    forward = gene.strand == "+"
    yield GENE_SCOPE, gene.span, 0
    for transcript in (each for each in gene.transcripts if each.cds):
        phase = transcript.phase
        for start, end in transcript.cds if forward else transcript.cds[::-1]:
            yield GENE_EXONS, (start, end), phase
            phase = (phase - (end - start)) % 3
        for intron in transcript.introns:
            yield GENE_INTRONS, intron, 0
        whole = transcript.cds[0][0], transcript.cds[-1][1]
        if not transcript.partial5:
            yield GENE_STARTS, whole, 0
        if not transcript.partial3:
            yield GENE_STOPS, whole, 0


def doubt_in(genes: Sequence[Gene], sure: Sequence[Gene]) -> float:
    """A model's error rate: the share of exons that it doubts, or that it lacks of `sure` genes."""
    chances = [each for gene in genes for each in gene.main.exon_probabilities]
    own, known = (
        {(gene.seqid, gene.strand, exon) for gene in some for exon in gene.main.cds}
        for some in (genes, sure)
    )
    return max(1 - sum(chances) / max(len(chances), 1), len(known - own) / max(len(known), 1))


def least_disputed(sources: Sequence[Source], sure: Sequence[Gene]) -> float:
    return min(_measured(source, sure).disputed for source in sources)


def judged_genes(
    sources: Sequence[Source], sure: Sequence[Gene], doubt: float
) -> tuple[list[Verdict], float]:
    """The verdict on each source, and the strength of the whole vote.

    A file's error rate is the share of the `sure` genes' exons that it disputes. It has read the
    same DNA as the model, whose rate is `doubt`, so the strength is what the best is worth beyond
    the model, in units of the model's worth.
    """
    measured = [_measured(source, sure) for source in sources]
    votes = np.array([each.verdict.trust / each.disputed for each in measured])
    judged = [
        each.verdict._replace(
            trust=float(vote / max(votes.max(), 1)), vote=float(vote / max(votes.sum(), 1))
        )
        for vote, each in zip(votes, measured, strict=True)
    ]
    best, own = worth(min(each.disputed for each in measured)), worth(doubt)
    return judged, float(np.clip(best / own - 1, 0, STRONGEST)) if own > 0 else STRONGEST


class _Measured(NamedTuple):
    verdict: Verdict
    #: Of the exons of the genes that it reaches, those that it lacks.
    disputed: float


def _measured(source: Source, sure: Sequence[Gene]) -> _Measured:
    marks = source.marks
    genes = [gene for gene in sure if gene.seqid in marks]
    reached = [gene for gene in genes if len(marks[gene.seqid][GENE_SCOPE].within(*gene.span))]
    tried = Parts(reached, "cds")
    agreed = tried.confirmed(marks, GENE_EXONS)
    disputed = ((1 - agreed) * tried.count + _USUAL * _FEW_EXONS) / (tried.count + _FEW_EXONS)
    fits = worth(disputed) > 0
    remark = "" if fits else "it does not fit the genes; is it of another version of the assembly?"
    covered = Parts(genes, "cds").covered(marks, GENE_EXONS)
    confirmed = Parts(genes, "introns").confirmed(marks, GENE_INTRONS)
    verdict = Verdict(source.name, covered, confirmed, agreed if reached else np.nan, fits, remark)
    is_complete = len(reached) / max(len(genes), 1) >= COMPLETE
    return _Measured(verdict._replace(is_complete=is_complete), disputed)


def voting(source: Source, verdict: Verdict) -> Source:
    """With its share of the vote as the value of each mark."""
    marks: dict[str, Mapping[str, Marks]] = {}
    for seqid, channels in source.marks.items():
        own = {
            name: replace(each, value=np.full_like(each.value, verdict.vote))
            for name, each in channels.items()
        }
        if verdict.is_complete:
            own[GENE_SCOPE] = Marks.of([0], [channels[GENE_SCOPE].end.max()], 0, verdict.vote)
        marks[seqid] = own
    return replace(source, marks=marks)
