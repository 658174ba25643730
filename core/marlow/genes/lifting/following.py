"""Following a close genome: its genes are carried over, and only novel sequence is searched."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from marlow.data.annotation import Gene
from marlow.data.searched import Searched, Stretches
from marlow.data.stretches import Footprint
from marlow.genes.lattice.request import Request
from marlow.genes.lifting.carrying import Outcome
from marlow.genes.lifting.placing import Placement
from marlow.genes.lifting.source import LIFTED_FROM
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.predicting import named


def novel_genes(
    genome: Searched, novel: Stretches, model: Model, threads: int | None, key: str = ""
) -> list[Gene]:
    """Those that code from a novel stretch, and are not cut by the end of its flank."""
    places = Footprint.of(novel)
    requests = [Request(*each) for each in genome.around(novel)]
    parses, found = (
        Decoder(genome, model, None, threads, key=key).genes(requests),
        defaultdict(list),
    )
    for (seqid, start, end, *_), genes in zip(requests, parses, strict=True):
        for gene in genes:
            main = gene.main
            left, right = (main.partial5, main.partial3)[:: 1 if gene.strand == "+" else -1]
            is_cut = (left and start > 0) or (right and end < genome.length(seqid))
            if not is_cut and any(places.touch(seqid, exon) for exon in main.cds):
                found[seqid].append(gene)
    return [gene for some in found.values() for gene in named(some, 0)]


def without_old_copies(placements: Iterable[Placement], novel: Stretches) -> list[Placement]:
    """A copy that is not in a novel stretch is in the source too, where it is no gene."""
    places = Footprint.of(novel)
    return [
        each
        for each in placements
        if not (each.found and each.copy)
        or places.touch(each.found.place.seqid, each.found.place.span)
    ]


def with_probabilities(outcome: Outcome) -> Outcome:
    """An isoform that needed no mending is as probable as the same model found it in the source."""
    gene, source = outcome.gene, outcome.placement.source
    if not gene or outcome.fate not in ("same", "changed"):
        return outcome
    step = 1 if gene.strand == source.strand else -1
    theirs = {each.id: each for each in source.transcripts}
    # They are of the pieces of a CDS, which a pseudogene loses where it does not hold.
    isoforms = (
        replace(new, probability=old.probability, exon_probabilities=old.exon_probabilities[::step])
        if len(new.cds) == len(old.cds)
        else new
        for new in gene.transcripts
        for old in [theirs[new.attributes[LIFTED_FROM][0]]]
    )
    return replace(outcome, gene=replace(gene, transcripts=tuple(isoforms)))
