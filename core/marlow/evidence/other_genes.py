"""Other tools' annotations: their marks, and how much each is worth beside Marlow's own model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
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
        for left, right in pairwise(transcript.cds):
            yield GENE_INTRONS, (left[1], right[0]), 0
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
) -> tuple[list[tuple[Source, Verdict]], float]:
    """The sources, with their shares of the vote as values, and the strength of the whole vote.

    A file's error rate is the share of the `sure` genes' exons that it disputes. It has read the
    same DNA as the model, whose rate is `doubt`, so the strength is what the best is worth beyond
    the model, in units of the model's worth.
    """
    measured = [_measured(source, sure) for source in sources]
    votes = np.array([each.verdict.trust / each.disputed for each in measured])
    judged = [
        (
            _voting(source, vote / max(votes.sum(), 1), each.reach >= COMPLETE),
            each.verdict._replace(trust=float(vote / max(votes.max(), 1))),
        )
        for source, vote, each in zip(sources, votes, measured, strict=True)
    ]
    best, own = worth(min(each.disputed for each in measured)), worth(doubt)
    return judged, float(np.clip(best / own - 1, 0, STRONGEST)) if own > 0 else STRONGEST


class _Measured(NamedTuple):
    verdict: Verdict
    #: Of the exons of the genes that it reaches, those that it lacks.
    disputed: float
    #: Of the genes on the sequences that it names, those that it has any gene at.
    reach: float


def _measured(source: Source, sure: Sequence[Gene]) -> _Measured:
    known = {
        channel: {
            (seqid, *each)
            for seqid, channels in source.marks.items()
            if (marks := channels.get(channel))
            for each in zip(
                *(c.tolist() for c in (marks.strand, marks.start, marks.end)), strict=True
            )
        }
        for channel in (GENE_EXONS, GENE_INTRONS)
    }
    bases = all_bases = confirmed = introns = agreed = tried = reached = genes = 0
    for gene in (each for each in sure if each.seqid in source.marks):
        cds, sign = gene.main.cds, 1 if gene.strand == "+" else -1
        same = [exon for exon in cds if (gene.seqid, sign, *exon) in known[GENE_EXONS]]
        gaps = [(gene.seqid, sign, a[1], b[0]) for a, b in pairwise(cds)]
        bases += sum(end - start for start, end in same)
        all_bases += sum(end - start for start, end in cds)
        confirmed += len(known[GENE_INTRONS].intersection(gaps))
        introns += len(gaps)
        genes += 1
        if len(source.marks[gene.seqid][GENE_SCOPE].within(*gene.span)):
            reached, agreed, tried = reached + 1, agreed + len(same), tried + len(cds)
    disputed = (tried - agreed + _USUAL * _FEW_EXONS) / (tried + _FEW_EXONS)
    fits = worth(disputed) > 0
    remark = "" if fits else "it does not fit the genes; is it of another version of the assembly?"
    shares = bases / max(all_bases, 1), confirmed / max(introns, 1)
    verdict = Verdict(source.name, *shares, agreed / tried if tried else np.nan, fits, remark)
    return _Measured(verdict, disputed, reached / max(genes, 1))


def _voting(source: Source, share: float, complete: bool) -> Source:
    marks: dict[str, Mapping[str, Marks]] = {}
    for seqid, channels in source.marks.items():
        own = {name: _one_vote(each, share) for name, each in channels.items()}
        if complete:
            own[GENE_SCOPE] = Marks.of([0], [channels[GENE_SCOPE].end.max()], 0, share)
        marks[seqid] = own
    return replace(source, marks=marks)


def _one_vote(marks: Marks, share: float) -> Marks:
    """A mark counts once, however many isoforms have it."""
    columns = np.unique([marks.start, marks.end, marks.strand, marks.phase], axis=1)
    return Marks.of(columns[0], columns[1], columns[2], share, columns[3])
