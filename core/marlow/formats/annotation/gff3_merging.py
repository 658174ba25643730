"""Genes and RNA loci in one file, sorted as tabix needs."""

from collections.abc import Sequence
from urllib.parse import unquote

from marlow.data.annotation import Gene
from marlow.formats.annotation.gff3_output import GFF3_HEADER, in_order
from marlow.formats.annotation.submission import as_rna_gene
from marlow.formats.authorship import write_sealed
from marlow.formats.files import FilePath, read_text


def merge_gff3(
    genes: FilePath,
    rna: FilePath | None,
    output: FilePath,
    prefix: str | None,
    kept: Sequence[Gene] = (),
) -> None:
    """Merge Marlow's own files, keeping the order of sequences. `prefix` tags the RNA loci."""
    with read_text(genes) as stream:
        lines = list(stream)
    regions = [line for line in lines if line.startswith("##sequence-region")]
    rows = [line for line in lines if line[0] != "#"]
    rows += [row for gene in kept for row in gene.rows]
    if rna:
        with read_text(rna) as stream:
            for number, line in enumerate((row for row in stream if row[0] != "#"), 1):
                rows += as_rna_gene(line, f"{prefix}_R{number:06}") if prefix else [line]
    sequences = (unquote(region.split(" ")[1]) for region in regions)
    with write_sealed(output) as merged:
        merged.writelines([GFF3_HEADER, *regions, *in_order(rows, sequences)])
