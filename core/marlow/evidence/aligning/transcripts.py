"""Aligning reads and assembled transcripts across introns, into BAM."""

import logging
from collections.abc import Sequence
from itertools import chain, islice
from math import sqrt
from statistics import median
from typing import Any

import pysam

from marlow.errors import file_error
from marlow.evidence.aligning.job import AlignmentJob
from marlow.evidence.aligning.minimap import indexed
from marlow.formats.evidence.bam import REVERSED, SECOND_MATE
from marlow.formats.evidence.reads import Read, read_reads
from marlow.parallel import bundled, ordered_map
from marlow.progress import progress

#: The preset is chosen from this many reads.
_SAMPLE = 1000
#: Illumina's longest.
_SHORT_READ = 301
#: Long sequences are accurate if they usually differ from the genome in fewer bases than this.
_ACCURATE, _FEWEST_TO_JUDGE = 0.02, 200
_BASES_PER_JOB = 200_000

log = logging.getLogger(__name__)


def longest_intron(bases: int) -> int:
    """For a genome of this size: 14 kb in a yeast, 47 kb in a fly and 220 kb in a mammal."""
    return round(min(max(4 * sqrt(bases), 10_000), 500_000))


def align_transcripts(job: AlignmentJob) -> None:
    """Only places are kept, not names or bases. Mates are aligned one by one."""
    reads = read_reads(job.raw)
    sample = list(islice(reads, _SAMPLE))
    preset, aligner = _aligner_for(sample, job)

    def placed(bundle: list[Read]) -> list[tuple[bool, list[Any]]]:
        return [(read.second_mate, _primary(aligner, read)) for read in bundle]

    lengths = [max(len(letters), 1) for letters in job.genome.values()]
    header = pysam.AlignmentHeader.from_references(list(job.genome), lengths)
    bundles = bundled(chain(sample, reads), lambda read: len(read.letters) + 1, _BASES_PER_JOB)
    total = aligned = 0
    with (
        job.output.open("wb") as stream,
        pysam.AlignmentFile(stream, "wb", header=header) as bam,
        progress("Aligning, sequences") as advance,
    ):
        for results in ordered_map(placed, bundles, job.threads):
            for second_mate, hits in results:
                aligned += bool(hits)
                for hit in hits:
                    bam.write(_record(hit, second_mate, header))
            total += len(results)
            advance(len(results))
    if not aligned:
        raise file_error(job.raw, None, "none of it aligns to the genome; is it of this species?")
    log.info("%s: aligned %d of %d sequences (minimap2 -x %s)", job.raw, aligned, total, preset)


def _aligner_for(sample: Sequence[Read], job: AlignmentJob) -> tuple[str, Any]:
    limit = longest_intron(sum(map(len, job.genome.values())))

    def made(preset: str) -> tuple[str, Any]:
        return preset, indexed(job.genome.values(), job, preset=preset, bw=limit, bw_long=limit)

    if all(len(read.letters) <= _SHORT_READ for read in sample):
        return made("splice:sr")
    preset, aligner = made("splice:hq")
    hits = [hit for read in sample[:_FEWEST_TO_JUDGE] for hit in _primary(aligner, read)]
    if hits and median(1 - hit.mlen / hit.blen for hit in hits) < _ACCURATE:
        return preset, aligner
    del aligner  # Two indexes of a large genome might not fit.
    return made("splice")


def _primary(aligner: Any, read: Read) -> list[Any]:
    return [hit for hit in aligner.map(read.letters) if hit.is_primary] if read.letters else []


def _record(hit: Any, second_mate: bool, header: pysam.AlignmentHeader) -> pysam.AlignedSegment:
    record = pysam.AlignedSegment(header)
    record.query_name = "*"
    record.flag = REVERSED * (hit.strand < 0) | SECOND_MATE * second_mate
    record.reference_id, record.reference_start = int(hit.ctg), hit.r_st
    record.mapping_quality = hit.mapq
    record.cigartuples = [(operation, length) for length, operation in hit.cigar]
    if hit.trans_strand:
        record.set_tag("ts", "+" if hit.trans_strand > 0 else "-", "A")
    return record
