"""Reading aligned transcripts, in whichever format a file has them."""

import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from marlow.data.annotation import Interval
from marlow.errors import file_error
from marlow.formats.bed import bed_blocks, is_bed12
from marlow.formats.evidence.bam import read_bam, read_sam
from marlow.formats.evidence.paf import is_paf, read_paf
from marlow.formats.evidence.psl import is_psl, read_psl
from marlow.formats.evidence.spliced import Spliced, exons_and_introns
from marlow.formats.files import FilePath, first_bytes, input_path, read_lines, reading
from marlow.formats.gff_row import GffRow, gff_row
from marlow.formats.rows import (
    Row,
    checked_span,
    is_gff,
    parsed,
    real_number,
    require_columns,
    row_error,
    rows_of,
    strand_sign,
    whole_number,
    with_first,
)

_SAM_HEADER = re.compile(rb"(\xef\xbb\xbf)?\s*@(HD|SQ|PG|RG|CO)\t")
_MATCHES = {"cdna_match", "est_match"}
_EXONS = {"exon", "match_part", "exonpart", "ep", *_MATCHES}
_OTHER_MATCHES = {
    "protein_match",
    "nucleotide_to_protein_match",
    "translated_nucleotide_match",
    "repeat_region",
    "dispersed_repeat",
}
# Column 2, as the programs and MAKER write it.
_OTHER_ALIGNER = re.compile(
    r"t?blastx|tblastn|protein|exonerate:protein|miniprot|prothint|genewise|repeat", re.IGNORECASE
)
_GENE_FINDER = re.compile(
    r"maker|augustus|snap|genemark|gmst|fgenesh|glimmer|geneid|genscan|evm|helixer|tiberius|marlow"
    r"|(pred|model)_gff",
    re.IGNORECASE,
)
#: These find a CDS in a transcript that was seen. Any other CDS marks a gene model.
_ASSEMBLER = re.compile(r"transdecoder|pasa|stringtie|mikado|gmap|cufflinks|pacbio", re.IGNORECASE)


def read_transcripts(path: FilePath, lengths: Mapping[str, int]) -> Iterator[Spliced]:
    """`lengths` are those of the genome's sequences, which a header must not contradict."""
    with reading(path), _rereadable(input_path(path)) as file:
        if (head := first_bytes(file)).startswith((b"BAM\1", b"CRAM")):
            yield from read_bam(file, path, lengths)
        elif _SAM_HEADER.match(head):
            yield from read_sam(read_lines(file), path, lengths)
        else:
            yield from _from_text(rows_of(read_lines(file)), path, lengths)


@contextmanager
def _rereadable(path: FilePath) -> Iterator[Path]:
    """A pipe is copied, since htslib must see the bytes that told us the format."""
    if Path(path).is_file():
        yield Path(path)
        return
    with Path(path).open("rb") as pipe, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


def _from_text(
    rows: Iterator[Row], path: FilePath, lengths: Mapping[str, int]
) -> Iterator[Spliced]:
    first, rows = with_first(rows)
    if not first:
        return iter(())
    if is_paf(first):
        return read_paf(rows, path, lengths)
    if is_psl(first):
        return read_psl(rows, path)
    if is_bed12(first):
        return parsed(rows, path, _bed12)
    if len(first) == 9 and all(column[:1].isdecimal() for column in first[5:]):
        return parsed(rows, path, _star_junction)
    if is_gff(first):
        return _from_gff(rows, path)
    raise row_error(
        path,
        next(rows),
        "expected FASTA or FASTQ in a file, not a pipe, or aligned transcripts: BAM, CRAM, "
        "SAM with its header, PAF, PSL, GTF, GFF3, BED12, STAR's SJ.out.tab or AUGUSTUS hints",
    )


def _bed12(line: int, columns: list[str]) -> Spliced:
    if not is_bed12(columns):
        raise ValueError("expected the 12 columns of BED12")
    exons, introns = exons_and_introns(bed_blocks(columns))
    strand = strand_sign(columns[5])
    if columns[3].startswith("JUNC"):  # From TopHat or regtools: the blocks are only anchors.
        return Spliced(line, columns[0], (), introns, strand, _support(columns[4]))
    return Spliced(line, columns[0], exons, introns, strand)


def _star_junction(line: int, columns: list[str]) -> Spliced:
    require_columns(columns, 9, "SJ.out.tab")
    first, last, strand, _, _, unique, shared = map(whole_number, columns[1:8])
    sign = {1: 1, 2: -1}.get(strand, 0)
    return Spliced(line, columns[0], (), [checked_span(first - 1, last)], sign, unique + shared)


def _support(text: str) -> float:
    if (support := real_number(text)) < 0:
        raise ValueError(f"a count of alignments cannot be negative: '{text}'")
    return support


def _from_gff(rows: Iterator[Row], path: FilePath) -> Iterator[Spliced]:
    """Rows may come in any order, so a transcript is whole only at the end of the file."""
    blocks: dict[tuple[str, str, int, bool], list[tuple[Interval, int]]] = defaultdict(list)
    owned_introns: list[tuple[list[str], Spliced]] = []
    has_parts: set[tuple[str, str]] = set()
    #: Matches of proteins and repeats, and gene finders' models, by sequence and ID.
    others: set[tuple[str, str]] = set()
    predicted: set[tuple[str, str]] = set()
    types = set()
    for line, row, support in parsed(rows, path, _gff_row):
        strand, owners = strand_sign(row.strand), _owners(row)
        if _is_other(row):
            others.add((row.seqid, row.tags.get("ID", "")))
            yield Spliced(line, row.seqid)
            continue
        types.add(row.type)
        guess = bool(_GENE_FINDER.match(row.source)) or row.tags.get("src") == "M"
        if guess or (row.type == "cds" and not _ASSEMBLER.search(row.source)):
            predicted.update((row.seqid, owner) for owner in owners)
        if row.type == "intron":
            intron = Spliced(line, row.seqid, (), [row.span], strand, support, predicted=guess)
            owned_introns.append((owners, intron))
        elif row.type not in _EXONS:
            yield Spliced(line, row.seqid)
        elif not owners:
            yield Spliced(line, row.seqid, [row.span], (), strand, support, predicted=guess)
        else:
            for owner in owners:
                blocks[row.seqid, owner, strand, row.type in _MATCHES].append((row.span, line))
                if row.type not in _MATCHES:
                    has_parts.add((row.seqid, owner))
    if types.isdisjoint({"intron", *_EXONS}):
        kinds = "exon, intron, cDNA_match, EST_match or match_part rows"
        raise file_error(path, None, f"has no {kinds} of transcripts")
    for (seqid, owner, strand, is_match), pieces in blocks.items():
        key = seqid, owner
        if key not in others and not (is_match and key in has_parts):  # Only their envelope.
            exons, introns = exons_and_introns(span for span, _ in pieces)
            yield Spliced(max(pieces)[1], seqid, exons, introns, strand, predicted=key in predicted)
    for owners, intron in owned_introns:
        keys = {(intron.seqid, owner) for owner in owners}
        if has_parts.isdisjoint(keys) and others.isdisjoint(keys):
            yield intron._replace(predicted=intron.predicted or not predicted.isdisjoint(keys))


def _is_other(row: GffRow) -> bool:
    """Whether a row is about a protein or a repeat, as many are in a pipeline's whole output."""
    return (
        row.type in _OTHER_MATCHES
        or bool(_OTHER_ALIGNER.match(row.source))
        or row.tags.get("src") in ("P", "C", "RM")
    )


def _gff_row(line: int, columns: list[str]) -> tuple[int, GffRow, float]:
    row = gff_row(columns)
    checked_span(*row.span)
    if stated := row.tags.get("mult"):
        return line, row, _support(stated)
    # A lone intron's score is its count, except in hints, which have `src` and use `mult`.
    is_hint = "src" in row.tags or "source" in row.tags
    if row.type == "intron" and row.score != "." and not is_hint and not _owners(row):
        return line, row, _support(row.score) or 1
    return line, row, 1


def _owners(row: GffRow) -> list[str]:
    """The transcripts of which a row is a piece. Hints have none: their introns are listed."""
    name = row.tags.get("transcript_id")
    if row.type in _MATCHES:
        name = row.tags.get("ID") or name
        return [name] if name else [*row.parents]
    return [*row.parents] or ([name] if name else [])
