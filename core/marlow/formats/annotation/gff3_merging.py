"""Coding genes, RNA genes and the screen's loci in one file, sorted as tabix needs."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count
from urllib.parse import unquote

from marlow.data.annotation import Gene
from marlow.data.intervals import Axis
from marlow.formats.annotation.gff3_output import (
    GFF3_HEADER,
    feature_row,
    gff3_rows,
    in_order,
    with_tags,
)
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.annotation.submission import as_rna_gene
from marlow.formats.authorship import write_sealed
from marlow.formats.files import FilePath, read_text

#: These are parts of other transcripts, and no genes.
ELEMENTS = ("riboswitch", "regulatory_region", "group_I_intron", "group_II_intron", "direct_repeat")
_NAME = re.compile(r"[\t;](?:ID|locus_tag)=([^;\n]*)")


def merge_gff3(
    genes: FilePath,
    rna: FilePath | None,
    output: FilePath,
    prefix: str | None,
    kept: Sequence[Gene] = (),
    found: Sequence[Gene] = (),
    used: Collection[str] = (),
) -> None:
    """Merge Marlow's own files, keeping the order of sequences. `prefix` tags the RNAs.

    RNA genes are `kept` as they were given, or `found`; those give way to the kept ones.
    No new locus tag is among the `used` names.
    """
    with read_text(genes) as stream:
        lines = list(stream)
    regions = [line for line in lines if line.startswith("##sequence-region")]
    rows = [line for line in lines if line[0] != "#"]
    rows += [row for gene in kept for row in gene.rows]
    taken = {unquote(name) for row in rows for name in _NAME.findall(row)}
    spent = taken.union(used)
    tags = (tag for number in count(1) if (tag := f"{prefix}_R{number:06}") not in spent)
    for gene in _beside(found, kept, taken):
        if gene.biotype in ELEMENTS:
            attributes = {"ID": [gene.id], **gene.attributes, **gene.main.attributes}
            text = with_tags("", attributes)[1:]
            rows.append(feature_row(gene, gene.biotype, gene.extent, None, ".", text))
        else:
            rows += gff3_rows(gene, (locus_tag_of(gene) or next(tags)) if prefix else None)
    if rna:
        with read_text(rna) as stream:
            for line in (row for row in stream if row[0] != "#"):
                name = _NAME.findall(line)[0]
                line = line.replace(f"ID={name}", f"ID={_free(name, taken)}", 1)
                if not prefix:
                    rows.append(line)
                elif ";known_gene=" not in line:  # A submission must not have one gene twice.
                    rows += as_rna_gene(line, next(tags))
    sequences = (unquote(region.split(" ")[1]) for region in regions)
    with write_sealed(output) as merged:
        merged.writelines([GFF3_HEADER, *regions, *in_order(rows, sequences)])


def _beside(found: Sequence[Gene], kept: Sequence[Gene], taken: set[str]) -> Iterator[Gene]:
    """Those that are not mostly within a kept gene's exons, under names that are free."""
    axis = Axis()
    theirs, ours = (
        axis.lay([(g.seqid, g.strand) for g in some], [g.main.exons for g in some])
        for some in (kept, found)
    )
    covered = set(ours[1][2 * theirs[0].merged().bases_in(ours[0]) > ours[0].lengths].tolist())
    for number, gene in enumerate(found):
        if number not in covered:
            name = _free(gene.id, taken)
            renamed = (replace(gene.main, id=f"{name}.t1"),)
            yield gene if name == gene.id else replace(gene, id=name, transcripts=renamed)


def _free(name: str, taken: set[str]) -> str:
    names = (f"{name}_{n}" if n > 1 else name for n in count(1))
    return next(each for each in names if taken.isdisjoint((each, f"{each}.t1")))
