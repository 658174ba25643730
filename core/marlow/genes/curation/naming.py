"""IDs that last: a gene has its forerunner's, and no other gene has a name in use."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from marlow.data.annotation import Annotation, Gene
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.genes.curation.earlier import Earlier, names_of
from marlow.genes.matching.isoforms import paired_isoforms
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import Version, no_bases

#: An ID of ours, such as `chr1.g12`, or that of one of its parts.
_NUMBERED = re.compile(r"(.+\.[grn])(\d{1,18})(\..*)?")


def with_lasting_ids(
    genes: Sequence[Gene],
    genome: Mapping[str, bytes],
    curated: Collection[str],
    earlier: Earlier | None,
    prefix: str | None,
) -> tuple[list[Gene], int]:
    """The genes, and how many have an earlier ID. `curated` are the names of the kept genes.

    An earlier locus tag is handed on if it has this `prefix`.
    """
    lineage = lineage_of(genes, genome, earlier) if earlier else None
    return handed_on(genes, lineage, curated, earlier, prefix)


def lineage_of(
    genes: Sequence[Gene], genome: Mapping[str, bytes], earlier: Earlier, *, is_source: bool = False
) -> Lineage:
    """From the earlier coding genes and then its RNAs, to these."""
    sequences = [*earlier.sequences, *no_bases(earlier.rnas)]
    old = Version([*earlier.genes, *earlier.rnas], sequences, earlier.written.lengths)
    return Lineage(old, Version.on(genes, genome), is_source=is_source)


def forerunners(lineage: Lineage, kept: Iterable[int], taken: Collection[str]) -> list[Gene]:
    """The earlier genes that the genes in these rows were made from, each under the new ID.

    One whose locus tag is `taken` is left out.
    """
    pairs = ((lineage.old.genes[lineage.before[n]], n) for n in kept if n in lineage.before)
    new = lineage.new.genes
    return [replace(old, id=new[row].id) for old, row in pairs if locus_tag_of(old) not in taken]


def rnas_with_lasting_ids(
    rnas: Sequence[Gene], genes: Sequence[Gene], earlier: Earlier, prefix: str | None
) -> list[Gene]:
    """Their bases are not saved, so they are known by name, length and the `genes` around them."""
    before = {gene.id: gene for gene in earlier.genes}
    anchors = [gene for gene in genes if gene.id in before]
    old, new = [*earlier.rnas, *(before[gene.id] for gene in anchors)], [*rnas, *anchors]
    lengths = genes.lengths if isinstance(genes, Annotation) else {}
    lineage = Lineage(
        Version(old, no_bases(old), earlier.written.lengths),
        Version(new, no_bases(new), lengths),
        zip(range(len(earlier.rnas), len(old)), count(len(rnas))),
    )
    return handed_on(rnas, lineage, (), earlier, prefix)[0]


def lasting_tags(
    rnas: Sequence[Gene],
    genes: Sequence[Gene],
    earlier: Earlier,
    prefix: str | None,
    taken: Collection[str],
) -> dict[str, str]:
    """For RNAs that keep their own IDs: by those, their forerunners' tags, unless `taken`."""
    free = earlier._replace(rnas=[rna for rna in earlier.rnas if locus_tag_of(rna) not in taken])
    tags = map(locus_tag_of, rnas_with_lasting_ids(rnas, genes, free, prefix))
    return {rna.id: tag for rna, tag in zip(rnas, tags, strict=True) if tag}


def handed_on(
    genes: Sequence[Gene],
    lineage: Lineage | None,
    curated: Collection[str],
    earlier: Earlier | None,
    prefix: str | None,
) -> tuple[list[Gene], int]:
    """`with_lasting_ids`, for the first of the new genes of a `lineage`."""
    used = {*curated, *(earlier.names if earlier else ())}
    reserved = used | {found[1] + found[2] for found in map(_NUMBERED.fullmatch, used) if found}
    last = _highest(used if earlier else [*used, *(gene.id for gene in genes)])
    named, given, inherited = [], set(curated), 0
    for row, gene in enumerate(genes):
        was = lineage.before.get(row, -1) if lineage else -1
        before = lineage.old.genes[was] if lineage and was >= 0 else None
        if lineage and before and given.isdisjoint(names := names_of([before])):
            given |= names
            inherited += 1
            theirs, ours = lineage.old.sequences[was], lineage.new.sequences[row]
            pairs = paired_isoforms(before, theirs, gene, ours)
            own = [before.transcripts[pairs[n]].id if n in pairs else "" for n in range(len(ours))]
            gene = _renamed(gene, before.id, own, used)
            if prefix and (tag := locus_tag_of(before)).startswith(f"{prefix}_"):
                gene = replace(gene, attributes={**gene.attributes, "locus_tag": [tag]})
        elif earlier or gene.id in reserved:
            stem = gene.id.rstrip("0123456789")
            fresh = (f"{stem}{number}" for number in count(last[stem] + 1))
            name = next(name for name in fresh if name not in reserved)
            last[stem] = int(name.removeprefix(stem))
            gene = _renamed(gene, name, [""] * len(gene.transcripts), used)
        named.append(gene)
    return named, inherited


def _highest(names: Iterable[str]) -> Counter[str]:
    last = Counter[str]()
    for found in filter(None, map(_NUMBERED.fullmatch, names)):
        last[found[1]] = max(last[found[1]], int(found[2]))
    return last


def _renamed(gene: Gene, name: str, isoforms: Sequence[str], used: Collection[str]) -> Gene:
    """Isoforms whose name is empty get a new one."""
    fresh = (each for number in count(1) if (each := f"{name}.t{number}") not in used)
    pairs = zip(gene.transcripts, isoforms, strict=True)
    transcripts = tuple(replace(each, id=own or next(fresh)) for each, own in pairs)
    return replace(gene, id=name, transcripts=transcripts)
