"""The annotation that is carried over, and which of its attributes hold for another genome."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from marlow.data.annotation import Attributes, Gene
from marlow.data.genetic_code import coding_sequence, residues_of
from marlow.data.sequences import Record
from marlow.errors import file_error
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.exception_tags import EXCEPTION_TAGS
from marlow.formats.annotation.gff3_output import MAIN_TAG, values_of
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.annotation.misfits import mostly_misfit
from marlow.formats.annotation.reading import annotation_text, collection_paused, parse_annotation
from marlow.formats.fasta import read_genome
from marlow.formats.files import FilePath
from marlow.genes.assembly.foreign import foreign_sequences
from marlow.genes.matching.marks import EXTRA_COPY as EXTRA_COPY
from marlow.genes.matching.marks import LIFTED_FROM as LIFTED_FROM

ANTICODON = "anticodon"
#: They name the source's records, or give its coordinates.
_OWN_TAGS = {
    *("ID", "Parent", "Derives_from", "gene_id", "transcript_id", "protein_id", "locus_tag"),
    *("old_locus_tag", "orig_transcript_id", "orig_protein_id", "version", "ccdsid"),
    *(ANTICODON, "transl_table", "partial", "start_range", "end_range", "translation"),
    *(LIFTED_FROM, EXTRA_COPY, MAIN_TAG, *EXCEPTION_TAGS),
}
#: They state what was seen of that gene alone.
_SEEN = {
    "inference",
    "experiment",
    "model_evidence",
    "flags",
    "support",
    "bit_score",
    "parent_gene",
}
_REFERENCES = "Dbxref", "dbxref", "db_xref"
#: Databases of sequences, whose entries are the source's; and of functions, which hold for any.
_SEQUENCES = re.compile(r"(?i)(genbank|gi|refseq|ena|embl|ddbj|ccds|ncbi_\w+):")
_FUNCTIONS = re.compile(r"(?i)(go|ec|interpro|[pr]fam|cdd|cog|kog|panther|tigrfam|smart|kegg):")


@dataclass(frozen=True)
class Source:
    genome: Mapping[str, bytes]
    genes: list[Gene]
    genetic_code: int

    def proteins(self, gene: Gene) -> list[str]:
        return proteins_of(gene, self.genome[gene.seqid], self.genetic_code)


class SourceFiles:
    """Each is read once, as it may be a pipe, and checked under a guess of the genetic code."""

    def __init__(self, genome: FilePath, genes: FilePath, guess: int) -> None:
        self._paths, self._guess = (genome, genes), guess
        self._genome, self._text = dict(read_genome(genome)), annotation_text(genes)
        self._genes = self._parsed(guess)

    def under(self, table: int) -> Source:
        """`table` is for the genes that state no genetic code."""
        genes = self._genes if table == self._guess else self._parsed(table)
        if mostly_misfit(genes):
            cause = (
                f"most genes do not translate; are they of another assembly than {self._paths[0]}?"
            )
            raise file_error(self._paths[1], None, cause)
        return Source(self._genome, genes, table)

    def _parsed(self, table: int) -> list[Gene]:
        genes = self._read(table, {})
        return (
            self._read(table, codes) if (codes := _organelle_codes(genes, self._genome)) else genes
        )

    def _read(self, table: int, codes: Mapping[str, int]) -> list[Gene]:
        with collection_paused():
            annotation = parse_annotation(
                self._text, self._paths[1], self._genome, table, codes.get, quiet=True
            )
        if not (genes := [*annotation, *bare_genes(annotation.other_rows)[0]]):
            raise file_error(self._paths[1], None, "holds no gene to carry over")
        return genes


def _organelle_codes(genes: list[Gene], genome: Mapping[str, bytes]) -> dict[str, int]:
    """Of the organelles whose genes do not translate, as most files state no code for them."""
    by_sequence = defaultdict(list)
    for gene in genes:
        by_sequence[gene.seqid].append(gene)
    unfit = [Record(name, genome[name]) for name, own in by_sequence.items() if mostly_misfit(own)]
    if not unfit:
        return {}
    # Late, so that other runs need not load HMMER.
    from marlow.genes.organelles.codes import organelle_code
    from marlow.genes.organelles.families import families

    return {
        name: organelle_code(genome[name], origin, families(origin, ()))
        for name, origin in foreign_sequences(lambda: iter(unfit), {}).items()
        if origin != "bacterium"
    }


def proteins_of(gene: Gene, letters: bytes, table: int) -> list[str]:
    """That of each isoform, without its stop."""
    table, strand = gene.genetic_code or table, gene.strand
    return [
        residues_of(coding_sequence(letters, strand, each), strand, each, table, 0).removesuffix(
            "*"
        )
        for each in gene.transcripts
    ]


def is_carried(gene: Gene) -> bool:
    """Whether it stands for a gene of the source, whose word counts for more than a filter's."""
    return LIFTED_FROM in gene.attributes and EXTRA_COPY not in gene.attributes


def with_lasting_tags(gene: Gene, *, is_itself: bool, follows: bool = False) -> Gene:
    """Only the gene itself, in another assembly, keeps its entries in databases of genes.

    One that `follows` is not judged again, so it keeps what was seen of it.
    """
    dropped = _OWN_TAGS if follows else _OWN_TAGS | _SEEN

    def holds(reference: str) -> bool:
        return bool(not _SEQUENCES.match(reference) if is_itself else _FUNCTIONS.match(reference))

    def lasting(tags: Attributes, name: str, is_symbol: bool) -> Attributes:
        found = {tag: list(values_of(each)) for tag, each in tags.items() if tag not in dropped}
        found |= {tag: list(filter(holds, found[tag])) for tag in _REFERENCES if tag in found}
        kept = {tag: each for tag, each in found.items() if each and (is_symbol or tag != "Name")}
        return {**kept, LIFTED_FROM: [name]}

    def is_name(tags: Attributes, *ids: str) -> bool:
        return "".join(values_of(tags.get("Name", ()))) not in " ".join(ids)

    isoforms = (
        replace(t, attributes=lasting(t.attributes, t.id, is_name(t.attributes, t.id)))
        for t in gene.transcripts
    )
    tags = lasting(gene.attributes, gene.id, is_name(gene.attributes, locus_tag_of(gene)))
    return replace(gene, transcripts=tuple(isoforms), attributes=tags)
