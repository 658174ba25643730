"""Reading spliced alignments from minimap2's PAF."""

import re
from collections.abc import Iterator, Mapping

from marlow.formats.evidence.bam import cigar_blocks
from marlow.formats.evidence.spliced import ALIKE, Spliced, exons_and_introns
from marlow.formats.files import FilePath
from marlow.formats.rows import Row, parsed, require_columns, strand_sign, whole_number

_CS = re.compile(r":(\d+)|[=-]([A-Za-z]+)|(\*)|~[a-z]{2}(\d+)")


def is_paf(columns: list[str]) -> bool:
    numbers = (column[:1].isdecimal() for column in columns[1:4] + columns[6:12])
    return len(columns) >= 12 and columns[4] in ("+", "-", "*") and all(numbers)


def read_paf(rows: Iterator[Row], path: FilePath, lengths: Mapping[str, int]) -> Iterator[Spliced]:
    found = parsed(rows, path, lambda line, columns: _alignment(line, columns, lengths))
    return (each for each in found if each.seqid != "*")


def _alignment(line: int, columns: list[str], lengths: Mapping[str, int]) -> Spliced:
    require_columns(columns, 12, "PAF")
    seqid, tags = columns[5], {tag[:2]: tag[5:] for tag in columns[12:]}
    length, start, end, matches, aligned, _ = map(whole_number, columns[6:12])
    if seqid == "*":
        return Spliced(line, seqid)
    if "fs" in tags and "st" in tags:
        raise ValueError("this is miniprot's PAF; run it with --gff, and give that to --proteins")
    if lengths.get(seqid, length) != length:
        cause = f"its '{seqid}' has {length} bases, and the genome's {lengths[seqid]}"
        raise ValueError(f"{cause}; was it made for another assembly?")
    if not (cigar := tags.get("cg") or _as_cigar(tags.get("cs", ""))):
        raise ValueError(
            "PAF without a CIGAR does not say where the introns are; "
            "run minimap2 with -c -x splice, or give the transcripts' FASTA or FASTQ itself"
        )
    if tags.get("tp") == "S" and matches < ALIKE * aligned:
        return Spliced(line, seqid)
    exons, introns = exons_and_introns(cigar_blocks(start, cigar))
    if not exons or exons[-1][1] != end:
        raise ValueError("the CIGAR does not span the alignment; is the file damaged?")
    reversal = strand_sign(columns[4])
    direction = -reversal if columns[0].endswith("/2") else reversal
    strand = strand_sign(tags.get("ts", ".")) * reversal
    return Spliced(line, seqid, exons, introns, strand, direction=direction)


def _as_cigar(cs: str) -> str:
    return "".join(
        f"{intron}N" if intron else f"{same or len(letters or changed)}M"
        for same, letters, changed, intron in _CS.findall(cs)
    )
