"""A stretch of a species' sequence as a genome of its own, and how well its genes are found."""

from dataclasses import replace

import marlow
from marlow.formats.fasta import fasta_entry, read_genome


def write_fasta(path, genome):
    path.write_text("".join(fasta_entry(name, each.decode()) for name, each in genome.items()))
    return path


def stretch(stem, start=0, end=None):
    """The genome and the coding genes that lie wholly in it. `stem` has one sequence."""
    [(seqid, letters)] = read_genome(f"{stem}.fa.gz")
    end = end or len(letters)

    def moved(isoform):
        cds = tuple((a - start, b - start) for a, b in isoform.cds)
        return replace(isoform, cds=cds, untranslated=(), exceptions=())

    genes = [
        replace(gene, transcripts=tuple(moved(each) for each in gene.transcripts if each.cds))
        for gene in marlow.read_annotation(f"{stem}.gff3.gz").coding()
        if start <= gene.span[0] and gene.span[1] <= end
    ]
    return {seqid: letters[start:end]}, genes


def right_genes(found, known):
    """The known genes of which an isoform is the main one of a gene that was found."""
    mains = {(gene.seqid, gene.main.cds) for gene in found}
    return sum(any((g.seqid, each.cds) in mains for each in g.transcripts) for g in known)


def gene_f1(found, known):
    return f"{200 * right_genes(found, known) / (len(found) + len(known)):.1f}"
