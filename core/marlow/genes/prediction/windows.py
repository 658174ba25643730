"""Predicting the genes of a genome: cut it into chunks, decode them, and join the results."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.data.annotation import Gene
from marlow.data.sequences import Record
from marlow.evidence.kinds import Kind
from marlow.evidence.other_genes import doubt_in, least_disputed
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.evidence.vetting import vet
from marlow.genes.lattice.strand import SPACER, Chunk, Piece
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoding import decode
from marlow.genes.prediction.evidence_sample import spread, touched_sample
from marlow.genes.prediction.rare_motifs import with_rare_motifs
from marlow.genes.prediction.weighing import check_evidence, weighed
from marlow.parallel import keep_freed_memory, ordered_map
from marlow.progress import progress, silently

#: Bases in a chunk, for compact genes and for the longest.
SMALLEST_CHUNK, LARGEST_CHUNK = 250_000, 1_000_000
#: Windows that disagree are decoded again as one, up to this size.
LARGEST_WINDOW = 4_000_000
#: Evidence is measured on this many tiles of the genome, against the genes whose every exon has
#: this probability.
VETTING_TILES, CONFIDENT = 10, 0.8

log = logging.getLogger(__name__)


#: A piece, and the kinds of evidence that touch its sequence.
Task = tuple[Piece, frozenset[Kind]]


class Parser:
    """Decodes chunks. It holds the model and nothing of the genome, as it is sent to workers."""

    def __init__(
        self, model: Model, vetting: Vetting | None = None, strand: str | None = None
    ) -> None:
        self.model, self.vetting, self.strand = model, vetting, strand
        self.given: dict[frozenset[Kind], Model] = {}

    def __call__(self, tasks: list[Task]) -> list[list[Gene]]:
        """A sequence that no evidence touches gets the weights for the genome alone."""
        found: dict[int, list[Gene]] = {}
        for kinds in {kinds for _, kinds in tasks}:
            if kinds not in self.given:
                self.given[kinds] = weighed(self.model, kinds, self.vetting)
            rows = [i for i, (_, own) in enumerate(tasks) if own == kinds]
            parse, alike = partial(self._decode, self.given[kinds]), [tasks[i][0] for i in rows]
            genes = with_rare_motifs(parse, alike, self.model.config.grammar)
            found.update(zip(rows, genes, strict=True))
        return [found[i] for i in range(len(tasks))]

    def _decode(self, model: Model, pieces: list[Piece]) -> list[list[Gene]]:
        return decode(model, Chunk(pieces, model.config.grammar), self.strand)


class _Window(NamedTuple):
    record: Record
    start: int
    end: int

    def task(self, evidence: GenomeEvidence) -> Task:
        (seqid, letters), start, end = self
        piece = Piece(seqid, start, letters[start:end], evidence.local(seqid, start, end))
        return piece, evidence.kinds_on(seqid)


def find_genes(
    records: Iterable[Record],
    model: Model,
    *,
    evidence: GenomeEvidence | None = None,
    threads: int | None = None,
    chunk: int | None = None,
) -> Iterator[tuple[Record, list[Gene]]]:
    """Stream the genes in order, a stretch of a sequence at a time."""
    evidence = evidence or GenomeEvidence()
    if evidence.kinds and not evidence.vetting:
        records = list(records)
        evidence = vetted(evidence, dict(records), model, threads)
    parse = Parser(model, evidence.vetting)
    overlap = min(max(2 * model.longest_gene, 10_000), 200_000)
    size = max(chunk or min(max(20 * overlap, SMALLEST_CHUNK), LARGEST_CHUNK), 3 * overlap)

    keep_freed_memory()

    # Workers get only the pieces; the windows hold whole chromosomes.
    queued: deque[list[_Window]] = deque()

    def jobs() -> Iterator[list[Task]]:
        for windows in _chunks(records, size, overlap):
            queued.append(windows)
            yield [window.task(evidence) for window in windows]

    with threadpool_limits(1), progress("Predicting genes, bases") as advance:
        held: list[Gene] = []
        for parsed in ordered_map(parse, jobs(), threads, fork=True):
            for window, genes in zip(queued.popleft(), parsed, strict=True):
                advance(window.end - window.start - (overlap if window.start else 0))
                if window.start == 0:
                    previous, done, count = window, 0, 0
                else:
                    seam = _seam(held, genes, window.start, previous.end)
                    if seam is None and window.end - previous.start <= LARGEST_WINDOW:
                        window = window._replace(start=previous.start)
                        [genes] = parse([window.task(evidence)])
                    else:
                        if seam is None:
                            seam = (window.start + previous.end) // 2
                            _report_lost(held + genes, seam)
                        settled = [gene for gene in held if gene.span[1] <= seam]
                        yield window.record, named(settled, count)
                        done, count = seam, count + len(settled)
                previous, held = window, [gene for gene in genes if gene.span[0] >= done]
                if window.end == len(window.record.letters):
                    yield window.record, named(held, count)


def vetted(
    evidence: GenomeEvidence,
    genome: Mapping[str, bytes],
    model: Model,
    threads: int | None = None,
) -> GenomeEvidence:
    """The evidence that agrees with the confident genes that a model finds without it."""
    if not evidence.kinds:
        return evidence
    check_evidence(model, evidence)
    tile = min(max(8 * model.longest_gene, SMALLEST_CHUNK // 2), LARGEST_CHUNK)
    pieces = touched_sample(genome, evidence, tile, VETTING_TILES)
    records = [Record(str(i), piece.letters) for i, piece in enumerate(pieces)]
    origins = {str(i): (piece.seqid, piece.start) for i, piece in enumerate(pieces)}

    def found_by(judge: Model) -> list[Gene]:
        with silently():
            found = find_genes(records, judge, threads=threads)
            return [moved(gene, *origins[gene.seqid]) for _, some in found for gene in some]

    sure = confident(genes := found_by(model))
    others = [each for each in evidence.files if each.kind == "genes" and "genes" in evidence.kinds]
    if others:  # If other tools side with the general model, then it is this one that errs.
        general = found_by(load_model(DEFAULT_MODEL).with_genetic_code(model.genetic_code))
        sure = min(sure, confident(general), key=partial(least_disputed, others))
    return vet(evidence, sure, spread(genome, evidence, tile), doubt=doubt_in(genes, sure))


def confident(genes: Sequence[Gene]) -> list[Gene]:
    """The surer half at least, as a model from another species may be sure of nothing."""
    sure = [min(gene.main.exon_probabilities) for gene in genes]
    floor = min(CONFIDENT, float(np.median(sure))) if genes else 0
    return [gene for gene, probability in zip(genes, sure, strict=True) if probability >= floor]


def moved(gene: Gene, seqid: str, offset: int) -> Gene:
    """The CDS of a gene on a stretch of a sequence, on that sequence."""
    isoforms = (
        replace(each, cds=tuple((offset + a, offset + b) for a, b in each.cds), untranslated=())
        for each in gene.transcripts
    )
    return replace(gene, seqid=seqid, transcripts=tuple(isoforms))


def _chunks(records: Iterable[Record], size: int, overlap: int) -> Iterator[list[_Window]]:
    """Long sequences in overlapping windows, and short ones in batches that threads can share."""
    batch: list[_Window] = []
    bases = 0
    for record in records:
        length = len(record.letters)
        count = max(1, -(-(length - overlap) // (size - overlap)))
        for i in range(count):
            start, end = (j * (length - overlap) // count for j in (i, i + 1))
            if batch and bases + end + overlap - start > min(size, SMALLEST_CHUNK):
                yield batch
                batch, bases = [], 0
            batch.append(_Window(record, start, end + overlap))
            bases += end + overlap - start + SPACER
    if batch:
        yield batch


def _seam(left: list[Gene], right: list[Gene], start: int, end: int) -> int | None:
    """A place near the middle of an overlap that both windows call intergenic.

    The best parse of the whole passes through it too, unless it hangs on sequence far away.
    """
    spans = sorted(
        # An open end may be in an intron that runs on to the window's edge.
        (start if opens_left else gene.span[0], end if opens_right else gene.span[1])
        for gene in left + right
        for transcript in gene.transcripts
        for opens_left, opens_right in [
            (transcript.partial5, transcript.partial3)[:: 1 if gene.strand == "+" else -1]
        ]
        if gene.span[1] > start or opens_right
    )
    middle, quarter = (start + end) // 2, (end - start) // 4
    places, reached = [], middle - quarter
    for first, last in [*spans, (end, end)]:
        if reached < min(first, middle + quarter):
            places.append(min(max(middle, reached), first))
        reached = max(reached, last)
    return min(places, key=lambda place: abs(place - middle), default=None)


def _report_lost(genes: list[Gene], seam: int) -> None:
    if lost := [gene for gene in genes if gene.span[0] < seam < gene.span[1]]:
        log.warning(
            "Left out a gene within %s:%d-%d: windows had to be joined inside it, at base %d",
            lost[0].seqid,
            min(gene.span[0] for gene in lost) + 1,
            max(gene.span[1] for gene in lost),
            seam,
        )


def named(genes: list[Gene], before: int) -> list[Gene]:
    """Numbered along their own sequence, so that other sequences cannot change their IDs."""
    return [
        replace(
            gene,
            id=name,
            transcripts=tuple(
                replace(each, id=f"{name}.t{n}") for n, each in enumerate(gene.transcripts, 1)
            ),
        )
        for number, gene in enumerate(genes, before + 1)
        for name in [f"{gene.seqid}.g{number}"]
    ]
