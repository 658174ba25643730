"""Writing genes as GTF 2.2, whose CDS leaves out the stop codon."""

import re
from collections.abc import Iterator

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.formats.annotation.gff3_output import escape, feature_row, in_order, phases

_RESERVED = re.compile(r'[";\x00-\x1f\x7f]')


def format_gtf(gene: Gene, table: int = 1) -> str:
    """The transcript, exon, CDS, start_codon and stop_codon rows of one gene."""
    return in_order([row for each in gene.transcripts for row in _rows(gene, each, table)])


def _rows(gene: Gene, transcript: Transcript, table: int) -> Iterator[tuple[int, str]]:
    gene_id, name = escape(gene.id, _RESERVED), escape(transcript.id, _RESERVED)
    tags = f'gene_id "{gene_id}"; transcript_id "{name}";'
    span = transcript.cds[0][0], transcript.cds[-1][1]
    yield feature_row(gene, "transcript", span, transcript.probability, ".", tags)
    scores = transcript.exon_probabilities or [None] * len(transcript.cds)
    for piece, score in zip(transcript.cds, scores, strict=True):
        yield feature_row(gene, "exon", piece, score, ".", tags)
    length = sum(end - start for start, end in transcript.cds)
    coding = length if transcript.partial3 else length - 3
    for kind, first, last, phase in [
        ("CDS", 0, coding, transcript.phase),
        ("start_codon", 0, 0 if transcript.partial5 else 3, 0),
        ("stop_codon", coding, length, 0),
    ]:
        pieces = _stretch(transcript, gene.strand, first, last)
        code = f' transl_table "{table}";' if kind == "CDS" and table != 1 else ""
        for piece, frame in zip(pieces, phases(pieces, gene.strand, phase), strict=True):
            yield feature_row(gene, kind, piece, None, str(frame), tags + code)


def _stretch(transcript: Transcript, strand: str, first: int, last: int) -> list[Interval]:
    """Where the bases from `first` to `last` of the spliced CDS lie. An intron may part them."""
    pieces, before = [], 0
    for start, end in transcript.cds[:: 1 if strand == "+" else -1]:
        low, high = max(first - before, 0), min(last - before, end - start)
        if low < high:
            pieces.append((start + low, start + high) if strand == "+" else (end - high, end - low))
        before += end - start
    return sorted(pieces)
