"""Writing genes as GFF3, specification 1.26."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.formats.annotation.submission import product_tags

GFF3_HEADER = "##gff-version 3.1.26\n"
#: Column 2 of our rows.
SOURCE = "Marlow"

# The specification would also escape rarer punctuation in sequence names, but then the tools
# that read GFF3 beside a FASTA file no longer find the sequence.
_RESERVED_IN_SEQID = re.compile(r"^[#>\"]|[%\x00-\x20\x7f]")
_RESERVED_IN_VALUE = re.compile(r"[;=&,%\x00-\x1f\x7f]")


def escape_seqid(seqid: str) -> str:
    """A sequence's name as column 1 may hold it."""
    return escape(seqid, _RESERVED_IN_SEQID)


def sequence_region(seqid: str, length: int) -> str:
    """The line that declares a sequence. GFF3 has no way to declare an empty one."""
    return f"##sequence-region {escape_seqid(seqid)} 1 {length}\n" if length else ""


def format_gene(gene: Gene, locus_tag: str | None = None, table: int = 1) -> str:
    """The gene, mRNA, exon and CDS rows of one gene, with probabilities as scores.

    With `locus_tag`, they have the attributes that a submission to NCBI needs. CDS rows state
    the genetic code `table` unless it is the standard one.
    """
    gene_id = escape(gene.id, _RESERVED_IN_VALUE)
    best = max((t.probability for t in gene.transcripts if t.probability is not None), default=None)
    tags = f"ID={gene_id}"
    if locus_tag:
        tags += f";locus_tag={locus_tag}{_partial_tags(gene.transcripts, gene.strand, gene.span)}"
    elif any(t.partial5 or t.partial3 for t in gene.transcripts):
        tags += ";partial=true"
    code = "" if table == 1 else f";transl_table={table}"
    rows = [feature_row(gene, "gene", gene.span, best, ".", tags)]
    for isoform, transcript in enumerate(gene.transcripts, 1):
        name = escape(transcript.id, _RESERVED_IN_VALUE)
        span = transcript.cds[0][0], transcript.cds[-1][1]
        product = product_tags(locus_tag, isoform) if locus_tag else ""
        partial = _partial_tags([transcript], gene.strand, span)
        tags = f"ID={name};Parent={gene_id}{partial}{product}"
        rows.append(feature_row(gene, "mRNA", span, transcript.probability, ".", tags))
        scores = transcript.exon_probabilities or [None] * len(transcript.cds)
        frames = phases(transcript.cds, gene.strand, transcript.phase)
        for piece, score, phase in zip(transcript.cds, scores, frames, strict=True):
            partial = _partial_tags([transcript], gene.strand, piece) if locus_tag else ""
            tags = f"ID={name}.cds;Parent={name}{partial}{product}{code}"
            rows.append(feature_row(gene, "exon", piece, score, ".", f"Parent={name}{partial}"))
            rows.append(feature_row(gene, "CDS", piece, score, str(phase), tags))
    return in_order(rows)


def feature_row(
    gene: Gene, kind: str, span: Interval, probability: float | None, phase: str, tags: str
) -> tuple[int, str]:
    """A line of GFF3 or GTF, after the start that it is sorted by."""
    score = "." if probability is None else f"{probability:.3f}"
    place = f"{span[0] + 1}\t{span[1]}\t{score}\t{gene.strand}"
    return span[0], f"{escape_seqid(gene.seqid)}\t{SOURCE}\t{kind}\t{place}\t{phase}\t{tags}\n"


def in_order(rows: list[tuple[int, str]]) -> str:
    """By start, as tabix needs. The sort is stable, so parents stay before their children."""
    return "".join(line for _, line in sorted(rows, key=lambda row: row[0]))


def escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(lambda match: quote(match[0]), text)


def phases(pieces: Sequence[Interval], strand: str, first: int) -> list[int]:
    """The bases before the first whole codon of each piece, given those of the 5' piece."""
    step = 1 if strand == "+" else -1
    found = []
    for start, end in pieces[::step]:
        found.append(first)
        first = (first - (end - start)) % 3
    return found[::step]


def _partial_tags(transcripts: Sequence[Transcript], strand: str, span: Interval) -> str:
    """NCBI's attributes for the open ends of a row. They say left and right, not 5' and 3'."""
    ends = [(t.cds, (t.partial5, t.partial3)[:: 1 if strand == "+" else -1]) for t in transcripts]
    left = any(is_open[0] and cds[0][0] == span[0] for cds, is_open in ends)
    right = any(is_open[1] and cds[-1][1] == span[1] for cds, is_open in ends)
    return (
        (";partial=true" if left or right else "")
        + (f";start_range=.,{span[0] + 1}" if left else "")
        + (f";end_range={span[1]},." if right else "")
    )
