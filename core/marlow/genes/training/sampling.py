"""A random sample of a genome, as sequences of their own, with the evidence that lies on them."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.searched import Searched
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.feature import Feature
from marlow.genes.lattice.request import Request
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.laps import SHORT
from marlow.genes.training.training_set import TrainingSet
from marlow.parallel import bundled, usable_cpus

#: A small genome gets shorter windows, so that there are so many and some can be held out.
_WINDOW, _FEWEST_WINDOWS = 400_000, 9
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
        self._genome = genome = Searched.of(genome)
        self._origins: dict[str, Request] = {}
        self._curated: dict[str, list[Gene]] = {}
        for gene in sorted(curated, key=lambda gene: gene.span):
            self._curated.setdefault(gene.seqid, []).append(gene)
        size = min(max(genome.bases // _FEWEST_WINDOWS, SHORT), _WINDOW)
        windows = []
        for seqid in sorted(genome, key=lambda seqid: (-genome.length(seqid), seqid)):
            length = genome.length(seqid)
            count = max(length // size, 1)
            windows += [
                (seqid, length * i // count, length * (i + 1) // count) for i in range(count)
            ]
        windows = [windows[i] for i in rng.permutation(len(windows))]
        windows.sort(key=lambda window: window[2] - window[1] < SHORT)
        windows.sort(key=lambda window: -min(len(self._curated_in(*window)), _WELL_CURATED))
        for seqid, start, end in windows:
            if bases <= 0:
                break
            letters = genome.stretch(seqid, start, end)
            if known := len(letters) - letters.count(b"N"):
                name = f"{seqid} {start}" if start else seqid  # No ID holds a space.
                self.sequences[name], self._origins[name] = letters, Request(seqid, start, end)
                bases -= known
        #: The names of the sequences that are held out together.
        self.batches = list(bundled(self.sequences, lambda n: len(self.sequences[n]), size // 2))

    def cut_after(self, genes: int, model: Model, threads: int | None) -> list[Gene]:
        """Keep the first batches, until the model has found this many genes; and give those."""
        found: list[Gene] = []
        count, at_once = 0, 2 * (threads or usable_cpus())
        for count, batch in enumerate(self.batches, 1):
            if (count - 1) % at_once == 0:
                names = list(chain(*self.batches[count - 1 :][:at_once]))
                ahead = self.predicted(names, model, GenomeEvidence(), threads)
            found += [gene for gene in ahead if gene.seqid in batch]
            if len(found) >= genes:
                break
        del self.batches[count:]
        self.sequences = {name: self.sequences[name] for each in self.batches for name in each}
        self._origins = {name: self._origins[name] for name in self.sequences}
        return found

    def predicted(
        self, names: Sequence[str], model: Model, evidence: GenomeEvidence, threads: int | None
    ) -> list[Gene]:
        """The genes of some sequences. Of the vetted evidence, alignments are left out."""
        decoder = Decoder(self._genome, model, replace(evidence, projection=None), threads)
        requests = [self._origins[name] for name in names]
        return [
            moved(gene, name, -request.start)
            for name, request, genes in zip(names, requests, decoder.genes(requests), strict=True)
            for gene in genes
        ]

    def curated(self) -> list[Gene]:
        """The curated genes within its sequences, as they lie there."""
        return [
            moved(gene, name, -origin.start)
            for name, origin in self._origins.items()
            for gene in self._curated_in(*origin[:3])
        ]

    def _curated_in(self, seqid: str, start: int, end: int) -> list[Gene]:
        genes = self._curated.get(seqid, [])
        first, last = (bisect_left(genes, x, key=lambda gene: gene.span[0]) for x in (start, end))
        return [gene for gene in genes[first:last] if gene.span[1] <= end]

    def placed(self, gene: Gene) -> Gene:
        """A gene of the sample, in the genome."""
        return moved(gene, *self._origins[gene.seqid][:2])

    def informed(
        self, data: TrainingSet, evidence: GenomeEvidence, features: Sequence[Feature]
    ) -> TrainingSet:
        """As `TrainingSet.informed`, for pieces of the sample and the whole genome's evidence."""
        placed = [
            (piece._replace(seqid=seqid, start=start + piece.start), genes)
            for piece, genes in data.pieces
            for seqid, start in [self._origins[piece.seqid][:2]]
        ]
        informed = replace(data, pieces=placed).informed(evidence, features)
        pieces = [
            (piece._replace(evidence=there.evidence), genes)
            for (piece, genes), (there, _) in zip(data.pieces, informed.pieces, strict=True)
        ]
        return replace(informed, pieces=pieces)


def moved(gene: Gene, seqid: str, offset: int) -> Gene:
    """The CDS of a gene on a stretch of a sequence, on that sequence."""
    isoforms = (
        replace(each, cds=tuple((offset + a, offset + b) for a, b in each.cds), untranslated=())
        for each in gene.transcripts
    )
    return replace(gene, seqid=seqid, transcripts=tuple(isoforms))
