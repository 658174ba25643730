"""A second pass, for the genes that one parse cannot hold: in introns, and opposite other genes."""

from collections.abc import Mapping, Sequence

import numpy as np

from marlow.data.annotation import Gene, Interval, joined
from marlow.evidence.marks import Marks
from marlow.genes.lattice.request import Request
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.junctions import FEWEST_ALIGNMENTS, counts_of

#: Shorter introns are not searched. `MARGIN` keeps a gene off its host's splice sites.
SHORTEST_HOST, MARGIN = 500, 20
#: A junction opposite a gene is followed up this far each way.
AROUND = 3000
#: The least probability of a gene in an intron, and of one opposite another.
LIKELY_NESTED, LIKELY_OPPOSITE = 0.5, 0.7


def hidden_genes(
    decoder: Decoder, genes: Mapping[str, Sequence[Gene]], junctions: Mapping[str, Marks]
) -> dict[str, list[Gene]]:
    """`genes` and those that they hid, by each sequence that has spliceable `junctions`."""
    found = {seqid: list(genes[seqid]) for seqid in junctions}
    for strands in "+-", "+", "-":
        opposite = strands != "+-"
        requests = [
            Request(seqid, *span, strands)
            for seqid, marks in junctions.items()
            for span in (
                _opposite(found[seqid], marks, strands, decoder.genome.length(seqid))
                if opposite
                else _long_introns(found[seqid])
            )
        ]
        for gene in decoder.sampled(requests):
            if _is_believed(gene, junctions[gene.seqid], opposite=opposite):
                found[gene.seqid].append(gene)
    return found


def _long_introns(genes: Sequence[Gene]) -> list[Interval]:
    introns = (intron for gene in genes for intron in gene.main.introns)
    return [(a + MARGIN, b - MARGIN) for a, b in introns if b - a >= SHORTEST_HOST]


def _opposite(genes: Sequence[Gene], junctions: Marks, strand: str, length: int) -> list[Interval]:
    """Stretches that are free on this strand, around its junctions that face a gene."""
    own, facing = (
        np.array(joined(g.span for g in genes if (g.strand == strand) == same), int).reshape(-1, 2)
        for same in (True, False)
    )
    sense = junctions.strand == (1 if strand == "+" else -1)
    short = junctions.end - junctions.start <= AROUND
    seeds = junctions[sense & short & (junctions.value >= FEWEST_ALIGNMENTS)]
    gap = own[:, 1].searchsorted(seeds.start, "right")
    left, right = np.append(0, own[:, 1])[gap], np.append(own[:, 0], length)[gap]
    faces = facing[:, 0].searchsorted(seeds.end) > facing[:, 1].searchsorted(seeds.start, "right")
    spans = np.column_stack(
        [np.maximum(left, seeds.start - AROUND), np.minimum(right, seeds.end + AROUND)]
    )
    return joined(map(tuple, spans[faces & (seeds.end <= right)].tolist()))


def _is_believed(gene: Gene, junctions: Marks, *, opposite: bool) -> bool:
    """A gene's reverse strand often has an open frame, so there it needs supported introns too."""
    [transcript] = gene.transcripts
    if transcript.partial5 or transcript.partial3:
        return False
    if (transcript.probability or 0) < (LIKELY_OPPOSITE if opposite else LIKELY_NESTED):
        return False
    if not transcript.introns:
        return not opposite
    seen = counts_of(junctions.within(*gene.span).shifted(gene.span[0]))
    return all(intron in seen for intron in transcript.introns)
