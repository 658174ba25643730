"""Aligning reads and assembled transcripts across introns, into BAM."""

import logging
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from math import sqrt
from pathlib import Path
from statistics import median
from typing import Any

import pysam
from pysam.utils import SamtoolsError

from marlow.errors import file_error
from marlow.evidence.aligning.job import LONGEST_POSSIBLE_INTRON, AlignmentJob
from marlow.evidence.aligning.minimap import indexed
from marlow.formats.evidence.bam import REVERSED, SECOND_MATE, SECONDARY
from marlow.formats.evidence.reads import Read, read_reads
from marlow.formats.evidence.spliced import ALIKE
from marlow.parallel import bundled, ordered_map
from marlow.progress import progress

#: The preset is chosen from this many reads.
_SAMPLE = 1000
#: Illumina's longest.
_SHORT_READ = 301
#: Long sequences are accurate if they usually differ from the genome in fewer bases than this.
_ACCURATE, _FEWEST_TO_JUDGE = 0.02, 200
#: For speed only.
_BASES_PER_JOB = 200_000
#: Each further place of a read costs an alignment. Of more that fit, minimap2 draws so many.
_FURTHER_PLACES = 30
_SORTING_MEMORY = "256M"
#: SAM's rules.
_NOT_IN_NAMES, _LONGEST_NAME = re.compile(r"[^!-?A-~]"), 250

log = logging.getLogger(__name__)


def longest_intron(bases: int) -> int:
    """For a genome of this size: 14 kb in a yeast, 47 kb in a fly and 220 kb in a mammal."""
    return round(min(max(4 * sqrt(bases), 10_000), LONGEST_POSSIBLE_INTRON))


def align_transcripts(job: AlignmentJob) -> None:
    """Sorted, with names and places but no bases. Mates are aligned one by one."""
    with tempfile.TemporaryDirectory() as folder:
        _write_unsorted(job, unsorted := Path(folder, "unsorted.bam"))
        options = "--no-PG", "-m", _SORTING_MEMORY, "-T", folder, "-O", "bam"
        _samtools(pysam.sort, *options, "-o", job.output.absolute(), unsorted)


def write_index(bam: Path, index: Path) -> None:
    """As CSI, since BAI stops at 512 Mb."""
    _samtools(pysam.index, "-c", "-o", index.absolute(), bam.absolute())


def _samtools(command: Callable[..., object], *arguments: str | Path) -> None:
    try:
        command(*map(str, arguments))
    except SamtoolsError as error:  # Its input is our own, so the disk is at fault.
        raise OSError(str(error)) from error


def _write_unsorted(job: AlignmentJob, path: Path) -> None:
    reads = read_reads(job.raw)
    sample = list(islice(reads, _SAMPLE))
    # BAM cannot list an empty sequence.
    genome = {seqid: letters for seqid, letters in job.genome.items() if letters}
    preset, aligner = _aligner_for(sample, list(genome.values()), job)

    def placed(bundle: list[Read]) -> list[tuple[Read, list[Any]]]:
        return [(read, _best_places(aligner, read)) for read in bundle]

    header = pysam.AlignmentHeader.from_references(list(genome), [*map(len, genome.values())])
    bundles = bundled(chain(sample, reads), lambda read: len(read.letters) + 1, _BASES_PER_JOB)
    total = aligned = 0
    with (
        path.open("wb") as stream,
        pysam.AlignmentFile(stream, "wb", header=header) as bam,
        progress("Aligning, sequences") as advance,
    ):
        for results in ordered_map(placed, bundles, job.threads):
            for read, hits in results:
                aligned += bool(hits)
                for record in _records(read, hits, header):
                    bam.write(record)
            total += len(results)
            advance(len(results))
    if not aligned:
        raise file_error(job.raw, None, "none of it aligns to the genome; is it of this species?")
    log.info("%s: aligned %d of %d sequences (minimap2 -x %s)", job.raw, aligned, total, preset)


def _aligner_for(
    sample: Sequence[Read], targets: Sequence[bytes], job: AlignmentJob
) -> tuple[str, Any]:
    limit = job.longest_intron or longest_intron(sum(map(len, targets)))

    def made(preset: str) -> tuple[str, Any]:
        options = {"bw": limit, "bw_long": limit, "best_n": _FURTHER_PLACES}
        return preset, indexed(targets, job, preset=preset, **options)

    if all(len(read.letters) <= _SHORT_READ for read in sample):
        return made("splice:sr")
    preset, aligner = made("splice:hq")
    hits = [hit for read in sample[:_FEWEST_TO_JUDGE] for hit in _best_places(aligner, read)[:1]]
    if hits and median(1 - hit.mlen / hit.blen for hit in hits) < _ACCURATE:
        return preset, aligner
    del aligner  # Two indexes of a large genome might not fit.
    return made("splice")


def _best_places(aligner: Any, read: Read) -> list[Any]:
    """Its primary alignments, and those to copies of the same place.

    A copy that has lost the introns is a retrocopy, and did not give the read.
    """
    hits = list(aligner.map(read.letters)) if read.letters else []
    if len(hits) < 2:
        return hits
    spliced = ["N" in hit.cigar_str for hit in hits]
    best = max(hit.mlen for hit in hits)
    return [
        hit
        for hit, has_introns in zip(hits, spliced, strict=True)
        if hit.is_primary or (hit.mlen >= ALIKE * best and has_introns >= spliced[0])
    ]


def _records(
    read: Read, hits: Sequence[Any], header: pysam.AlignmentHeader
) -> Iterator[pysam.AlignedSegment]:
    places = 1 + sum(not hit.is_primary for hit in hits)
    for hit in hits:
        record = pysam.AlignedSegment(header)
        record.query_name = _NOT_IN_NAMES.sub("_", read.name)[:_LONGEST_NAME] or "*"
        record.flag = REVERSED * (hit.strand < 0) | SECOND_MATE * read.second_mate
        record.flag |= SECONDARY * (not hit.is_primary)
        record.reference_id, record.reference_start = int(hit.ctg), hit.r_st
        record.mapping_quality = hit.mapq
        record.cigartuples = [(operation, length) for length, operation in hit.cigar]
        record.set_tag("NH", places)
        if hit.trans_strand:
            record.set_tag("ts", "+" if hit.trans_strand > 0 else "-", "A")
        yield record
