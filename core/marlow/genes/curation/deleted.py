"""Genes that a curator has deleted, and that stay deleted in every later run."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from marlow.data.annotation import Gene
from marlow.errors import file_error
from marlow.formats.annotation.gene_files import fasta_name
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.fasta import fasta_entry
from marlow.formats.files import read_lines
from marlow.formats.sequence_names import some_names
from marlow.genes.curation.earlier import Earlier, names_of
from marlow.genes.matching.lineage import Lineage


def with_deleted(earlier: Earlier, path: Path) -> Earlier:
    """With the genes that a file names, one a line, by their ID or their locus tag."""
    lines = (line.strip().strip('"').strip() for line in read_lines(path))
    names = {line for line in lines if line and not line.startswith("#")}
    found = {name: g.id for g in earlier.genes for name in (g.id, locus_tag_of(g)) if name in names}
    # One that was deleted or lost long ago is only a used name now.
    if wrong := names - found.keys() - (earlier.names - names_of([*earlier.genes, *earlier.rnas])):
        cause = f"no coding gene of --ids-from has the ID or locus tag {some_names(wrong)}"
        raise file_error(path, None, cause)
    return earlier._replace(deleted={*earlier.deleted, *found.values()})


def found_again(lineage: Lineage, deleted: Collection[str]) -> set[int]:
    """The rows of the new genes that stem from deleted ones alone."""
    links = [*lineage.after.items(), *lineage.split, *lineage.merged]
    wanted = {new for old, new in links if lineage.old.genes[old].id not in deleted}
    return {new for _, new in links} - wanted


def as_deleted(gene: Gene) -> Gene:
    return replace(gene, attributes={**gene.attributes, "deleted": ["true"]})


def deleted_fasta(genes: Iterable[tuple[Gene, Sequence[bytes]]]) -> str:
    """The longest CDS of each, under the gene's ID. Of two with one ID, the later counts."""
    known = {fasta_name(gene): max(own, key=len) for gene, own in genes if any(own)}
    return "".join(fasta_entry(name, bases.decode()) for name, bases in known.items())
