"""A random sample of a genome, as sequences of their own, with the evidence that lies on them."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import Record
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.feature import Feature
from marlow.genes.model.trained import Model
from marlow.genes.prediction.windows import find_genes, moved
from marlow.genes.training.training_set import TrainingSet

_WINDOW = 400_000
#: A genome of this size is taken as it is.
_SMALL = 3_000_000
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
        whole = sum(map(len, genome.values())) <= _SMALL
        windows = []
        for seqid in sorted(genome, key=lambda seqid: (-len(genome[seqid]), seqid)):
            length = len(genome[seqid])
            count = 1 if whole else max(length // _WINDOW, 1)
            windows += [
                (seqid, length * i // count, length * (i + 1) // count) for i in range(count)
            ]
        if not whole:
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

    def cut_after(self, genes: int, model: Model, threads: int | None) -> list[Gene]:
        """Keep the first windows, until the model has found this many genes; and give those."""
        records = map(Record._make, self.sequences.items())
        found: list[Gene] = []
        kept: dict[str, bytes] = {}
        for (name, letters), some in find_genes(records, model, threads=threads):
            if len(found) >= genes and name not in kept:
                break
            found += some
            kept[name] = letters
        self.sequences = kept
        self._origins = {name: self._origins[name] for name in kept}
        return found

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

    def marks(self, evidence: GenomeEvidence) -> GenomeEvidence:
        """The evidence on the sample's sequences, without alignments."""
        evidence = replace(evidence, projection=None)
        marks = {
            name: evidence.local(seqid, start, start + len(self.sequences[name])).marks
            for name, (seqid, start) in self._origins.items()
            if seqid in evidence.marks
        }
        return replace(evidence, marks=marks)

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
