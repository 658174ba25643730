"""One version of an annotation, with the coding sequences that were saved beside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.gene_files import fasta_name, whole_codons
from marlow.formats.fasta import read_genome

SAVED = "cds.fna"


class Version(NamedTuple):
    genes: Sequence[Gene]
    #: For each gene, the CDS of each isoform; empty if it is not known.
    sequences: Sequence[Sequence[bytes]]
    #: Those of its assembly's sequences, as far as they are known.
    lengths: Mapping[str, int]

    @classmethod
    def on(cls, genes: Sequence[Gene], genome: Mapping[str, bytes]) -> "Version":
        lengths = {name: len(letters) for name, letters in genome.items()}
        return cls(genes, [sequences_of(gene, genome) for gene in genes], lengths)

    @classmethod
    def beside(cls, annotation: Annotation, saved: Mapping[str, bytes]) -> "Version":
        """All its genes. The `saved` sequences count only if they are of this annotation."""
        genes = every_gene(annotation)
        saved = saved if saved and are_saved(annotation.coding(), saved) else {}
        return cls(genes, [saved_of(gene, saved) for gene in genes], annotation.lengths)


def every_gene(annotation: Annotation) -> list[Gene]:
    """Those without exons too."""
    rows = annotation.other_rows
    return [*annotation, *(bare_genes(rows)[0] if any("gene\t" in row for row in rows) else ())]


def sequences_of(gene: Gene, genome: Mapping[str, bytes]) -> list[bytes]:
    """The CDS of each isoform."""
    letters = genome.get(gene.seqid, b"")
    return [whole_codons(letters, gene.strand, t) if t.cds else b"" for t in gene.transcripts]


def no_bases(genes: Sequence[Gene]) -> list[list[bytes]]:
    """The `sequences` of genes whose bases are not known."""
    return [[b""] * len(gene.transcripts) for gene in genes]


def read_saved(path: Path) -> dict[str, bytes]:
    """Nothing, if there is no such file."""
    if not path.is_file() or not path.stat().st_size:
        return {}
    return {name: letters.upper() for name, letters in read_genome(path)}


def saved_of(gene: Gene, saved: Mapping[str, bytes]) -> list[bytes]:
    """The CDS of each isoform; nothing for one that has been edited since."""
    return [_saved(each, saved) if saved else b"" for each in gene.transcripts]


def are_saved(genes: Sequence[Gene], saved: Mapping[str, bytes]) -> bool:
    return 2 * sum(bool(_saved(gene.main, saved)) for gene in genes) > len(genes)


def _saved(isoform: Transcript, saved: Mapping[str, bytes]) -> bytes:
    bases = saved.get(fasta_name(isoform), b"")
    return bases if len(bases) == isoform.coding_bases - isoform.phase else b""
