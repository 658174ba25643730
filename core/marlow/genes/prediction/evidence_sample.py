"""The sample of a genome on which its evidence is measured."""

import zlib
from collections.abc import Iterator, Mapping

import numpy as np

from marlow.evidence.marks import Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.strand import Piece


def touched_sample(
    genome: Mapping[str, bytes], evidence: GenomeEvidence, tile: int, tiles: int
) -> list[Piece]:
    """About `tiles` tiles of those that each source touches; where it can, the same for all."""
    chosen: set[tuple[str, int]] = set()
    for touched in _touched(genome, evidence, tile):
        room = tile * tiles
        for seqid, start in sorted(
            touched, key=lambda each: (zlib.crc32(repr(each).encode()), each)
        ):
            if room > 0:
                chosen.add((seqid, start))
                room -= min(tile, len(genome[seqid]) - start)
    return [
        Piece(name, start, genome[name][start : start + tile]) for name, start in sorted(chosen)
    ]


def spread(genome: Mapping[str, bytes], evidence: GenomeEvidence, tile: int) -> dict[str, float]:
    """By kind, the share that it touches of the sequences that it touches at all."""
    tiles: dict[str, set[tuple[str, int]]] = {}
    for source in evidence.files:
        tiles.setdefault(source.kind, set()).update(_tiles(genome, source.marks, tile))
    return {
        kind: sum(min(tile, len(genome[seqid]) - start) for seqid, start in touched)
        / sum(len(genome[seqid]) for seqid in {seqid for seqid, _ in touched})
        for kind, touched in tiles.items()
        if touched
    }


def _tiles(
    genome: Mapping[str, bytes], marks: Mapping[str, Mapping[str, Marks]], tile: int
) -> set[tuple[str, int]]:
    return {
        (seqid, start)
        for seqid in marks.keys() & genome.keys()
        for each in marks[seqid].values()
        for start in (np.unique(each.start.clip(0) // tile) * tile).tolist()
        if start < len(genome[seqid])
    }


def _touched(
    genome: Mapping[str, bytes], evidence: GenomeEvidence, tile: int
) -> Iterator[set[tuple[str, int]]]:
    for marks in [source.marks for source in evidence.files] or [evidence.marks]:
        yield _tiles(genome, marks, tile)
    if projection := evidence.projection:
        yield {
            (seqid, start)
            for seqid in filter(projection.covers, genome)
            for start in range(0, len(genome[seqid]), tile)
        }
