"""Reading spliced alignments from BAM, CRAM and SAM, in any order and without an index."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from marlow.data.annotation import Interval, length_of
from marlow.errors import file_error
from marlow.formats.evidence.spliced import ALIKE, FULL_PLACES, Spliced, exons_and_introns
from marlow.formats.files import FilePath

if TYPE_CHECKING:
    from pysam import AlignedSegment, AlignmentFile, AlignmentHeader

_UNMAPPED, REVERSED, SECONDARY, _FAILED = 0x4, 0x10, 0x100, 0x200
SECOND_MATE, _SUPPLEMENTARY = 0x80, 0x800
_SKIPPED = _UNMAPPED | _FAILED
#: Flag, sequence name, position, quality, CIGAR and tags. Without the bases, htslib needs no
#: reference for a CRAM file, and so does not go looking for one.
_WITHOUT_BASES = ["required_fields=0x83e", "decode_md=0"]
_BATCH = 1 << 16
#: So many reads tell whether a file is aligned. If any later one is, it is only aligned again.
_FIRST = 10_000
_SIGNS: dict[object, int] = {"+": 1, "-": -1}
_ON_REFERENCE = re.compile(r"(\d+)([MDN=X])")


def read_bam(file: Path, path: FilePath, lengths: Mapping[str, int]) -> Iterator[Spliced]:
    """The alignments of `file`, which the user knows as `path`."""
    with _opened(file, path) as reads:
        yield from _checked(reads.header, reads, path, lengths)


def is_unaligned(file: Path, path: FilePath) -> bool:
    """Whether a BAM file names no sequence, or begins with many reads that have no place."""
    with _opened(file, path) as reads:
        flags = [read.flag for read in islice(reads.fetch(until_eof=True), _FIRST)]
        return not reads.references or (bool(flags) and all(flag & _UNMAPPED for flag in flags))


def unaligned_reads(file: Path, path: FilePath) -> Iterator[tuple[str, str, bool]]:
    """The name and bases of each read of a BAM file, and whether it is a second mate."""
    with _opened(file, path) as reads:
        for read in reads.fetch(until_eof=True):
            if not read.flag & (SECONDARY | _SUPPLEMENTARY | _FAILED):
                yield read.query_name or "", read.get_forward_sequence() or "", read.is_read2


@contextmanager
def _opened(file: Path, path: FilePath) -> Iterator["AlignmentFile"]:
    import pysam

    try:
        # Given a name in place of an open file, htslib might take it for a URL.
        with (
            _quietly(),
            file.open("rb") as stream,
            pysam.AlignmentFile(stream, check_sq=False, format_options=_WITHOUT_BASES) as reads,
        ):
            yield reads
    except (OSError, ValueError, OverflowError) as error:
        raise file_error(path, None, f"damaged BAM or CRAM: {error}") from error


def read_sam(lines: Iterable[str], path: FilePath, lengths: Mapping[str, int]) -> Iterator[Spliced]:
    """As `read_bam`. htslib gets a line at a time, since it would stop at a blank one."""
    import pysam

    number = 0

    def filled() -> Iterator[str]:
        nonlocal number
        for line in lines:
            number += 1
            if text := line.rstrip():
                yield text

    rest, sequences = filled(), {}
    try:
        while (line := next(rest, "")).startswith("@"):
            if line.startswith("@SQ"):
                tags = {tag[:3]: tag[3:] for tag in line.split("\t")}
                if "SN:" not in tags or not tags.get("LN:", "").isdecimal():
                    raise file_error(path, number, "an @SQ line needs SN:name and LN:length")
                sequences[tags["SN:"]] = int(tags["LN:"])
        header = pysam.AlignmentHeader.from_references([*sequences], [*sequences.values()])
        records = chain([line], rest) if line else ()
        reads = (pysam.AlignedSegment.fromstring(each, header) for each in records)
        with _quietly():
            yield from _checked(header, reads, path, lengths)
    except (ValueError, OverflowError) as error:
        raise file_error(path, number, "is not a line of SAM; is the file damaged?") from error


@contextmanager
def _quietly() -> Iterator[None]:
    import pysam

    verbosity = pysam.set_verbosity(0)
    try:
        yield
    finally:
        pysam.set_verbosity(verbosity)


def _checked(
    header: "AlignmentHeader",
    reads: Iterator["AlignedSegment"],
    path: FilePath,
    lengths: Mapping[str, int],
) -> Iterator[Spliced]:
    if not header.references:
        cause = "has no @SQ lines; unaligned reads must be a BAM, FASTQ or FASTA file, and no pipe"
        raise file_error(path, None, cause)
    for seqid, length in zip(header.references, header.lengths, strict=True):
        if lengths.get(seqid, length) != length:
            cause = f"its '{seqid}' has {length} bases, and the genome's {lengths[seqid]}"
            raise file_error(path, None, f"{cause}; was it made for another assembly?")
    yield from (Spliced(None, seqid) for seqid in header.references)
    yield from _alignments(reads, header.references)


def _alignments(reads: Iterator["AlignedSegment"], names: Sequence[str]) -> Iterator[Spliced]:
    """Batches keep the work on each read small: most are unspliced, and many are alike."""
    while True:
        unspliced: dict[tuple[int, int, int, float], list[Interval]] = defaultdict(list)
        spliced: Counter[tuple[int, int, int, float, int, str]] = Counter()
        read = None
        for read in islice(reads, _BATCH):
            if read.flag & _SKIPPED or not (share := _share(read)):
                continue
            if (end := read.reference_end) is None or read.reference_id < 0:
                continue
            # XS is relative to the genome (or, from BWA, a score), and ts to the read.
            strand = _SIGNS.get(read.get_tag("XS"), 0) if read.has_tag("XS") else 0
            if not strand and read.has_tag("ts"):
                strand = _SIGNS.get(read.get_tag("ts"), 0) * (-1 if read.flag & REVERSED else 1)
            pointing = -1 if bool(read.flag & REVERSED) != bool(read.flag & SECOND_MATE) else 1
            key = read.reference_id, strand, pointing, share
            if "N" in (cigar := read.cigarstring or ""):
                spliced[*key, read.reference_start, cigar] += 1
            else:
                unspliced[key].append((read.reference_start, end))
        if read is None:
            return
        for (index, strand, pointing, share), spans in unspliced.items():
            yield Spliced(None, names[index], spans, (), strand, share, pointing)
        for (index, strand, pointing, share, start, cigar), count in spliced.items():
            exons, introns = exons_and_introns(cigar_blocks(start, cigar))
            yield Spliced(None, names[index], exons, introns, strand, share * count, pointing)


def _share(read: "AlignedSegment") -> float:
    """How much of the read counts here. Mapping quality only says that it has other places."""
    if read.has_tag("NH") and isinstance(places := read.get_tag("NH"), int):
        return FULL_PLACES / max(places, FULL_PLACES)
    # An aligner that does not count a read's best places lists worse ones too.
    if (
        read.flag & SECONDARY
        and read.has_tag("NM")
        and isinstance(edits := read.get_tag("NM"), int)
    ):
        aligned = length_of(read.get_blocks())
        return float(aligned - edits >= ALIKE * aligned)
    return 1


def cigar_blocks(start: int, cigar: str) -> Iterator[Interval]:
    end = start
    for length, operation in _ON_REFERENCE.findall(cigar):
        if operation == "N":
            if end > start:
                yield start, end
            start = end + int(length)
        end += int(length)
    if end > start:
        yield start, end
