"""Writing predicted genes: as GFF3 or GTF, and their proteins and coding sequences as FASTA."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain

from marlow.data.annotation import Annotation, Attributes, Gene, Transcript
from marlow.data.cds_exceptions import Edited, TransSpliced
from marlow.data.genetic_code import coding_sequence, residues_of, start_codons
from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.formats.annotation.details import is_detail
from marlow.formats.annotation.exception_tags import with_exceptions
from marlow.formats.annotation.gff3_output import (
    GFF3_HEADER,
    escape,
    gff3_rows,
    in_order,
    region_rows,
    sequence_region,
)
from marlow.formats.annotation.gtf_output import contaminant_rows, gtf_rows
from marlow.formats.annotation.locus_tags import LocusTags, locus_tag_of
from marlow.formats.fasta import fasta_entry
from marlow.formats.files import FilePath, read_text, write_text
from marlow.formats.seals import write_sealed

PROTEINS, MAIN_PROTEINS = "proteins.faa", "main-proteins.faa"
_SPACE = re.compile(r"\s")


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
    regions: Mapping[str, Attributes] | None = None,
    comments: Sequence[str] = (),
) -> int:
    """Write each sequence's genes as they come, under a genetic code. Returns their number."""
    tags, count = LocusTags(locus_tag), 0
    with ExitStack() as stack:
        stream = stack.enter_context(write_sealed(output))
        # tabix fails on a directive between rows, so rows wait until every sequence is declared.
        rows = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))
        protein_fasta = stack.enter_context(write_text(proteins)) if proteins else None
        cds_fasta = stack.enter_context(write_text(cds)) if cds else None
        copy = stack.enter_context(write_sealed(gtf_copy)) if gtf_copy else None
        stream.write("" if gtf else GFF3_HEADER)
        for file in stream, copy:
            if file:
                file.writelines(comments)
        for (seqid, letters), untagged in found:
            genes = list(map(tags.tagged, untagged))
            count += len(genes)
            stream.write("" if gtf else sequence_region(seqid, len(letters)))
            whole = region_rows(seqid, len(letters), genes, (regions or {}).get(seqid, {}), table)
            for file, is_gtf in (rows, gtf), (copy, True):
                if file:
                    file.writelines(contaminant_rows(whole) if is_gtf else whole)
                    lines = (_rows(gene, table, is_gtf, bool(locus_tag)) for gene in genes)
                    file.writelines(in_order(chain.from_iterable(lines)))
            for gene in genes if protein_fasta or cds_fasta else ():
                for header, each in _coding_entries(gene):
                    if protein_fasta:
                        code = gene.genetic_code or table
                        residues = translation(letters, gene.strand, each, code)
                        protein_fasta.write(fasta_entry(header, residues))
                    if cds_fasta:
                        bases = whole_codons(letters, gene.strand, each)
                        cds_fasta.write(fasta_entry(header, bases.decode()))
        rows.seek(0)
        shutil.copyfileobj(rows, stream)
    return count


def _rows(gene: Gene, table: int, gtf: bool, for_ncbi: bool) -> Iterable[str]:
    """A gene that has rows of its own, as a curated one does, is written as those."""
    tag = locus_tag_of(gene)
    if gtf:
        return gtf_rows(gene, table, tag)
    return gene.rows or gff3_rows(gene, tag if for_ncbi else None, table)


def _coding_entries(gene: Gene) -> Iterator[tuple[str, Transcript]]:
    tag = f" [locus_tag={_word(tag)}]" if (tag := locus_tag_of(gene)) else ""
    for each in gene.transcripts:
        if each.cds and _is_translated(gene, each):
            yield fasta_name(each) + tag, each


def _is_translated(gene: Gene, isoform: Transcript) -> bool:
    is_whole = all(each.pieces for each in isoform.excepted(TransSpliced))
    return is_whole and gene.biotype != "pseudogene" and not gene.misfit


def fasta_name(isoform: Transcript | Gene) -> str:
    """Its ID, as the first word of a header."""
    return _word(isoform.id)


def _word(text: str) -> str:
    return escape(text, _SPACE)


def whole_codons(letters: bytes, strand: str, isoform: Transcript) -> bytes:
    """The CDS from its first whole codon, as FASTA cannot state a phase. It may cross an origin."""
    return _spliced(letters, strand, isoform)[isoform.phase :]


def _spliced(letters: bytes, strand: str, isoform: Transcript) -> bytes:
    if (beyond := isoform.cds[-1][1] - len(letters)) > 0:
        letters += letters[:beyond]
    return coding_sequence(letters, strand, isoform)


def translation(letters: bytes, strand: str, isoform: Transcript, table: int) -> str:
    """Its protein, as its exceptions have it and without the stop. A start codon is M."""
    isoform = with_exceptions(isoform)
    if stated := next((each.protein for each in isoform.excepted(Edited) if each.protein), ""):
        return stated
    bases = _spliced(letters, strand, isoform)
    residues = residues_of(bases, strand, isoform, table, len(letters))
    if not (residues[:1] in "M" or isoform.partial5) and bases[:3].decode() in start_codons(table):
        residues = "M" + residues[1:]
    return residues.removesuffix("*")


def protein_and_cds(gene: Gene, isoform: Transcript, genes: Annotation) -> tuple[str, str]:
    """As the FASTA files have them, from the genome that `genes` has been given."""
    if not (isoform.cds and _is_translated(gene, isoform)):
        cause = gene.flaw if isoform.cds else "it has no CDS"
        raise MarlowError(f"'{isoform.id}' has no protein: {cause or gene.biotype}")
    if not genes.genome:
        raise MarlowError("these genes lack their genome: use `genes.with_genome(FASTA)`")
    if isoform.cds[0][0] >= len(letters := genes.genome.get(gene.seqid, b"")):
        raise MarlowError(f"'{isoform.id}' lies outside the genome; is it the annotation's?")
    protein = translation(letters, gene.strand, isoform, gene.genetic_code or genes.genetic_code)
    return protein, whole_codons(letters, gene.strand, isoform).decode()


def main_proteins(genes: Annotation, genome: Mapping[str, bytes]) -> dict[str, str]:
    """The protein of each gene's main isoform, by the gene's ID. Not every gene has one."""
    proteins = {}
    for gene in genes.coding():
        if _is_translated(gene, gene.main):
            main, table = gene.main, gene.genetic_code or genes.genetic_code
            proteins[gene.id] = translation(genome[gene.seqid], gene.strand, main, table)
    return proteins


def isoform_proteins(genes: Annotation, genome: Mapping[str, bytes]) -> dict[str, str]:
    """Every protein, by the name that it has in FASTA."""
    return {
        fasta_name(each): translation(
            genome[gene.seqid], gene.strand, each, gene.genetic_code or genes.genetic_code
        )
        for gene in genes
        for _, each in _coding_entries(gene)
    }


def written_proteins(path: FilePath) -> dict[str, str]:
    """As `isoform_proteins`, from a file that `write_genes` wrote."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    with read_text(path) as stream:
        return {header.partition(" ")[0]: text for header, text in SimpleFastaParser(stream)}


def write_main_proteins(genes: Annotation, genome: Mapping[str, bytes], path: FilePath) -> None:
    """One protein for each gene, under the header that it has among all of them."""
    proteins = main_proteins(genes, genome)
    with write_text(path) as stream:
        for gene in genes:
            if gene.id in proteins:
                header, _ = next(_coding_entries(gene))
                stream.write(fasta_entry(header, proteins[gene.id]))


def in_file_order(genes: Iterable[Gene], genome: Mapping[str, bytes]) -> list[Gene]:
    ranks = {seqid: rank for rank, seqid in enumerate(genome)}
    return sorted(genes, key=lambda gene: (ranks[gene.seqid], gene.extent[0]))


def write_gene_files(
    genes: Annotation,
    genome: Mapping[str, bytes],
    gff3: FilePath,
    proteins: FilePath | None = None,
    cds: FilePath | None = None,
    gtf: FilePath | None = None,
    *,
    locus_tag: str | None = None,
    regions: Mapping[str, Attributes] | None = None,
) -> None:
    """`write_genes`, for genes in memory and in any order."""
    found: dict[str, list[Gene]] = {seqid: [] for seqid in genome}
    for gene in in_file_order(genes, genome):
        found[gene.seqid].append(gene)
    stream = ((Record(seqid, genome[seqid]), some) for seqid, some in found.items())
    write_genes(
        stream,
        genes.genetic_code,
        gff3,
        proteins,
        cds,
        gtf_copy=gtf,
        locus_tag=locus_tag,
        regions=regions,
        comments=list(filter(is_detail, genes.comments)),
    )
