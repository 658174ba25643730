"""Writing genes as GFF3, specification 1.26."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import quote

from marlow.data.annotation import (
    PROTEIN_CODING,
    Annotation,
    Attributes,
    Gene,
    Interval,
    Transcript,
)
from marlow.formats.annotation.bare_genes import NO_TRANSCRIPT
from marlow.formats.annotation.exception_tags import EXCEPTION_TAGS, exception_tags
from marlow.formats.annotation.submission import product_tags
from marlow.formats.gff_row import row_of
from marlow_kernels.cds_pieces import phases
from marlow_kernels.gff_lines import Lines, sorted_lines

GFF3_HEADER = "##gff-version 3.1.26\n"
#: Column 2 of our rows.
SOURCE = "Marlow"
#: The attributes of a transcript that its CDS rows carry too.
CDS_TAGS = ("product", "ec_number", "protein_id", "pseudo", *EXCEPTION_TAGS)
#: Sorting by start may put another isoform before the main one, so the gene's row names it.
MAIN_TAG = "main_transcript"
#: GTF may give a gene and its transcript one name. GFF3 may not, and keeps it as `gene_id`.
GENE_SUFFIX = ".gene"
#: On a `region` row: what the sequence was taken for, if it is not of the organism.
CONTAMINANT = "contaminant"

# The specification would also escape rarer punctuation in sequence names, but then the tools
# that read GFF3 beside a FASTA file no longer find the sequence.
_RESERVED_IN_SEQID = re.compile(r"^[#>\"]|[%\x00-\x20\x7f]")
_RESERVED_IN_VALUE = re.compile(r"[;=&,%\x00-\x1f\x7f]")


def gff3_lines(annotation: Annotation) -> Iterator[str]:
    """A whole file. A gene that was read from GFF3, and not changed, keeps its own rows."""
    yield GFF3_HEADER
    yield from (sequence_region(*each) for each in annotation.lengths.items())
    yield from annotation.comments
    rows = list(annotation.other_rows)
    for gene in annotation:
        rows += gene.rows or gff3_rows(gene, None, annotation.genetic_code)
    yield from in_order(rows, annotation.lengths)
    if annotation.fasta:
        yield from ("##FASTA\n", annotation.fasta)


@lru_cache(1000)
def escape_seqid(seqid: str) -> str:
    """A sequence's name as column 1 may hold it."""
    return escape(seqid, _RESERVED_IN_SEQID)


def escape_value(text: str) -> str:
    """One value of an attribute, as column 9 may hold it."""
    return escape(text, _RESERVED_IN_VALUE)


def sequence_region(seqid: str, length: int) -> str:
    """The line that declares a sequence. GFF3 has no way to declare an empty one."""
    return f"##sequence-region {escape_seqid(seqid)} 1 {length}\n" if length else ""


def region_rows(
    seqid: str, length: int, genes: Sequence[Gene], known: Attributes, table: int = 1
) -> list[str]:
    """The row that says what is `known` of a sequence, and whether genes cross its origin.

    It also states the genetic code of genes whose own rows, which must not change, do not.
    """
    tags = dict(known)
    silent = (
        gene
        for gene in genes
        if gene.rows and not any("transl_table" in row_of(row).tags for row in gene.rows)
    )
    if code := next(filter(None, (stated_code(gene, table) for gene in silent)), None):
        tags["transl_table"] = [str(code)]
    if any(gene.extent[1] > length for gene in genes):
        tags["Is_circular"] = ["true"]
    text = with_tags(f"ID={escape(seqid, _RESERVED_IN_VALUE)}", tags)
    row = f"{escape_seqid(seqid)}\t{SOURCE}\tregion\t1\t{length}\t.\t+\t.\t{text}\n"
    return [row] if tags and length else []


def format_gene(gene: Gene, locus_tag: str | None = None, table: int = 1) -> str:
    """The sorted rows of one gene."""
    return "".join(in_order(gff3_rows(gene, locus_tag, table)))


def gff3_rows(gene: Gene, locus_tag: str | None = None, table: int = 1) -> Iterator[str]:
    """The gene, transcript, exon, CDS and UTR rows of one gene, with probabilities as scores.

    With `locus_tag`, they have the attributes that a submission to NCBI needs. CDS rows state
    the gene's genetic code, or else `table` unless that is the standard one.
    """
    best = max((t.probability for t in gene.transcripts if t.probability is not None), default=None)
    names = {each.id for each in gene.transcripts if each.type != NO_TRANSCRIPT}
    gene_id = escape(gene.id + GENE_SUFFIX * (gene.id in names), _RESERVED_IN_VALUE)
    tags = with_tags(f"ID={gene_id}", {"gene_id": [gene.id]} if gene.id in names else {})
    if locus_tag:
        tags += f";locus_tag={locus_tag}{_partial_tags(gene.transcripts, gene.strand, gene.span)}"
    elif any(t.partial5 or t.partial3 for t in gene.transcripts):
        tags += ";partial=true"
    kind, line = "pseudogene" if gene.biotype == "pseudogene" else "gene", lines_of(gene).of
    yield line(kind, gene.extent, with_tags(tags, gene_tags(gene)), best)
    code = f";transl_table={number}" if (number := stated_code(gene, table)) else ""
    for isoform, transcript in enumerate(gene.transcripts, 1):
        if transcript.type == NO_TRANSCRIPT:
            continue
        name, cds = escape(transcript.id, _RESERVED_IN_VALUE), transcript.cds
        is_alive = cds and gene.biotype != "pseudogene"
        product = product_tags(locus_tag, isoform, gene) if locus_tag and is_alive else ""
        partial = _partial_tags([transcript], gene.strand, transcript.extent)
        stated = {**transcript_tags(transcript, gene.strand), **(pseudo_tags(gene) if cds else {})}
        tags = with_tags(f"ID={name};Parent={gene_id}{partial}{product}", stated)
        yield line(gene.type_of(transcript), transcript.extent, tags, transcript.probability)
        of_cds, in_line = cds_tags(stated), transcript.is_in_line(gene.strand)
        scores = transcript.exon_scores
        for exon in sorted(transcript.exon_path(gene.strand)):
            partial = _partial_tags([transcript], gene.strand, exon[:2]) if locus_tag else ""
            yield line("exon", exon, f"Parent={name}{partial}", scores.get(exon[:2]))
        # Only Marlow's own mRNA rows are believed about open ends, and a UTR hides them there.
        on_cds = locus_tag or gene.source not in ("", SOURCE) or transcript.untranslated
        path = transcript.path(gene.strand) if cds else []
        for piece, phase in sorted(phases(path, transcript.phase)):
            partial = _partial_tags([transcript], gene.strand, piece[:2]) if on_cds else ""
            part = "" if in_line else f";part={path.index(piece) + 1}"
            tags = with_tags(f"ID={name}.cds;Parent={name}{partial}{product}{code}{part}", of_cds)
            yield line("CDS", piece, tags, scores.get(piece[:2]), phase)
        for end, pieces in zip(("five", "three"), transcript.utrs(gene.strand), strict=True):
            for span in pieces if in_line else ():
                yield line(f"{end}_prime_UTR", span, f"Parent={name}")


def gene_tags(gene: Gene) -> Attributes:
    """Its attributes, and those that state its biotype."""
    biotype = (
        {} if gene.biotype in (PROTEIN_CODING, NO_TRANSCRIPT) else {"gene_biotype": [gene.biotype]}
    )
    tags = {**biotype, **pseudo_tags(gene), **gene.attributes}
    if len(gene.transcripts) > 1:
        tags[MAIN_TAG] = [gene.main.id]
    return tags


def pseudo_tags(gene: Gene) -> Attributes:
    return {"pseudo": ["true"]} if gene.biotype == "pseudogene" else {}


def transcript_tags(transcript: Transcript, strand: str) -> Attributes:
    """Its attributes, and those that state its exceptions."""
    if not transcript.exceptions:
        return transcript.attributes
    return {**transcript.attributes, **exception_tags(transcript, strand)}


def stated_attribute(gene: Gene, tag: str) -> Sequence[str]:
    """The gene's values, or else its main isoform's."""
    return values_of(gene.attributes.get(tag) or gene.main.attributes.get(tag, ()))


def cds_tags(tags: Attributes) -> Attributes:
    """Those of a transcript's that belong to its protein."""
    return {tag: tags[tag] for tag in CDS_TAGS if tag in tags}


def stated_code(gene: Gene, table: int) -> int | None:
    """The `transl_table` of its CDS rows."""
    return gene.genetic_code or (None if table == 1 else table)


def with_tags(tags: str, attributes: Attributes) -> str:
    """Column 9, with those of the attributes that it does not have yet."""
    for tag, values in attributes.items():
        if f";{tag}=" not in f";{tags}":
            text = ",".join(escape(value, _RESERVED_IN_VALUE) for value in values_of(values))
            tags += f";{escape(tag, _RESERVED_IN_VALUE)}={text}" if text else ""
    return tags


def values_of(values: Sequence[str]) -> Sequence[str]:
    """A lone string is one value, not one for each letter."""
    return [values] if isinstance(values, str) else values


def lines_of(gene: Gene) -> Lines:
    """What makes its lines of GFF3 or GTF."""
    return Lines(escape_seqid(gene.seqid), gene.source or SOURCE, gene.strand)


def in_order(rows: Iterable[str], sequences: Iterable[str] = ()) -> list[str]:
    """By sequence, these first, and by start, as tabix needs. Parents stay before children."""
    return sorted_lines(rows, map(escape_seqid, sequences))


def escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(lambda match: quote(match[0]), text) if reserved.search(text) else text


def open_ends(transcripts: Sequence[Transcript], strand: str, span: Interval) -> Attributes:
    """NCBI's attributes for the open ends of a row. They say left and right, not 5' and 3'."""
    tags = {}
    for each in (each for each in transcripts if each.partial5 or each.partial3):
        path = each.path(strand)
        for is_open, (start, end, sign), is_five in (
            (each.partial5, path[0], True),
            (each.partial3, path[-1], False),
        ):
            is_left = is_five != (sign == "-")
            if is_open and is_left and start == span[0]:
                tags["start_range"] = [".", str(start + 1)]
            elif is_open and not is_left and end == span[1]:
                tags["end_range"] = [str(end), "."]
    return {"partial": ["true"], **dict(sorted(tags.items(), reverse=True))} if tags else {}


def _partial_tags(transcripts: Sequence[Transcript], strand: str, span: Interval) -> str:
    return with_tags("", open_ends(transcripts, strand, span))
