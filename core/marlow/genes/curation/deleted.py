"""Genes that a curator has deleted, and that stay deleted in every later run."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from marlow.data.annotation import Gene
from marlow.errors import file_error, shortened
from marlow.formats.annotation.gene_files import fasta_name
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.fasta import fasta_entry
from marlow.formats.files import read_lines
from marlow.formats.rows import cells_of
from marlow.genes.curation.earlier import Earlier, names_of
from marlow.genes.matching.lineage import Lineage


def with_deleted(earlier: Earlier, path: Path) -> Earlier:
    """With the genes that a file names, one a line, by their ID or their locus tag."""
    ids = {name: gene.id for gene in earlier.genes for name in (locus_tag_of(gene), gene.id)}
    # One that was deleted or lost long ago is only a used name now.
    bygone = earlier.names - names_of([*earlier.genes, *earlier.rnas])
    deleted = set(earlier.deleted)
    for number, line in enumerate(read_lines(path), 1):
        if not (name := "\t".join(cells_of(line))) or name.startswith("#"):
            continue
        if name in ids:
            deleted.add(ids[name])
        elif name not in bygone:
            cause = f"no coding gene of --ids-from has the ID or locus tag '{shortened(name)}'"
            advice = "; give one a line, and nothing else" * bool(re.search(r"[\s,;]", name))
            raise file_error(path, number, cause + advice)
    return earlier._replace(deleted=deleted)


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
