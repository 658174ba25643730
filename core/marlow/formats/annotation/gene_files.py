"""Writing predicted genes: as GFF3 or GTF, and their proteins and coding sequences as FASTA."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack

from marlow.data.annotation import Gene
from marlow.data.genetic_code import coding_sequence, genetic_code, protein
from marlow.data.sequences import Record
from marlow.formats.annotation.gff3_output import GFF3_HEADER, format_gene, sequence_region
from marlow.formats.annotation.gtf_output import format_gtf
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

    Its genes come in order and never overlap, so the rows are sorted.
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
        current = None
        for (seqid, letters), genes in found:
            if seqid != current and not gtf:
                stream.write(sequence_region(current := seqid, len(letters)))
            for gene in genes:
                count += 1
                tag = f"{locus_tag}_{count:06}" if locus_tag else None
                rows.write(format_gtf(gene, table) if gtf else format_gene(gene, tag, table))
            if copy:
                copy.writelines(format_gtf(gene, table) for gene in genes)
            for strand, each in ((gene.strand, t) for gene in genes for t in gene.transcripts):
                if protein_fasta:
                    protein_fasta.write(fasta_entry(each.id, protein(letters, strand, each, code)))
                if cds_fasta:  # From the first whole codon, as FASTA cannot state a phase.
                    bases = coding_sequence(letters, strand, each)[each.phase :]
                    cds_fasta.write(fasta_entry(each.id, bases.decode()))
        rows.seek(0)
        shutil.copyfileobj(rows, stream)
    return count
