"""Writing predicted genes: as GFF3 or GTF, and their proteins and coding sequences as FASTA."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from itertools import groupby

from marlow.data.annotation import Annotation, Gene
from marlow.data.genetic_code import coding_sequence, genetic_code, protein
from marlow.data.sequences import Record
from marlow.formats.annotation.gff3_output import GFF3_HEADER, gff3_rows, in_order, sequence_region
from marlow.formats.annotation.gtf_output import gtf_rows
from marlow.formats.authorship import write_sealed
from marlow.formats.fasta import fasta_entry
from marlow.formats.files import FilePath, write_text


def write_genes(
    found: Iterable[tuple[Record, list[Gene]]],
    table: int,
    output: FilePath,
    proteins: FilePath | None = None,
    cds: FilePath | None = None,
    *,
    gtf: bool = False,
    gtf_copy: FilePath | None = None,
    locus_tag: str | None = None,
) -> int:
    """Write what `find_genes` streams, under a genetic code. Returns how many genes there are.

    Genes may overlap, so a sequence's rows wait to be sorted until it is done.
    """
    code, count = genetic_code(table), 0
    with ExitStack() as stack:
        stream = stack.enter_context(write_sealed(output))
        # tabix fails on a directive between rows, so rows wait until every sequence is declared.
        rows = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))
        protein_fasta = stack.enter_context(write_text(proteins)) if proteins else None
        cds_fasta = stack.enter_context(write_text(cds)) if cds else None
        copy = stack.enter_context(write_sealed(gtf_copy)) if gtf_copy else None
        stream.write("" if gtf else GFF3_HEADER)
        for seqid, batches in groupby(found, key=lambda batch: batch[0][0]):
            (_, letters), genes = next(batches)
            genes = [*genes, *(gene for _, more in batches for gene in more)]  # noqa: B031
            stream.write("" if gtf else sequence_region(seqid, len(letters)))
            lines: list[str] = []
            for gene in genes:
                count += 1
                tag = f"{locus_tag}_{count:06}" if locus_tag else None
                lines += gtf_rows(gene, table) if gtf else gff3_rows(gene, tag, table)
            rows.writelines(in_order(lines))
            if copy:
                copy.writelines(in_order(row for gene in genes for row in gtf_rows(gene, table)))
            for strand, each in (
                (gene.strand, t) for gene in genes for t in gene.transcripts if t.cds
            ):
                if protein_fasta:
                    protein_fasta.write(fasta_entry(each.id, protein(letters, strand, each, code)))
                if cds_fasta:  # From the first whole codon, as FASTA cannot state a phase.
                    bases = coding_sequence(letters, strand, each)[each.phase :]
                    cds_fasta.write(fasta_entry(each.id, bases.decode()))
        rows.seek(0)
        shutil.copyfileobj(rows, stream)
    return count


def write_gene_files(
    genes: Annotation,
    genome: Mapping[str, bytes],
    gff3: FilePath,
    proteins: FilePath | None = None,
    cds: FilePath | None = None,
    gtf: FilePath | None = None,
    *,
    locus_tag: str | None = None,
) -> None:
    """`write_genes`, for genes in memory and in any order."""
    found: dict[str, list[Gene]] = {seqid: [] for seqid in genome}
    for gene in sorted(genes, key=lambda gene: gene.extent[0]):
        found[gene.seqid].append(gene)
    stream = ((Record(seqid, genome[seqid]), some) for seqid, some in found.items())
    write_genes(stream, genes.genetic_code, gff3, proteins, cds, gtf_copy=gtf, locus_tag=locus_tag)
