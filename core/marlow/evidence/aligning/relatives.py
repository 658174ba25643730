"""Aligning a related genome, into MAF.

The relative is indexed and the genome is the query, so that each of the genome's bases gets its
best match, and the blocks come in the genome's order.
"""

import logging
from collections.abc import Iterator
from typing import Any

from marlow.data.alignment import GAP, Row
from marlow.data.sequences import reverse_complement
from marlow.errors import file_error
from marlow.evidence.aligning.job import REFERENCE, AlignmentJob, relative_name
from marlow.evidence.aligning.minimap import indexed
from marlow.formats.alignment.maf import MAF_HEADER, format_block
from marlow.formats.fasta import read_genome
from marlow.formats.files import write_text
from marlow.parallel import ordered_map
from marlow.progress import progress

#: The presets for assemblies give up near 80% identity, where relatives tell the most.
_OPTIONS = {"preset": "map-ont", "bw_long": 2000, "best_n": 1}
#: The genome is aligned in pieces, which threads can share.
_PIECE = 200_000
#: A longer gap ends a block: its bases are unaligned, not deleted.
_LONGEST_GAP = 100
#: CIGAR's numbers for an insertion and a deletion.
_ONLY_OURS, _ONLY_THEIRS = 1, 2

log = logging.getLogger(__name__)


def align_relative(job: AlignmentJob) -> None:
    species = relative_name(job.raw)
    theirs: list[tuple[str, int]] = []

    def sequences() -> Iterator[bytes]:
        for name, letters in read_genome(job.raw):
            theirs.append((f"{species}.{name}", len(letters)))
            yield letters

    aligner = indexed(sequences(), job, **_OPTIONS)

    def blocks(piece: tuple[str, int]) -> list[tuple[Row, Row]]:
        seqid, offset = piece
        letters = job.genome[seqid]
        hits = aligner.map(letters[offset : offset + _PIECE].upper())
        rows: list[tuple[Row, Row]] = []
        for hit in (each for each in hits if each.is_primary):
            name, length = theirs[int(hit.ctg)]
            start, other = offset + hit.q_st, aligner.seq(hit.ctg, hit.r_st, hit.r_en).encode()
            own = letters[start : offset + hit.q_en]
            one = Row(f"{REFERENCE}.{seqid}", start, len(own), "+", len(letters), own)
            two = Row(name, hit.r_st, len(other), "+", length, other)
            if hit.strand < 0:
                two = two._replace(
                    start=length - hit.r_en, strand="-", letters=reverse_complement(other)
                )
            rows += _gapped(one, two, hit.cigar[:: hit.strand])
        return sorted(rows, key=lambda pair: pair[0].start)

    # Not a list, or finished blocks could pile up in memory while they wait to be written.
    pieces = ((name, at) for name, each in job.genome.items() for at in range(0, len(each), _PIECE))
    aligned = 0
    with write_text(job.output) as stream, progress("Aligning, pieces") as advance:
        stream.write(MAF_HEADER)
        for pairs in ordered_map(blocks, pieces, job.threads):
            stream.writelines(map(format_block, pairs))
            aligned += sum(own.size for own, _ in pairs)
            advance(1)
    if not aligned:
        cause = "none of it aligns to the genome; a distant relative needs LAST or lastz"
        raise file_error(job.raw, None, cause)
    log.info("%s: aligned to %s bases of the genome", job.raw, f"{aligned:,}")


def _gapped(own: Row, other: Row, cigar: list[Any]) -> Iterator[tuple[Row, Row]]:
    """The blocks of two rows that have no gaps yet."""
    rows, at, opened = (own, other), [0, 0], [0, 0]
    parts: tuple[list[bytes], list[bytes]] = [], []
    for length, operation in [*cigar, (_LONGEST_GAP + 1, _ONLY_OURS)]:
        ends_block = operation in (_ONLY_OURS, _ONLY_THEIRS) and length > _LONGEST_GAP
        if ends_block and at[0] > opened[0] and at[1] > opened[1]:
            one, two = (
                row._replace(start=row.start + first, size=last - first, letters=b"".join(part))
                for row, first, last, part in zip(rows, opened, at, parts, strict=True)
            )
            yield one, two
        for side, absent in enumerate((_ONLY_THEIRS, _ONLY_OURS)):
            taken = 0 if operation == absent else length
            parts[side].append(rows[side].letters[at[side] : at[side] + taken] or GAP * length)
            at[side] += taken
        if ends_block:
            parts, opened = ([], []), at.copy()
