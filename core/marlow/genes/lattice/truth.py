"""The reference's parse of a training chunk."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene
from marlow.genes.lattice.feature import UNLABELLED, Example, Similarity
from marlow.genes.lattice.graph import EXON, REGIONS, Candidates, Lattice
from marlow.genes.lattice.scoring import Fitted, LatticeTerms
from marlow.genes.lattice.states import SEGMENT_BETWEEN, Label, Segment, Segments, Site
from marlow.genes.lattice.strand import Chunk
from marlow_kernels.genes import paths


class TrueSite(NamedTuple):
    kind: Site
    position: int
    phase: int


class Truth:
    """Takes, for each piece of a chunk, its genes. They have one isoform and do not overlap."""

    def __init__(self, chunk: Chunk, genes: Sequence[Sequence[Gene]]) -> None:
        self.chunk = chunk
        #: For each strand, each gene's sites from 5' to 3'.
        self.genes: tuple[list[list[TrueSite]], list[list[TrueSite]]] = ([], [])
        bounds = chunk.strands[0].pieces.tolist()
        for piece, (start, end), piece_genes in zip(chunk.pieces, bounds, genes, strict=True):
            for gene in piece_genes:
                edges = [x + start - piece.start for exon in gene.main.cds for x in exon]
                if gene.strand == "+":
                    self.genes[0].append(list(_sites(edges, start, end)))
                else:
                    mirrored = [len(chunk) - x for x in reversed(edges)]
                    self.genes[1].append(
                        list(_sites(mirrored, len(chunk) - end, len(chunk) - start))
                    )

    @cached_property
    def _table(self) -> NDArray[np.intp]:
        rows = [
            (strand * len(Site) + kind, position, phase)
            for strand, genes in enumerate(self.genes)
            for sites in genes
            for kind, position, phase in sites
        ]
        return np.array(rows, np.intp).reshape(-1, 3)

    def slots(self, candidates: Candidates) -> NDArray[np.bool_]:
        """Which sites and phases are true; the candidates must include them all."""
        role, position, phase = self._table.T
        true = np.zeros_like(candidates.phases)
        true[candidates.keys.searchsorted(role * len(self.chunk) + position), phase] = True
        return true

    def parts(self, lattice: Lattice) -> NDArray[np.float64]:
        """1 on the nodes and edges of the true path, and 0 elsewhere."""
        reward = lattice.to_parts(np.where(self.slots(lattice.candidates), 1.0, -1.0))
        _, nodes, edges = paths.best_path(lattice.first_edge, lattice.source, reward)
        on_path = np.zeros(lattice.parts)
        on_path[nodes] = on_path[lattice.nodes + edges] = 1
        return on_path

    def examples(self, candidates: Candidates) -> list[Example]:
        """The two strands, as features learn from them."""
        groups = list(candidates.groups())
        true = list(candidates.keep(self.slots(candidates)).groups())
        return [
            Example(
                self.chunk.strands[strand],
                self._labels(strand),
                {sites.kind: sites for on, _, sites in true if on == strand},
                self._segments(strand),
                {sites.kind: sites for on, _, sites in groups if on == strand},
            )
            for strand in range(2)
        ]

    def scores(self, similarity: Similarity, lattice: Lattice) -> NDArray[np.float64]:
        """What each part adds to the similarity between a parse and the truth."""
        learned = similarity.fit(self.examples(lattice.candidates), np.random.default_rng(0))
        terms = LatticeTerms([Fitted(similarity, learned)], lattice)
        self.chunk.forget()
        return terms.scores(dict.fromkeys(terms.names, 1.0))

    def _labels(self, strand: int) -> NDArray[np.uint8]:
        labels = np.full(len(self.chunk), UNLABELLED, np.uint8)
        for start, end in self.chunk.strands[strand].pieces:
            labels[start:end] = Label.INTERGENIC
        frames = np.tile(np.arange(3, dtype=np.uint8), len(labels) // 3 + 2)
        for sites in self.genes[1 - strand]:
            labels[::-1][sites[0].position : sites[-1].position] = UNLABELLED
        for sites in self.genes[strand]:
            for (kind, start, phase), (_, end, _) in pairwise(sites):
                exon = REGIONS[kind][1] == EXON
                labels[start:end] = frames[phase : phase + end - start] if exon else Label.INTRON
        return labels

    def _segments(self, strand: int) -> dict[Segment, Segments]:
        rows: dict[Segment, list[tuple[int, int, int]]] = {kind: [] for kind in Segment}
        for sites in self.genes[strand]:
            for first, last in pairwise(sites):
                kind = SEGMENT_BETWEEN[first.kind, last.kind]
                rows[kind].append((first.position, last.position, first.phase))
        return {
            kind: Segments(kind, *np.array(sorted(found), np.intp).reshape(-1, 3).T.copy())
            for kind, found in rows.items()
        }


def _sites(edges: Sequence[int], start: int, end: int) -> Iterator[TrueSite]:
    """The sites, between `start` and `end`, of a gene whose exons have these edges."""
    coding = 0
    for i, (left, right) in enumerate(pairwise(edges)):
        exon = i % 2 == 0
        if left < end and right > start:
            if left < start:
                kind = Site.EXON_IN if exon else Site.INTRON_IN
                yield TrueSite(kind, start, (coding + exon * (start - left)) % 3)
            else:
                kind = Site.START if i == 0 else Site.ACCEPTOR if exon else Site.DONOR
                yield TrueSite(kind, left, coding % 3)
            if right > end:
                kind = Site.EXON_OUT if exon else Site.INTRON_OUT
                yield TrueSite(kind, end, (coding + exon * (end - left)) % 3)
            elif right == edges[-1]:
                yield TrueSite(Site.STOP, right, 0)
        coding += exon * (right - left)
