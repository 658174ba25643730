"""The one way to ask for genes: requests in, and the genes of each out."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from marlow.checkpoints import current_checkpoints
from marlow.data.annotation import Gene
from marlow.data.searched import Searched
from marlow.evidence.kinds import Kind
from marlow.evidence.marks import SPLICED
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.formats.json_values import plain_values, restored
from marlow.genes.lattice.request import Request
from marlow.genes.lattice.strand import SPACER, Chunk, Piece
from marlow.genes.model.trained import Model
from marlow.genes.network.reading import Reading
from marlow.genes.network.scores import laid_along
from marlow.genes.prediction.decoding import decode
from marlow.genes.prediction.priors import with_breaks
from marlow.genes.prediction.scored import ScoredGenome
from marlow.genes.prediction.weighing import weighed
from marlow.genes.prediction.windows import SMALLEST_CHUNK, Windows
from marlow.parallel import bundled, ordered_map
from marlow.parallel.forks import keep_freed_memory
from marlow.plugin.defaults import default_plugins
from marlow.progress import progress, silently

#: Features see this much beyond the region of `Decoder.within`.
CONTEXT = 300


class _Job(NamedTuple):
    """A request with all that it needs, as workers have no genome."""

    request: Request
    piece: Piece
    #: The kinds of evidence that touch its sequence.
    kinds: frozenset[Kind]
    reading: Reading | None


class Decoder:
    """A model on a genome. Any evidence must have been vetted.

    The current checkpoints hold the network's readings. With a `key` that covers the genome, the
    model and the evidence, they hold each chunk's genes too, so a run that was killed goes on.
    """

    def __init__(
        self,
        genome: Mapping[str, bytes],
        model: Model,
        evidence: GenomeEvidence | None = None,
        threads: int | None = None,
        *,
        key: str = "",
    ) -> None:
        self.genome, self.model = Searched.of(genome), model
        self.evidence, self._threads = evidence or GenomeEvidence(), threads
        self._kept, self._key, self._scored = current_checkpoints(), key, None
        if network := model.network:
            self._scored = ScoredGenome(self.genome, network, model.config.grammar, self._kept)

    def genes(self, requests: Sequence[Request], chunk: int | None = None) -> list[list[Gene]]:
        """Each request's genes, from left to right and as yet unnamed."""
        by_window = self.model.reads_by_window
        cuts = [Windows(x, self.model.longest_gene, chunk, by_window) for x in requests]
        found = self._decoded([window for cut in cuts for window in cut.windows])
        parses = [list(islice(found, len(cut.windows))) for cut in cuts]
        if by_window:
            parses = [
                cut.united(own, lambda both: next(self._decoded([both])))
                for cut, own in zip(cuts, parses, strict=True)
            ]
        gaps = [cut.take(own) for cut, own in zip(cuts, parses, strict=True)]
        bridges = [
            self.within(cut.request, *gap)
            for cut, some in zip(cuts, gaps, strict=True)
            for gap in some
        ]
        found = self._decoded(bridges)
        return [cut.joined(islice(found, len(some))) for cut, some in zip(cuts, gaps, strict=True)]

    def sampled(self, requests: Sequence[Request]) -> list[Gene]:
        """The genes of them all, as a small part of a longer step."""
        with silently():
            return list(chain(*self.genes(requests)))

    def release(self, requests: Sequence[Request]) -> None:
        """No more will be asked of these regions, so temporary readings can go."""
        if self._scored and not self._kept.path:
            self._scored.drop(requests)

    def whole(self, seqid: str) -> Request:
        return Request(seqid, 0, self.genome.length(seqid))

    def within(self, outer: Request, start: int, end: int) -> Request:
        """For the genes of a part of a region, whose inner ends are known to lie between genes."""
        left, right = max(start - CONTEXT, outer.start), min(end + CONTEXT, outer.end)
        barred = (left, start), (end, right), *outer.barred
        return outer.part(left, right)._replace(barred=barred)

    def _decoded(self, requests: list[Request]) -> Iterator[list[Gene]]:
        """Each window's genes. Small ones share a chunk, and finished chunks are not redone."""
        batches = list(bundled(requests, lambda each: each.bases + SPACER, SMALLEST_CHUNK // 2))
        keys = [hashlib.sha256(repr([self._key, each]).encode()).hexdigest() for each in batches]
        done = {n: self._kept[key] for n, key in enumerate(keys) if self._key and key in self._kept}
        found = {n: restored(list[list[Gene]], json.loads(text)) for n, text in done.items()}
        if missing := [n for n in range(len(batches)) if n not in found]:
            wanted = [request for n in missing for request in batches[n]]
            parser = _Parser(self.model, self.evidence.vetting)
            jobs = (list(map(self._job, batches[n])) for n in missing)
            keep_freed_memory()
            with threadpool_limits(1):
                if self._scored:
                    self._scored.score(wanted, self._threads)
                with progress("Predicting genes", sum(each.bases for each in wanted)) as advance:
                    parsed = ordered_map(parser, jobs, self._threads, fork=True)
                    for n, genes in zip(missing, parsed, strict=True):
                        found[n] = genes
                        if self._key:
                            self._kept.update([(keys[n], json.dumps(plain_values(genes)).encode())])
                        advance(sum(each.bases for each in batches[n]))
        return (genes for n in range(len(batches)) for genes in found[n])

    def _job(self, request: Request) -> _Job:
        seqid, start, end = request[:3]
        local = self.evidence.local(seqid, start, end)
        introns = [channel for _, channel in SPLICED.values()]
        # An intron that spans the whole region, as a host's does, says nothing of the genes in it.
        marks = {
            name: each[(each.start >= 0) | (each.end <= end - start)] if name in introns else each
            for name, each in local.marks.items()
        }
        letters = self.genome.stretch(seqid, start, end)
        piece = Piece(seqid, start, letters, replace(local, marks=marks))
        reading = self._scored.reading(request) if self._scored else None
        return _Job(request, piece, self.evidence.kinds_on(seqid), reading)


class _Parser:
    """Decodes chunks. It holds the model and nothing of the genome, as it is sent to workers."""

    def __init__(self, model: Model, vetting: Vetting | None) -> None:
        self._model, self._vetting = model, vetting
        self._given: dict[frozenset[Kind], Model] = {}

    def __call__(self, jobs: list[_Job]) -> list[list[Gene]]:
        """A sequence that no evidence touches gets the weights for the genome alone."""
        found: dict[int, list[Gene]] = {}
        for kinds in {job.kinds for job in jobs}:
            if kinds not in self._given:
                rate = self._vetting.indel_rate if self._vetting else 0
                self._given[kinds] = with_breaks(weighed(self._model, kinds, self._vetting), rate)
            rows = [i for i, job in enumerate(jobs) if job.kinds == kinds]
            requests, pieces, _, readings = zip(*(jobs[i] for i in rows), strict=True)
            chunk = Chunk(pieces, self._model.config.grammar)
            if readings[0]:
                [name] = default_plugins("network")
                chunk.kept[name] = laid_along(chunk.strands[0], readings)
            found.update(zip(rows, decode(self._given[kinds], chunk, requests), strict=True))
        return [found[i] for i in range(len(jobs))]
