"""Reading UCSC's genePred and refFlat, a transcript to a row."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from marlow.data.annotation import PROTEIN_CODING, UNTYPED_RNA, Gene, Transcript, outside
from marlow.formats.rows import checked_span, whole_number, whole_numbers


def is_gene_pred(columns: list[str]) -> bool:
    return len(columns) >= 10 and bool({"+", "-"} & set(columns[2:4]))


def named_apart(genes: Iterable[Gene]) -> list[Gene]:
    """UCSC gives one name to every place where a transcript aligns, and GFF3 may not."""
    seen: Counter[str] = Counter()
    found = []
    for gene in genes:
        seen[gene.id] += 1
        if seen[gene.id] > 1:
            name = f"{gene.id}_{seen[gene.id]}"
            gene = replace(gene, id=name, transcripts=(replace(gene.main, id=name),))
        found.append(gene)
    return found


def gene_pred(_: int, columns: list[str]) -> Gene:
    """refFlat puts the gene's name first, and UCSC's database tables a bin number."""
    if columns[2:3] not in (["+"], ["-"]):
        columns = columns[1:]
    if len(columns) < 10 or columns[2] not in ("+", "-"):
        raise ValueError("expected the columns of genePred or refFlat, with a strand of + or -")
    name, seqid, strand = columns[:3]
    left, right, count = map(whole_number, columns[5:8])
    starts, ends = (whole_numbers(column, count) for column in columns[8:10])
    exons = sorted(checked_span(*exon) for exon in zip(starts, ends, strict=True))
    cds = tuple((max(a, left), min(b, right)) for a, b in exons if max(a, left) < min(b, right))
    isoform = Transcript(name, cds, untranslated=outside(exons, cds))
    biotype = PROTEIN_CODING if cds else UNTYPED_RNA
    return Gene(name, seqid, "+" if strand == "+" else "-", (isoform,), biotype=biotype, source=".")
