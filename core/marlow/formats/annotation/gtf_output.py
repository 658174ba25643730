"""Writing genes as GTF 2.2, whose CDS leaves out the stop codon."""

import re
from collections.abc import Iterable, Iterator

from marlow.data.annotation import Annotation, Attributes, Gene, Transcript, part_of
from marlow.formats.annotation.details import is_detail
from marlow.formats.annotation.gff3_output import (
    CONTAMINANT,
    SOURCE,
    cds_tags,
    escape,
    feature_row,
    gene_tags,
    in_order,
    open_ends,
    phases,
    pseudo_tags,
    stated_code,
    transcript_tags,
    values_of,
)
from marlow_kernels.gff_rows import GTF_ESCAPE

_RESERVED = re.compile(rf'[";\x00-\x1f\x7f]|{GTF_ESCAPE.pattern}')
_RESERVED_IN_TAG = re.compile(r'[";=% \x00-\x1f\x7f]')


def gtf_lines(annotation: Annotation) -> list[str]:
    """A whole file. GTF has no place for what belongs to no gene."""
    rows = (row for gene in annotation for row in gtf_rows(gene, annotation.genetic_code))
    ordered = in_order([*contaminant_rows(annotation.other_rows), *rows], annotation.lengths)
    return [*filter(is_detail, annotation.comments), *ordered]


def contaminant_rows(gff3: Iterable[str]) -> Iterator[str]:
    """Of these rows, as GTF. Without them, a contaminant would be submitted from this file."""
    for row in gff3:
        if found := re.fullmatch(rf"(.*\t)(?:.*;)?{CONTAMINANT}=(\w+).*\n", row):
            yield f'{found[1]}gene_id ""; transcript_id ""; {CONTAMINANT} "{found[2]}";\n'


def gtf_rows(gene: Gene, table: int = 1, locus_tag: str = "") -> Iterator[str]:
    """The transcript, exon, CDS and codon rows of one gene, and its own row if that says more."""
    gene_id = f'gene_id "{escape(gene.id, _RESERVED)}";'
    if (more := _tags(gene_tags(gene))) or gene.source not in ("", SOURCE):
        yield feature_row(gene, "gene", gene.extent, None, ".", gene_id + more)
    for each in gene.transcripts:
        ids = f'{gene_id} transcript_id "{escape(each.id, _RESERVED)}";'
        ids += _tags({"locus_tag": [locus_tag]}) if locus_tag else ""
        stated = transcript_tags(each, gene.strand)
        own = {tag: v for tag, v in stated.items() if not (locus_tag and tag == "locus_tag")}
        kind = gene.type_of(each)
        of_rna = {"transcript_biotype": [kind], **open_ends([each], gene.strand, each.extent)}
        tags = ids + _tags(own if each.cds else {**of_rna, **own})
        yield feature_row(gene, "transcript", each.extent, each.probability, ".", tags)
        scores = dict(zip(each.cds, each.exon_probabilities, strict=False))
        for exon in sorted(each.exon_path(gene.strand)):
            yield feature_row(gene, "exon", exon, scores.get(exon[:2]), ".", ids)
        if each.cds:
            yield from _coding_rows(gene, each, ids, stated_code(gene, table))


def _coding_rows(gene: Gene, transcript: Transcript, ids: str, table: int | None) -> Iterator[str]:
    length = transcript.coding_bases
    coding = length if transcript.partial3 or length <= 3 else length - 3
    # A GTF reader may see no other rows of the gene.
    stated = {**pseudo_tags(gene), **cds_tags(transcript_tags(transcript, gene.strand))}
    of_cds = _tags(stated | ({"transl_table": [str(table)]} if table else {}))
    # A missing codon row says "partial" only if other genes of its source have one.
    says = (transcript.partial5 or transcript.partial3) and gene.source not in ("", SOURCE)
    in_line, whole = transcript.is_in_line(gene.strand), transcript.path(gene.strand)
    for kind, first, last, phase in [
        ("CDS", 0, coding, transcript.phase),
        ("start_codon", 0, 0 if transcript.partial5 else 3, 0),
        ("stop_codon", length if transcript.partial3 else length - 3, length, 0),
    ]:
        path = part_of(whole, first, last)
        for piece, frame in sorted(phases(path, phase)):
            tags = ids
            if kind == "CDS":
                tags += of_cds
                tags += _tags(open_ends([transcript], gene.strand, piece[:2])) if says else ""
                tags += "" if in_line else f' part "{path.index(piece) + 1}";'
            yield feature_row(gene, kind, piece, None, str(frame), tags)


def _tags(attributes: Attributes) -> str:
    """GTF repeats a tag for each of its values. A GFF3 file's own `gene_id` is not ours."""
    return "".join(
        f" {'original_' * (tag in ('gene_id', 'transcript_id'))}{escape(tag, _RESERVED_IN_TAG)}"
        f' "{escape(value, _RESERVED)}";'
        for tag, values in attributes.items()
        for value in values_of(values)
    )
