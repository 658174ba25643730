"""Predicting around curated genes.

A prediction that overlaps one must go, but it may have fused that gene with a neighbour. So what it
leaves free is parsed again, with no site allowed in the genes on either side.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Gene, joined, length_of
from marlow.data.searched import Searched
from marlow.data.stretches import Footprint
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.curation.claims import Claims
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.decoding import SHORTEST_PROTEIN
from marlow.genes.prediction.evidence_sample import vetted
from marlow.genes.prediction.predicting import named, readable_by
from marlow.genes.prediction.whole_transcripts import completed, shown_marks

#: How far past a displaced prediction its successor may reach, for an end that it lacked.
REACH = 5000
_Stretch = tuple[str, int, int]


@checkpoints()
def filled_in(
    predicted: Sequence[Gene],
    curated: Sequence[Gene],
    genome: Mapping[str, bytes],
    model: Model,
    evidence: GenomeEvidence,
    threads: int | None,
    *,
    cds_only: bool = False,
) -> list[Gene]:
    """The predictions that suit the curated genes. New ones are numbered after all others."""
    claims = Claims(curated, genome)
    judged = [(gene, claims.cleared(gene)) for gene in predicted]
    staying = [cleared for _, cleared in judged if cleared]
    displaced = [gene for gene, cleared in judged if not cleared]
    exons = Footprint((g.seqid, exon) for g in displaced for exon in g.main.cds)
    solid = [gene for gene in curated if claims.pieces.touch(gene.seqid, gene.span)]
    taken = Footprint((gene.seqid, gene.span) for gene in (*solid, *staying))
    if not (free := list(_free_stretches(displaced, taken, exons, Searched.of(genome)))):
        return staying
    evidence = vetted(readable_by(model, evidence), genome, model, threads)
    decoder = Decoder(genome, model, evidence, threads)
    requests = [decoder.within(decoder.whole(seqid), start, end) for seqid, start, end in free]
    found = defaultdict(list)
    for gene in decoder.sampled(requests):
        if any(exons.touch(gene.seqid, exon) for exon in gene.main.cds):
            found[gene.seqid].append(gene)
    shown = {} if cds_only else shown_marks(evidence)
    neighbours, counts = defaultdict(list), defaultdict[str, int](int)
    for gene, cleared in judged:
        counts[gene.seqid] += 1
        if cleared:
            neighbours[gene.seqid].append(replace(gene, transcripts=gene.transcripts[:1]))
    for seqid, genes in found.items():
        if seqid in shown:
            every = sorted(genes + neighbours[seqid], key=lambda gene: gene.span)
            every = completed(every, genome[seqid], shown[seqid], model.config.grammar)
            genes = [gene for gene in every if not gene.id]
        staying += named(list(filter(None, map(claims.cleared, genes))), counts[seqid])
    return staying


def _free_stretches(
    displaced: Sequence[Gene], taken: Footprint, exons: Footprint, genome: Searched
) -> Iterator[_Stretch]:
    """Those that hold enough of the displaced genes' exons to make a protein."""
    around = defaultdict(list)
    for gene in displaced:
        start, end = gene.span
        around[gene.seqid].append(
            (max(start - REACH, 0), min(end + REACH, genome.length(gene.seqid)))
        )
    for seqid, spans in around.items():
        for start, end in (gap for span in joined(spans) for gap in taken.gaps(seqid, *span)):
            noncoding = length_of(exons.gaps(seqid, start, end))
            if end - start - noncoding >= 3 * SHORTEST_PROTEIN:
                yield seqid, start, end
