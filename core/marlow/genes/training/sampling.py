"""A random sample of a genome, as sequences of their own, with the evidence that lies on them."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from marlow.data.annotation import Gene
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.feature import Feature
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoding import decode
from marlow.genes.prediction.weighing import weighed
from marlow.genes.prediction.windows import moved
from marlow.genes.training.training_set import TrainingSet
from marlow.parallel import bundled, ordered_map

Kept = dict[Hashable, Any]

#: A small genome gets shorter windows, so that there are so many and some can be held out.
_WINDOW, _FEWEST_WINDOWS = 400_000, 9
#: Shorter sequences hold few whole genes, so they are taken last.
_SHORT = 10_000
#: More curated genes do not raise a window further, or dense regions would be favoured.
_WELL_CURATED = 30


class Sample:
    """About `bases` known bases, in windows: first those with curated genes, then at random."""

    def __init__(
        self,
        genome: Mapping[str, bytes],
        bases: int,
        rng: np.random.Generator,
        curated: Sequence[Gene] = (),
    ) -> None:
        self.sequences: dict[str, bytes] = {}
        #: The sequence and the offset that each was taken from.
        self._origins: dict[str, tuple[str, int]] = {}
        self._curated: dict[str, list[Gene]] = {}
        for gene in sorted(curated, key=lambda gene: gene.span):
            self._curated.setdefault(gene.seqid, []).append(gene)
        size = min(max(sum(map(len, genome.values())) // _FEWEST_WINDOWS, _SHORT), _WINDOW)
        windows = []
        for seqid in sorted(genome, key=lambda seqid: (-len(genome[seqid]), seqid)):
            length = len(genome[seqid])
            count = max(length // size, 1)
            windows += [
                (seqid, length * i // count, length * (i + 1) // count) for i in range(count)
            ]
        windows = [windows[i] for i in rng.permutation(len(windows))]
        windows.sort(key=lambda window: window[2] - window[1] < _SHORT)
        windows.sort(key=lambda window: -min(len(self._curated_in(*window)), _WELL_CURATED))
        for seqid, start, end in windows:
            if bases <= 0:
                break
            letters = genome[seqid][start:end]
            if known := len(letters) - letters.count(b"N"):
                name = f"{seqid} {start}" if start else seqid  # No ID holds a space.
                self.sequences[name], self._origins[name] = letters, (seqid, start)
                bases -= known
        #: The names of the sequences that are decoded together.
        self.batches = list(bundled(self.sequences, lambda n: len(self.sequences[n]), size // 2))
        #: By batch, the network's scores: they are most of the work, and the same in every round.
        self._kept: dict[str, Kept] = {}

    def cut_after(self, genes: int, model: Model, threads: int | None) -> list[Gene]:
        """Keep the first batches, until the model has found this many genes; and give those."""
        found: list[Gene] = []
        count = 0
        for some in self.predicted(self.batches, model, GenomeEvidence(), threads):
            found, count = found + some, count + 1
            if len(found) >= genes:
                break
        del self.batches[count:]
        self.sequences = {name: self.sequences[name] for each in self.batches for name in each}
        self._origins = {name: self._origins[name] for name in self.sequences}
        return found

    def predicted(
        self,
        batches: Sequence[list[str]],
        model: Model,
        evidence: GenomeEvidence,
        threads: int | None,
    ) -> Iterator[list[Gene]]:
        """Each batch's genes. Of the evidence, which must be vetted, alignments are left out."""
        evidence = replace(evidence, projection=None)
        decoder = partial(_decoded, weighed(model, evidence.kinds, evidence.vetting))

        def piece(name: str) -> Piece:
            (seqid, start), letters = self._origins[name], self.sequences[name]
            return Piece(name, 0, letters, evidence.local(seqid, start, start + len(letters)))

        jobs = ((list(map(piece, each)), self._kept.get(each[0])) for each in batches)
        results = ordered_map(decoder, jobs, threads, fork=True)
        for batch, (genes, kept) in zip(batches, results, strict=True):
            self._kept[batch[0]] = kept
            yield genes

    def curated(self) -> list[Gene]:
        """The curated genes within its sequences, as they lie there."""
        return [
            moved(gene, name, -start)
            for name, (seqid, start) in self._origins.items()
            for gene in self._curated_in(seqid, start, start + len(self.sequences[name]))
        ]

    def _curated_in(self, seqid: str, start: int, end: int) -> list[Gene]:
        genes = self._curated.get(seqid, [])
        first, last = (bisect_left(genes, x, key=lambda gene: gene.span[0]) for x in (start, end))
        return [gene for gene in genes[first:last] if gene.span[1] <= end]

    def placed(self, gene: Gene) -> Gene:
        """A gene of the sample, in the genome."""
        return moved(gene, *self._origins[gene.seqid])

    def informed(
        self, data: TrainingSet, evidence: GenomeEvidence, features: Sequence[Feature]
    ) -> TrainingSet:
        """As `TrainingSet.informed`, for pieces of the sample and the whole genome's evidence."""
        placed = [
            (piece._replace(seqid=seqid, start=start + piece.start), genes)
            for piece, genes in data.pieces
            for seqid, start in [self._origins[piece.seqid]]
        ]
        informed = replace(data, pieces=placed).informed(evidence, features)
        pieces = [
            (piece._replace(evidence=there.evidence), genes)
            for (piece, genes), (there, _) in zip(data.pieces, informed.pieces, strict=True)
        ]
        return replace(informed, pieces=pieces)


def _decoded(model: Model, job: tuple[list[Piece], Kept | None]) -> tuple[list[Gene], Kept]:
    chunk = Chunk(job[0], model.config.grammar, job[1])
    return [gene for genes in decode(model, chunk) for gene in genes], chunk.kept
