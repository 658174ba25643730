"""Telling from its start what a file of evidence holds."""

import re
from enum import Enum
from pathlib import Path

from marlow.formats.bed import is_bed12
from marlow.formats.evidence.bam import is_unaligned
from marlow.formats.evidence.fasta_records import from_first_header
from marlow.formats.evidence.paf import is_paf
from marlow.formats.evidence.psl import is_psl
from marlow.formats.files import FilePath, first_bytes, input_path, read_text, reading
from marlow.formats.rows import is_gff
from marlow.formats.staging import staged


class Form(Enum):
    """The values finish the sentence "this is ..."."""

    PROTEINS = "protein FASTA"
    DNA = "nucleotide FASTA"
    GENOME = "a genome's FASTA"
    TRANSCRIPTS = "FASTA of transcripts"
    READS = "FASTQ"
    BAM = "BAM, CRAM or SAM"
    UNALIGNED_BAM = "BAM of unaligned reads"
    PAF = "PAF"
    PSL = "PSL"
    MINIPROT = "miniprot's GFF"
    GFF = "GFF or GTF"
    FLAT_FILE = "GenBank or EMBL"
    BED12 = "BED12"
    TRACK = "BED, bedGraph or wiggle"
    ALIGNMENT = "an alignment of genomes"
    TREE = "a Newick tree"


#: In characters. A sequence that fills half of it is longer than any transcript.
_START = 600_000
_HEADER = re.compile(r"^>(.*)", re.MULTILINE)
_OF_TRANSCRIPT = re.compile(r"TRINITY_|comp\d+_c\d|[NX]M_\d|\S+_cov_\S+_g\d+_i\d|\S+ (cdna|cds) ")
_BY_FIRST_LINE = {
    Form.BAM: r"@(HD|SQ|PG|RG|CO)\t",
    Form.READS: r"@",
    Form.ALIGNMENT: r"a(\s+\w+=|\s*$)|CLUSTAL|\d+( \S+ \d+ \d+){2} [+-] ",
    Form.FLAT_FILE: r"LOCUS  |ID   ",
    Form.TREE: r"\(",
    Form.TRACK: r"(variable|fixed)Step|\S+\t\d+\t\d+(\t[^\t]*){0,3}$",
}


def file_of(path: FilePath) -> Path:
    """Where it can be opened now."""
    return staged(Path(input_path(path)))


def is_pipe(path: FilePath) -> bool:
    return not file_of(path).is_file()


def form_of(path: FilePath) -> Form | None:
    """None if it is none of these, or comes through a pipe, which only its reader may open."""
    if is_pipe(path):
        return None
    with reading(path):
        if (head := first_bytes(path)).startswith(b"BAM\1") and is_unaligned(file_of(path), path):
            return Form.UNALIGNED_BAM
        if head.startswith((b"BAM\1", b"CRAM")):
            return Form.BAM
    with read_text(path) as stream:
        text = stream.read(_START)
    if fasta := from_first_header(text):
        return _of_fasta(fasta, cut=len(text) == _START)
    text = text.lstrip()
    lines = (line for line in text.splitlines() if not re.match(r"\s*$|#|(track|browser)\s", line))
    columns = (line := next(lines, "")).split("\t")
    if is_paf(columns):
        return Form.PAF
    if is_psl(columns):
        return Form.PSL
    if is_bed12(columns):
        return Form.BED12
    if len(columns) == 9 and not columns[8].isdecimal() and is_gff(columns):
        return Form.MINIPROT if "Identity=" in columns[8] else Form.GFF
    return next((form for form, start in _BY_FIRST_LINE.items() if re.match(start, line)), None)


def is_nucleotides(letters: str) -> bool:
    """Whether these upper-case letters are mostly bases."""
    return sum(map(letters.count, "ACGTUNX-")) > 0.7 * len(letters)


def _of_fasta(text: str, *, cut: bool) -> Form:
    parts = _HEADER.split(text)
    headers, sequences = [header[:200] for header in parts[1::2]], parts[2::2]
    letters = "".join("".join(sequences).split()).upper()
    if letters and not is_nucleotides(letters):
        return Form.PROTEINS
    lengths = {len("".join(each.split())) for each in sequences[: -1 if cut else None]}
    if "-" in letters and len(sequences) > 1 and len(lengths) == 1:
        return Form.ALIGNMENT
    if max(map(len, sequences)) > _START / 2:
        return Form.GENOME
    return Form.TRANSCRIPTS if all(map(_OF_TRANSCRIPT.match, headers[:-1] or headers)) else Form.DNA
