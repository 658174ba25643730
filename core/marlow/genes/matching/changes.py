"""What became of each gene, from one version of an annotation to another."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from marlow.data.annotation import Gene, Transcript, between
from marlow.data.genetic_code import genetic_code
from marlow.formats.annotation.gff3_output import MAIN_TAG, values_of
from marlow.formats.files import FilePath
from marlow.formats.tables import write_table
from marlow.genes.matching.isoforms import lengths_of, paired_isoforms, shape_of
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.marks import EXTRA_COPY, LIFTED_FROM

Kind = Literal["same", "changed", "split", "merged", "new", "gone"]

_COLUMNS = "change old_id new_id how biotype old_place new_place"
_ORDER = "start stop splice_sites length isoforms utrs protein biotype id isoform_ids"
#: They repeat what is compared anyway, or say how a gene was found.
_UNCOMPARED = {
    *("ID", "gene_id", "transcript_id", "gene_biotype", "transcript_biotype", "biotype", "gbkey"),
    *(
        "gene_type",
        "transcript_type",
        "translation",
        "codon_start",
        "anticodon",
        "original_transcript_id",
        "pseudo",
    ),
    *("support", "bit_score", LIFTED_FROM, EXTRA_COPY, MAIN_TAG),
}
#: On another assembly a site is known by so many coding bases, of which a third may differ.
_CONTEXT = 12


class Change(NamedTuple):
    """A gene and its successor. A split or a merge has one for each part."""

    kind: Kind
    old: Gene | None
    new: Gene | None
    #: What differs: parts of the gene, then the names of attributes. `main` marks the main part.
    how: tuple[str, ...] = ()


def changes_of(lineage: Lineage) -> list[Change]:
    """In the order of the old genes, and then the new ones."""
    old, new = lineage.old.genes, lineage.new.genes
    split, merged = {row for row, _ in lineage.split}, {row for _, row in lineage.merged}
    found = [(a, Change("split", old[a], new[b])) for a, b in sorted(lineage.split)]
    found += [(a, Change("merged", old[a], new[b])) for a, b in lineage.merged]
    for a, b in lineage.after.items():
        if a in split:
            found.append((a, Change("split", old[a], new[b], ("main",))))
        if b in merged:
            found.append((a, Change("merged", old[a], new[b], ("main",))))
        if a not in split and b not in merged:
            how = _how(lineage, a, b)
            found.append((a, Change("changed" if how else "same", old[a], new[b], how)))
    listed, placed = {a for a, _ in found}, {*lineage.before, *(b for _, b in lineage.split)}
    found += [(a, Change("gone", gene, None)) for a, gene in enumerate(old) if a not in listed]
    found += [(len(old), Change("new", None, g)) for b, g in enumerate(new) if b not in placed]
    return [change for _, change in sorted(found, key=lambda each: (each[0], not each[1].how))]


def write_changes(path: FilePath, changes: Sequence[Change]) -> None:
    def place(gene: Gene | None) -> str:
        if not gene:
            return ""
        start, end = gene.extent
        return f"{gene.seqid}:{start + 1}-{end}:{gene.strand}"

    rows = (
        (kind, old.id if old else "", new.id if new else "", ",".join(how), gene.biotype, *places)
        for kind, old, new, how in changes
        if (gene := new or old)
        for places in [(place(old), place(new))]
    )
    write_table(path, _COLUMNS.split(), rows)


def _how(lineage: Lineage, a: int, b: int) -> tuple[str, ...]:
    old, theirs = lineage.old.genes[a], lineage.old.sequences[a]
    new, ours = lineage.new.genes[b], lineage.new.sequences[b]
    if old.rows and old.rows == new.rows and (theirs == ours or not (any(theirs) and any(ours))):
        return ()
    overlaps, pairs = lineage.overlaps, paired_isoforms(old, theirs, new, ours)
    is_firm = overlaps.twins.get(a) == b or (a, b) in overlaps.firm
    found = {
        "isoforms": not len(pairs) == len(old.transcripts) == len(new.transcripts),
        "biotype": old.biotype != new.biotype,
        "id": old.id != new.id,
    }
    how, tags = {name for name in found if found[name]}, set(_retagged(old, new, pairs))
    for row, before in pairs.items():
        was, now, bases = old.transcripts[before], new.transcripts[row], (theirs[before], ours[row])
        if was == now and bases[0] == bases[1]:
            continue
        has_moved = not is_firm and shape_of(was, old.strand) == shape_of(now, new.strand)
        if (
            old.seqid in overlaps.steady
            and (is_firm or (a, b) in overlaps.shares)
            and not has_moved
        ):
            how.update(_by_place(was, now, old.strand))
        else:
            how.update(_by_shape(was, old.strand, now, new.strand, bases))
        if all(bases) and bases[0] != bases[1]:
            code = genetic_code(new.genetic_code or 1)
            how.update(["protein"] * (code.translate(bases[0]) != code.translate(bases[1])))
        how.update(["isoform_ids"] * (was.id != now.id and old.id == new.id))
    return (*(name for name in _ORDER.split() if name in how), *sorted(tags))


def _by_place(was: Transcript, now: Transcript, strand: str) -> Iterator[str]:
    code = bool(was.cds and now.cds)
    theirs, ours = (each.cds if code else each.exons for each in (was, now))
    left, right = ("stop", "start") if strand == "-" else ("start", "stop")
    yield from [left] * (theirs[0][0] != ours[0][0]) + [right] * (theirs[-1][1] != ours[-1][1])
    low, high = max(theirs[0][0], ours[0][0]), min(theirs[-1][1], ours[-1][1])
    introns = (each.introns if code else between(each.exons) for each in (was, now))
    inside = ([(a, b) for a, b in own if a < high and b > low] for own in introns)
    yield from ["splice_sites"] * (next(inside) != next(inside))
    yield from ["protein"] * (code and theirs != ours)
    if code and was.untranslated != now.untranslated:
        # Where only the CDS has moved within its exons, the UTRs merely follow.
        yield from ["utrs"] * (was.exons != now.exons)


def _by_shape(
    was: Transcript, before: str, now: Transcript, after: str, bases: tuple[bytes, bytes]
) -> Iterator[str]:
    """Without coordinates to go by. `before` and `after` are the strands."""
    shapes = shape_of(was, before), shape_of(now, after)
    utrs = ([lengths_of(of, s) for of in t.utrs(s)] for t, s in ((was, before), (now, after)))
    yield from ["utrs"] * (bool(was.cds and now.cds) and next(utrs) != next(utrs))
    if shapes[0] == shapes[1]:
        return
    yield from ["length"] * (sum(shapes[0]) != sum(shapes[1]))
    joins = _joins(was, before), _joins(now, after)
    yield from ["splice_sites"] * (len(joins[0]) != len(joins[1]))
    if all(bases):
        theirs, ours = bases
        yield from ["start"] * _unlike(theirs[: 2 * _CONTEXT], ours[: 2 * _CONTEXT])
        yield from ["stop"] * _unlike(theirs[-2 * _CONTEXT :][::-1], ours[-2 * _CONTEXT :][::-1])
        for a, b in zip(*joins, strict=False):
            if _unlike(theirs[a : a + _CONTEXT], ours[b : b + _CONTEXT]) or _unlike(
                theirs[:a][: -_CONTEXT - 1 : -1], ours[:b][: -_CONTEXT - 1 : -1]
            ):
                yield "splice_sites"


def _joins(isoform: Transcript, strand: str) -> list[int]:
    """Where its introns lie in its spliced bases. A frameshift is none."""
    gaps = between(isoform.cds or isoform.exons)[:: -1 if strand == "-" else 1]
    introns = isoform.introns if isoform.cds else gaps
    places = zip(accumulate(shape_of(isoform, strand)), gaps, strict=False)
    return [at - isoform.phase for at, gap in places if gap in introns]


def _unlike(one: bytes, other: bytes) -> bool:
    return 3 * sum(a != b for a, b in zip(one, other, strict=False)) > min(len(one), len(other))


def _retagged(old: Gene, new: Gene, pairs: dict[int, int]) -> Iterator[str]:
    """Formats differ in which row has an attribute, so a gene's are pooled."""
    if old.rows and old.id == new.id and _tag_texts(old) == _tag_texts(new):
        return
    theirs, ours = (
        {
            (tag, value)
            for tags in (gene.attributes, *(gene.transcripts[row].attributes for row in rows))
            for tag, values in tags.items()
            if tag not in _UNCOMPARED
            for value in values_of(values)
        }
        for gene, rows in ((old, pairs.values()), (new, pairs.keys()))
    )
    yield from (tag for tag, _ in theirs ^ ours)


def _tag_texts(gene: Gene) -> set[str]:
    return {row.rpartition("\t")[2] for row in gene.rows}
