"""Writing genes as GFF3, specification 1.26."""

import re
from urllib.parse import quote

from marlow.genes.annotation import Gene, Interval, Transcript

GFF3_HEADER = "##gff-version 3.1.26\n"
#: Column 2 of our rows.
SOURCE = "Marlow"

# The specification would also escape rarer punctuation in sequence names, but then the tools
# that read GFF3 beside a FASTA file no longer find the sequence.
_RESERVED_IN_SEQID = re.compile(r"^[#>]|[%\x00-\x20\x7f]")
_RESERVED_IN_VALUE = re.compile(r"[;=&,%\x00-\x1f\x7f]")


def escape_seqid(seqid: str) -> str:
    """A sequence's name as column 1 may hold it."""
    return _escape(seqid, _RESERVED_IN_SEQID)


def sequence_region(seqid: str, length: int) -> str:
    """The line that declares a sequence. GFF3 has no way to declare an empty one."""
    return f"##sequence-region {escape_seqid(seqid)} 1 {length}\n" if length else ""


def format_gene(gene: Gene) -> str:
    """The gene, mRNA, exon and CDS rows of one gene, with probabilities as scores."""
    seqid = escape_seqid(gene.seqid)

    def row(kind: str, span: Interval, probability: float | None, phase: str, tags: str) -> str:
        score = "." if probability is None else f"{probability:.3f}"
        place = f"{span[0] + 1}\t{span[1]}"
        return f"{seqid}\t{SOURCE}\t{kind}\t{place}\t{score}\t{gene.strand}\t{phase}\t{tags}\n"

    gene_id = _escape(gene.id, _RESERVED_IN_VALUE)
    best = max((t.probability for t in gene.transcripts if t.probability is not None), default=None)
    partial = ";partial=true" if any(t.partial5 or t.partial3 for t in gene.transcripts) else ""
    rows = [row("gene", gene.span, best, ".", f"ID={gene_id}{partial}")]
    for transcript in gene.transcripts:
        name = _escape(transcript.id, _RESERVED_IN_VALUE)
        span = transcript.cds[0][0], transcript.cds[-1][1]
        partial = _partial_tags(transcript, gene.strand)
        tags = f"ID={name};Parent={gene_id}{partial}"
        rows.append(row("mRNA", span, transcript.probability, ".", tags))
        scores = transcript.exon_probabilities or [None] * len(transcript.cds)
        phases = _phases(transcript, gene.strand)
        for piece, score, phase in zip(transcript.cds, scores, phases, strict=True):
            rows.append(row("exon", piece, score, ".", f"Parent={name}"))
            rows.append(row("CDS", piece, score, str(phase), f"ID={name}.cds;Parent={name}"))
    return "".join(rows) + "###\n"


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(lambda match: quote(match[0]), text)


def _phases(transcript: Transcript, strand: str) -> list[int]:
    """The bases before the first whole codon of each piece, in the order of `cds`."""
    step = 1 if strand == "+" else -1
    phases = [transcript.phase]
    for start, end in transcript.cds[::step][:-1]:
        phases.append((phases[-1] - (end - start)) % 3)
    return phases[::step]


def _partial_tags(transcript: Transcript, strand: str) -> str:
    """NCBI's attributes for open ends. They speak of left and right, not of 5' and 3'."""
    left, right = (transcript.partial5, transcript.partial3)[:: 1 if strand == "+" else -1]
    return (
        (";partial=true" if left or right else "")
        + (f";start_range=.,{transcript.cds[0][0] + 1}" if left else "")
        + (f";end_range={transcript.cds[-1][1]},." if right else "")
    )
