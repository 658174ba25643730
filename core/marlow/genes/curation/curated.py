"""Reading curated genes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from marlow.data.annotation import Annotation, Gene
from marlow.errors import file_error
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.gff3_output import gff3_rows
from marlow.formats.annotation.reading import annotation_text, collection_paused, parse_annotation
from marlow.formats.files import FilePath
from marlow.formats.gff_row import row_of
from marlow.formats.sequence_names import some_names
from marlow.genes.assembly.preparation import Assembly


class CuratedFiles:
    """Files of curated genes. Each is read once, as a pipe must be, before the code is known."""

    def __init__(self, paths: Sequence[FilePath], genome: Assembly) -> None:
        self._texts = [(path, annotation_text(path)) for path in paths]
        self._genome = genome

    @collection_paused()
    def genes(self, table: int, *, quiet: bool = False) -> Annotation:
        """Each has the rows of GFF3 that it will be written as. `table` is the nuclear code.

        While that is a guess, be `quiet` about the genes that do not translate.
        """
        sequences = self._genome.sequences
        parsed = (
            (path, parse_annotation(text, path, sequences, table, self._code_of, quiet=quiet))
            for path, text in self._texts
        )
        return Annotation(_checked(parsed, self._genome, table), genetic_code=table)

    def _code_of(self, seqid: str) -> int | None:
        return self._codes[seqid] if seqid in self._genome.organelles else None

    @cached_property
    def _codes(self) -> dict[str, int]:
        # Late, so that other runs need not load HMMER.
        from marlow.genes.organelles.codes import organelle_codes

        return organelle_codes(self._genome)


def _checked(
    files: Iterable[tuple[FilePath, Annotation]], genome: Assembly, table: int
) -> list[Gene]:
    genes, homes = [], dict[str, tuple[int, str]]()
    for number, (path, annotation) in enumerate(files):
        if not (own := [*annotation, *bare_genes(annotation.other_rows)[0]]):
            raise file_error(path, None, "holds no gene to keep")
        if absent := {gene.seqid for gene in own} - genome.sequences.keys():
            raise file_error(path, None, f"has genes on {some_names(absent)}, not in the genome")
        if beyond := {gene.id for gene in own if _is_beyond(gene, genome.sequences)}:
            raise file_error(path, None, f"{some_names(beyond)}: past the end of the sequence")
        if twice := {
            name
            for gene in own
            for name in (gene.id, *(each.id for each in gene.transcripts))
            if homes.setdefault(name, (number, gene.seqid)) != (number, gene.seqid)
        }:
            raise file_error(path, None, f"two genes to keep have one ID: {some_names(twice)}")
        for gene in own:
            if not gene.rows:
                gene = replace(gene, source=gene.source or ".")
            genes.append(gene.with_rows(_whole_rows(gene, table)))
    return genes


def _whole_rows(gene: Gene, table: int) -> list[str]:
    """Its own rows, after any parent that they name and lack, without which GFF3 is invalid."""
    if not (rows := list(gene.rows)):
        return list(gff3_rows(gene, None, table))
    if _named(rows, "Parent") - _named(rows, "ID"):
        for row in reversed(list(gff3_rows(gene, None, table))):
            if _named([row], "ID") & (_named(rows, "Parent") - _named(rows, "ID")):
                rows.insert(0, row)
    return rows


def _named(rows: Iterable[str], tag: str) -> set[str]:
    return {name for row in rows for name in row_of(row).attributes.get(tag, ())}


def _is_beyond(gene: Gene, genome: Mapping[str, bytes]) -> bool:
    return gene.extent[1] > len(genome[gene.seqid]) and not gene.across_origin
