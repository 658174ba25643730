"""Writing predicted genes: as GFF3, and their proteins and coding sequences as FASTA."""

from collections.abc import Iterable
from contextlib import ExitStack

from marlow.formats.fasta import Record, fasta_entry
from marlow.formats.files import FilePath, write_text
from marlow.formats.gff3_output import GFF3_HEADER, format_gene, sequence_region
from marlow.genes.annotation import Gene
from marlow.genes.genetic_code import coding_sequence, genetic_code, protein


def write_genes(
    found: Iterable[tuple[Record, list[Gene]]],
    table: int,
    output: FilePath,
    proteins: FilePath | None = None,
    cds: FilePath | None = None,
) -> int:
    """Write what `find_genes` streams, under a genetic code. Returns how many genes there are."""
    code, count = genetic_code(table), 0
    with ExitStack() as stack:
        gff3 = stack.enter_context(write_text(output))
        protein_fasta = stack.enter_context(write_text(proteins)) if proteins else None
        cds_fasta = stack.enter_context(write_text(cds)) if cds else None
        gff3.write(GFF3_HEADER)
        current = None
        for (seqid, letters), genes in found:
            if seqid != current:
                gff3.write(sequence_region(current := seqid, len(letters)))
            gff3.writelines(map(format_gene, genes))
            count += len(genes)
            for strand, each in ((gene.strand, t) for gene in genes for t in gene.transcripts):
                if protein_fasta:
                    protein_fasta.write(fasta_entry(each.id, protein(letters, strand, each, code)))
                if cds_fasta:  # From the first whole codon, as FASTA cannot state a phase.
                    bases = coding_sequence(letters, strand, each)[each.phase :]
                    cds_fasta.write(fasta_entry(each.id, bases.decode()))
    return count
