"""Coding genes, RNA genes and the screen's loci in one file, sorted as tabix needs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Literal, NamedTuple

from marlow.data.annotation import Annotation, Attributes, Gene, Transcript
from marlow.data.intervals import Axis
from marlow.formats.annotation.gff3_output import (
    GFF3_HEADER,
    gff3_rows,
    in_order,
    lines_of,
    region_rows,
    sequence_region,
    with_tags,
)
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.files import FilePath
from marlow.formats.gff_row import row_of
from marlow.formats.seals import write_sealed

#: These are parts of other transcripts, and no genes.
ELEMENTS = ("riboswitch", "regulatory_region", "group_I_intron", "group_II_intron", "direct_repeat")
_CANDIDATE = {"ncRNA_class": ["other"], "product": ["predicted structured RNA"]}


class Element(NamedTuple):
    """What is written as a single row, as a locus of the RNA screen is."""

    gene: Gene
    score: float | None = None

    def tagged(self, more: Attributes, kind: str = "") -> "Element":
        """With further attributes, and as another Sequence Ontology type if one is given."""
        tags, kind = {**self.gene.attributes, **more}, kind or self.gene.biotype
        rna = replace(self.gene.main, type=kind, attributes=tags)
        gene = replace(self.gene, transcripts=(rna,), biotype=kind, attributes=tags)
        return self._replace(gene=gene)

    def row(self, more: Attributes | None = None) -> str:
        gene = self.gene
        tags = {"ID": [gene.id], **gene.attributes, **gene.main.attributes, **(more or {})}
        text = with_tags("", tags)[1:]
        return lines_of(gene).of(gene.biotype, gene.extent, text, self.score)


def elements_among(lines: Iterable[str]) -> Iterator[Gene]:
    """The `ELEMENTS` of known families, whose rows the reader takes for no genes."""
    kinds = {kind.lower(): kind for kind in ELEMENTS}
    for row in map(row_of, lines):
        if row.type in kinds and "family" in row.tags and (name := row.tags.get("ID")):
            whole, kind = Transcript(f"{name}.t1", untranslated=(row.span,)), kinds[row.type]
            strand: Literal["+", "-"] = "-" if row.strand == "-" else "+"
            yield Gene(name, row.seqid, strand, (whole,), biotype=kind, attributes=row.attributes)


def merge_gff3(
    genes: Annotation,
    output: FilePath,
    prefix: str | None = None,
    *,
    regions: Mapping[str, Attributes] | None = None,
    found: Sequence[Gene] = (),
    loci: Sequence[Element] = (),
    taken: Collection[str] = (),
    used: Collection[str] = (),
    earlier_tags: Mapping[str, str] | None = None,
) -> None:
    """Write `genes` as they are, with the RNA genes that were `found` and the screen's `loci`.

    Those give way to the RNAs among `genes`, and to the names `taken` in this file. `prefix` tags
    them, but with no name that was ever `used`. Some loci have `earlier_tags`, by their IDs.
    """
    regions, table, rows = regions or {}, genes.genetic_code, []
    taken = {*taken, *regions}
    spent = taken.union(used)
    tags = (tag for number in count(1) if (tag := f"{prefix}_R{number:06}") not in spent)
    coding = defaultdict[str, list[Gene]](list)
    for gene in genes:
        coding[gene.seqid] += [gene] if gene.main.cds else []
    for seqid, length in genes.lengths.items():
        rows += region_rows(seqid, length, coding.get(seqid, ()), regions.get(seqid, {}), table)
    for gene in genes:
        rows += gene.rows or gff3_rows(gene, locus_tag_of(gene) if prefix else None, table)
    for gene in beside(found, [gene for gene in genes if not gene.main.cds]):
        if (name := _free(gene.id, taken)) != gene.id:
            isoforms = (replace(t, id=f"{name}.t{n}") for n, t in enumerate(gene.transcripts, 1))
            gene = replace(gene, id=name, transcripts=tuple(isoforms))
        if gene.biotype in ELEMENTS:
            rows.append(Element(gene).row())
        else:
            rows += gff3_rows(gene, (locus_tag_of(gene) or next(tags)) if prefix else None)
    # An RNA that is found where a locus was has inherited that one's names.
    taken.update(name for gene in found for name in (gene.id, gene.main.id))
    for gene, score in loci:
        locus = Element(replace(gene, id=_free(gene.id, taken)), score)
        if not prefix:
            rows.append(locus.row())
        elif not gene.attributes.get("known_gene"):  # A submission must not have one gene twice.
            tag = (earlier_tags or {}).get(gene.id) or next(tags)
            own = f"ID={tag};locus_tag={tag}"
            rows.append(lines_of(gene).of("gene", gene.extent, own, score))
            rows.append(locus.row({"Parent": [tag], **_CANDIDATE, **gene.attributes}))
    with write_sealed(output) as merged:
        merged.write(GFF3_HEADER)
        merged.writelines(sequence_region(*each) for each in genes.lengths.items())
        merged.writelines(genes.comments)
        merged.writelines(in_order(rows, genes.lengths))


def beside(found: Sequence[Gene], kept: Sequence[Gene]) -> Iterator[Gene]:
    """Those that are not mostly within a kept gene's exons."""
    axis = Axis()
    theirs, ours = (
        axis.lay([(g.seqid, g.strand) for g in some], [g.main.exons for g in some])
        for some in (kept, found)
    )
    covered = set(ours[1][2 * theirs[0].merged().bases_in(ours[0]) > ours[0].lengths].tolist())
    return (gene for number, gene in enumerate(found) if number not in covered)


def _free(name: str, taken: Collection[str]) -> str:
    names = (f"{name}_{n}" if n > 1 else name for n in count(1))
    return next(each for each in names if each not in taken and f"{each}.t1" not in taken)
