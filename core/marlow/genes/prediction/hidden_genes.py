"""A second pass, for the genes that one parse cannot hold: in introns, and opposite other genes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.data.annotation import Gene, Interval, joined
from marlow.evidence.marks import TRANSCRIPT_INTRONS, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.strand import Piece
from marlow.genes.model.trained import Model
from marlow.genes.prediction.junctions import counts_of, spliceable
from marlow.genes.prediction.windows import LARGEST_CHUNK, SMALLEST_CHUNK, Parser, Task
from marlow.parallel import ordered_map

#: Shorter introns are not searched. `MARGIN` keeps a gene off its host's splice sites.
SHORTEST_HOST, MARGIN = 500, 20
#: A junction opposite a gene is followed up if it has this many alignments, this far each way.
FEWEST_ALIGNMENTS, AROUND = 3, 3000
#: The least probability of a gene in an intron, and of one opposite another.
LIKELY_NESTED, LIKELY_OPPOSITE = 0.5, 0.7


def spliceable_junctions(
    genome: Mapping[str, bytes], seqids: Iterable[str], model: Model, evidence: GenomeEvidence
) -> dict[str, Marks]:
    """By sequence, the transcripts' junctions that can be introns of a gene."""
    return {
        seqid: marks[spliceable(marks, genome[seqid], model.config.grammar)]
        for seqid in seqids
        if (marks := evidence.marks.get(seqid, {}).get(TRANSCRIPT_INTRONS))
    }


def hidden_genes(
    genome: Mapping[str, bytes],
    genes: Mapping[str, Sequence[Gene]],
    model: Model,
    evidence: GenomeEvidence,
    threads: int | None,
) -> dict[str, list[Gene]]:
    """By sequence, the genes to add to `genes`. The evidence must have been vetted."""
    junctions = spliceable_junctions(genome, genes, model, evidence)
    found: dict[str, list[Gene]] = {seqid: [] for seqid in genes}
    for strand in None, "+", "-":
        places = [
            (seqid, start, end)
            for seqid, marks in junctions.items()
            for start, end in (
                _opposite([*genes[seqid], *found[seqid]], marks, strand, len(genome[seqid]))
                if strand
                else _long_introns(genes[seqid])
            )
            if end - start <= LARGEST_CHUNK
        ]
        if not places:
            continue
        parse, jobs = Parser(model, evidence.vetting, strand), _batches(places, genome, evidence)
        with threadpool_limits(1):
            for parsed in ordered_map(parse, jobs, threads, fork=True):
                for gene in (gene for some in parsed for gene in some):
                    if _is_believed(gene, junctions[gene.seqid], opposite=bool(strand)):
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


def _batches(
    places: Sequence[tuple[str, int, int]], genome: Mapping[str, bytes], evidence: GenomeEvidence
) -> Iterator[list[Task]]:
    batch: list[Task] = []
    bases = 0
    for seqid, start, end in places:
        local = evidence.local(seqid, start, end)
        if junctions := local.marks.get(TRANSCRIPT_INTRONS):
            # The host's junction would count against every exon here.
            inner = junctions[(junctions.start >= 0) & (junctions.end <= end - start)]
            local = replace(local, marks={**local.marks, TRANSCRIPT_INTRONS: inner})
        piece = Piece(seqid, start, genome[seqid][start:end], local)
        batch.append((piece, evidence.kinds_on(seqid)))
        if (bases := bases + end - start) >= SMALLEST_CHUNK:
            yield batch
            batch, bases = [], 0
    if batch:
        yield batch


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
