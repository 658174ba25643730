"""Measuring evidence against the genes that a model finds without it, in a sample of the genome."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.searched import Searched
from marlow.evidence.marks import Marks
from marlow.evidence.other_genes import doubt_in, least_disputed
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.vetting import vet
from marlow.genes.lattice.request import Request
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.weighing import check_evidence
from marlow.genes.prediction.windows import LARGEST_CHUNK, SMALLEST_CHUNK

#: Evidence is measured on this many tiles of the genome, against the genes whose every exon has
#: this probability.
VETTING_TILES, CONFIDENT = 10, 0.8


def vetted(
    evidence: GenomeEvidence, genome: Mapping[str, bytes], model: Model, threads: int | None = None
) -> GenomeEvidence:
    """The evidence that agrees with the confident genes that a model finds without it."""
    if not evidence.kinds or evidence.vetting:
        return evidence
    check_evidence(model, evidence)
    genome = Searched.of(genome)
    tile = min(max(8 * model.longest_gene, SMALLEST_CHUNK // 2), LARGEST_CHUNK)
    sample = touched_sample(genome, evidence, tile, VETTING_TILES)
    sure = confident(genes := Decoder(genome, model, None, threads).sampled(sample))
    others = [each for each in evidence.files if each.kind == "genes" and "genes" in evidence.kinds]
    if others:  # If other tools side with the general model, then it is this one that errs.
        general = load_model(DEFAULT_MODEL).with_genetic_code(model.genetic_code)
        theirs = confident(Decoder(genome, general, None, threads).sampled(sample))
        sure = min(sure, theirs, key=partial(least_disputed, others))
    return vet(evidence, sure, spread(genome, evidence, tile), doubt=doubt_in(genes, sure))


def confident(genes: Sequence[Gene]) -> list[Gene]:
    """The surer half at least, as a model from another species may be sure of nothing."""
    sure = [min(gene.main.exon_probabilities) for gene in genes]
    floor = min(CONFIDENT, float(np.median(sure))) if genes else 0
    return [gene for gene, probability in zip(genes, sure, strict=True) if probability >= floor]


def touched_sample(
    genome: Searched, evidence: GenomeEvidence, tile: int, tiles: int
) -> list[Request]:
    """About `tiles` tiles of those that each source touches; where it can, the same for all."""
    chosen: set[tuple[str, int]] = set()
    for touched in _touched(genome, evidence, tile):
        room = tile * tiles
        for seqid, start in sorted(
            touched, key=lambda each: (zlib.crc32(repr(each).encode()), each)
        ):
            if room > 0:
                chosen.add((seqid, start))
                room -= min(tile, genome.length(seqid) - start)
    return [
        Request(name, start, min(start + tile, genome.length(name)))
        for name, start in sorted(chosen)
    ]


def spread(genome: Searched, evidence: GenomeEvidence, tile: int) -> dict[str, float]:
    """By kind, the share that it touches of the sequences that it touches at all."""
    tiles: dict[str, set[tuple[str, int]]] = {}
    for source in evidence.files:
        tiles.setdefault(source.kind, set()).update(_tiles(genome, source.marks, tile))
    return {
        kind: sum(min(tile, genome.length(seqid) - start) for seqid, start in touched)
        / sum(genome.length(seqid) for seqid in {seqid for seqid, _ in touched})
        for kind, touched in tiles.items()
        if touched
    }


def _tiles(
    genome: Searched, marks: Mapping[str, Mapping[str, Marks]], tile: int
) -> set[tuple[str, int]]:
    return {
        (seqid, start)
        for seqid in filter(genome.__contains__, marks)
        for each in marks[seqid].values()
        for start in (np.unique(each.start.clip(0) // tile) * tile).tolist()
        if start < genome.length(seqid)
    }


def _touched(
    genome: Searched, evidence: GenomeEvidence, tile: int
) -> Iterator[set[tuple[str, int]]]:
    for marks in [source.marks for source in evidence.files] or [evidence.marks]:
        yield _tiles(genome, marks, tile)
    if projection := evidence.projection:
        yield {
            (seqid, start)
            for seqid in filter(projection.covers, genome)
            for start in range(0, genome.length(seqid), tile)
        }
