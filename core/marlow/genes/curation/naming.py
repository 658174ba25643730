"""IDs that last: an unchanged gene has its earlier one, and no other gene has a name in use."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from marlow.data.annotation import Gene
from marlow.formats.annotation.gff3_output import stated_attribute
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.genes.curation.earlier import Earlier, names_of, sequences_of

#: An ID of ours, such as `chr1.g12`, or that of one of its parts.
_NUMBERED = re.compile(r"(.+\.[grn])(\d{1,18})(\..*)?")
#: Samples words that are too long to be shared by chance, wherever a sequence begins.
_WORD = re.compile(rb"(?=(GA.{22}))")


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
    sequences = [sequences_of(gene, genome) for gene in genes] if earlier else []
    return _named(genes, sequences, curated, earlier, prefix)


def forerunners(
    kept: Sequence[Gene], others: Iterable[Gene], genome: Mapping[str, bytes], earlier: Earlier
) -> list[Gene]:
    """The earlier genes that kept genes were made from, each under the kept one's ID.

    One has its ID and exons, or else the most of its coding sequence. Each serves one gene, and
    none if its locus tag lives on, among these or the `others`.
    """
    taken = set(map(locus_tag_of, [*kept, *others]))
    free = {g.id: g for g in (*earlier.genes, *earlier.rnas) if locus_tag_of(g) not in taken}
    found = {}
    for gene in (gene for gene in kept if not locus_tag_of(gene)):
        if gene.id in free and _lengths(gene) == _lengths(free[gene.id]):
            found[gene.id] = free.pop(gene.id)
    edited = [gene for gene in kept if gene.id not in found and not locus_tag_of(gene)]
    words = [_words(sequences_of(gene, genome)) for gene in edited]
    owners = defaultdict(list)
    for row, own in enumerate(words):
        for word in own:
            owners[word].append(row)
    offers = []
    for old, sequences in zip(earlier.genes, earlier.sequences, strict=True):
        theirs = _words(sequences) if owners and old.id in free else set()
        for row, shared in Counter(n for word in theirs for n in owners.get(word, ())).items():
            gene = edited[row]
            overlap = min(gene.span[1], old.span[1]) > max(gene.span[0], old.span[0])
            in_place = overlap and (gene.seqid, gene.strand) == (old.seqid, old.strand)
            if in_place or 2 * shared > min(len(theirs), len(words[row])):
                offers.append((not in_place, -shared, gene.id, old.id))
    for *_, name, before in sorted(offers):
        if name not in found and before in free:
            found[name] = free.pop(before)
    return [replace(gene, id=name) for name, gene in found.items()]


def _lengths(gene: Gene) -> set[int]:
    pieces = [piece for each in gene.transcripts for piece in each.cds] or gene.main.exons
    return {end - start for start, end in pieces}


def _words(sequences: Iterable[bytes]) -> set[bytes]:
    return {word for bases in sequences for word in _WORD.findall(bases)}


def rnas_with_lasting_ids(
    rnas: Sequence[Gene], genes: Sequence[Gene], earlier: Earlier, prefix: str | None
) -> list[Gene]:
    """Their bases are not saved, so they are known by name, length and the `genes` around them."""

    def marks(gene: Gene) -> list[bytes]:
        if gene.main.cds:
            return [gene.id.encode()] * len(gene.transcripts)
        name = [*stated_attribute(gene, "Name")]
        lengths = (sorted(end - start for start, end in each.exons) for each in gene.transcripts)
        return [repr((name, each)).encode() for each in lengths]

    every, old = [*rnas, *genes], [*earlier.rnas, *earlier.genes]
    earlier = earlier._replace(genes=old, sequences=list(map(marks, old)))
    return _named(every, list(map(marks, every)), (), earlier, prefix)[0][: len(rnas)]


def _named(
    genes: Sequence[Gene],
    sequences: list[list[bytes]],
    curated: Collection[str],
    earlier: Earlier | None,
    prefix: str | None,
) -> tuple[list[Gene], int]:
    old = earlier or Earlier([], [], set())
    pairs = _matched(genes, sequences, old) if old.genes else {}
    used = {*curated, *old.names}
    reserved = used | {found[1] + found[2] for found in map(_NUMBERED.fullmatch, used) if found}
    last = _highest(used if earlier else [*used, *(gene.id for gene in genes)])
    named, given, inherited = [], set(curated), 0
    for row, gene in enumerate(genes):
        before = old.genes[pairs[row]] if row in pairs else None
        if before and given.isdisjoint(names := names_of([before])):
            given |= names
            inherited += 1
            isoforms = [each.id for each in before.transcripts]
            theirs, ours = old.sequences[pairs[row]], sequences[row]
            if not any(theirs):
                theirs, ours = _shapes(before), _shapes(gene)
            by_sequence = dict(zip(theirs, isoforms, strict=True))
            own = [by_sequence.pop(each, "") for each in ours]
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


def _shapes(gene: Gene) -> list[bytes]:
    """For each isoform, the lengths of its coding exons from 5' to 3'."""
    step = -1 if gene.strand == "-" else 1
    return [repr([b - a for a, b in each.cds[::step]]).encode() for each in gene.transcripts]


def _matched(genes: Sequence[Gene], sequences: list[list[bytes]], old: Earlier) -> dict[int, int]:
    """The row of each gene's earlier self: one that has one of its coding sequences.

    Identical copies are told apart by their place, or else by their neighbours, or not matched.
    So are genes of the same shape, where the earlier one's bases are not known.
    """
    pairs: dict[int, int] = {}
    sides = (genes, sequences), (old.genes, old.sequences)

    def pair(marks: Sequence[Sequence[Hashable]], codings: Sequence[list[list[bytes]]]) -> None:
        groups: list[dict[Hashable, list[int]]] = []
        for coding, own, done in zip(codings, marks, ({*pairs}, {*pairs.values()}), strict=True):
            groups.append(defaultdict(list))
            for row in (row for row in range(len(coding)) if row not in done):
                for bases in dict.fromkeys(filter(None, coding[row])):
                    groups[-1][bases, own[row]].append(row)
        claimed = set()
        for key, rows in groups[0].items():
            theirs = groups[1].get(key, [])
            if len(rows) == len(theirs) == 1 and rows[0] not in pairs and theirs[0] not in claimed:
                pairs[rows[0]] = theirs[0]
                claimed.add(theirs[0])

    known = sequences, old.sequences
    unknown = zip(old.genes, old.sequences, strict=True)
    shapes = list(map(_shapes, genes)), [[] if any(own) else _shapes(g) for g, own in unknown]
    alike = [[None] * len(each) for each, _ in sides]
    pair(alike, known)
    anchors = dict(pairs), {row: row for row in pairs.values()}
    ahead, behind = (
        [_neighbours(each, own, strand) for (each, _), own in zip(sides, anchors, strict=True)]
        for strand in "+-"
    )
    places = [[(gene.seqid, gene.strand, gene.span) for gene in each] for each, _ in sides]
    for codings in known, shapes:
        for marks in places, ahead, behind:
            pair(marks, codings)
    return pairs


def _neighbours(genes: Sequence[Gene], anchors: Mapping[int, int], strand: str) -> list[Hashable]:
    """For each gene, the nearest anchor upstream (`+`) or downstream, and how many genes away."""
    order = sorted(range(len(genes)), key=lambda row: (genes[row].seqid, genes[row].span))

    def nearest(rows: Iterable[int]) -> Iterator[tuple[int, Hashable]]:
        seqid, anchor, steps = "", None, 0
        for row in rows:
            if genes[row].seqid != seqid:
                seqid, anchor, steps = genes[row].seqid, None, 0
            yield row, (anchor, steps)
            anchor, steps = (anchors[row], 0) if row in anchors else (anchor, steps + 1)

    left, right = dict(nearest(order)), dict(nearest(reversed(order)))
    return [(left if gene.strand == strand else right)[row] for row, gene in enumerate(genes)]
