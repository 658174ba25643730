"""Writing genes as GTF 2.2, whose CDS leaves out the stop codon."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from marlow.data.annotation import Annotation, Attributes, Gene, Transcript, part_of
from marlow.formats.annotation.details import is_detail
from marlow.formats.annotation.gff3_output import (
    CONTAMINANT,
    SOURCE,
    cds_tags,
    escape,
    gene_tags,
    in_order,
    lines_of,
    open_ends,
    pseudo_tags,
    stated_code,
    transcript_tags,
    values_of,
)
from marlow_kernels.cds_pieces import phases
from marlow_kernels.gff_lines import Lines
from marlow_kernels.gff_rows import GTF_ESCAPE

_RESERVED = re.compile(rf'[";\x00-\x1f\x7f]|{GTF_ESCAPE.pattern}')
_RESERVED_IN_TAG = re.compile(r'[";=% \x00-\x1f\x7f]')


def gtf_lines(annotation: Annotation) -> list[str]:
    """A whole file. GTF has no place for what belongs to no gene."""
    rows = list(contaminant_rows(annotation.other_rows))
    for gene in annotation:
        rows += gtf_rows(gene, annotation.genetic_code)
    return [*filter(is_detail, annotation.comments), *in_order(rows, annotation.lengths)]


def contaminant_rows(gff3: Iterable[str]) -> Iterator[str]:
    """Of these rows, as GTF. Without them, a contaminant would be submitted from this file."""
    for row in gff3:
        if found := re.fullmatch(rf"(.*\t)(?:.*;)?{CONTAMINANT}=(\w+).*\n", row):
            yield f'{found[1]}gene_id ""; transcript_id ""; {CONTAMINANT} "{found[2]}";\n'


def gtf_rows(gene: Gene, table: int = 1, locus_tag: str = "") -> list[str]:
    """The transcript, exon, CDS and codon rows of one gene, and its own row if that says more."""
    rows, lines, gene_id = [], lines_of(gene), f'gene_id "{escape(gene.id, _RESERVED)}";'
    if (more := _tags(gene_tags(gene))) or gene.source not in ("", SOURCE):
        rows.append(lines.of("gene", gene.extent, gene_id + more))
    for each in gene.transcripts:
        ids = f'{gene_id} transcript_id "{escape(each.id, _RESERVED)}";'
        stated = own = dict(transcript_tags(each, gene.strand).items())
        if locus_tag:
            ids += _tags({"locus_tag": [locus_tag]})
            own = {tag: values for tag, values in stated.items() if tag != "locus_tag"}
        if not each.cds:
            ends = open_ends([each], gene.strand, each.extent)
            own = {"transcript_biotype": [gene.type_of(each)], **ends, **own}
        rows.append(lines.of("transcript", each.extent, ids + _tags(own), each.probability))
        scores = each.exon_scores
        for exon in sorted(each.exon_path(gene.strand)):
            rows.append(lines.of("exon", exon, ids, scores.get(exon[:2]) if scores else None))
        if each.cds:
            # A GTF reader may see no other rows of the gene.
            of_cds = {**pseudo_tags(gene), **cds_tags(stated)}
            if code := stated_code(gene, table):
                of_cds["transl_table"] = [str(code)]
            rows += _coding_rows(lines, gene, each, ids, ids + _tags(of_cds))
    return rows


def _coding_rows(
    lines: Lines, gene: Gene, transcript: Transcript, ids: str, of_cds: str
) -> list[str]:
    """Those of the CDS, and of its codons."""
    rows, length, whole = [], transcript.coding_bases, transcript.path(gene.strand)
    path = part_of(whole, 0, length if transcript.partial3 or length <= 3 else length - 3)
    # A missing codon row says "partial" only if other genes of its source have one.
    says = (transcript.partial5 or transcript.partial3) and gene.source not in ("", SOURCE)
    in_line = transcript.is_in_line(gene.strand)
    for piece, frame in sorted(phases(path, transcript.phase)):
        tags = of_cds + _tags(open_ends([transcript], gene.strand, piece[:2])) if says else of_cds
        tags += "" if in_line else f' part "{path.index(piece) + 1}";'
        rows.append(lines.of("CDS", piece, tags, None, frame))
    for kind, first, is_open in (
        ("start_codon", 0, transcript.partial5),
        ("stop_codon", length - 3, transcript.partial3),
    ):
        for piece, frame in () if is_open else sorted(phases(part_of(whole, first, first + 3), 0)):
            rows.append(lines.of(kind, piece, ids, None, frame))
    return rows


def _tags(attributes: Attributes) -> str:
    """GTF repeats a tag for each of its values."""
    text = ""
    for tag, values in attributes.items():
        for value in values_of(values):
            text += f' {_name_of(tag)} "{escape(value, _RESERVED)}";'
    return text


@lru_cache(1000)
def _name_of(tag: str) -> str:
    """A GFF3 file's own `gene_id` is not ours."""
    return "original_" * (tag in ("gene_id", "transcript_id")) + escape(tag, _RESERVED_IN_TAG)
