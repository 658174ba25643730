"""Which gene of one version of an annotation became which of another."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from marlow.data.annotation import Gene, Transcript, length_of
from marlow.formats.annotation.gff3_output import stated_attribute
from marlow.genes.matching.isoforms import shape_of
from marlow.genes.matching.marks import EXTRA_COPY, LIFTED_FROM, mark_of
from marlow.genes.matching.neighbours import Row, expected, strays
from marlow.genes.matching.overlaps import Overlaps, Share, kind_of
from marlow.genes.matching.synteny import NEIGHBOURS, Pair, Place, merits
from marlow.genes.matching.versions import Version
from marlow.genes.matching.words import alike

Rows = tuple[int, int]

#: Genes that their neighbours have placed can place others in turn.
_ROUNDS = 3


class Lineage:
    """Genes are given by their rows, the old one first. `known` pairs are taken as they are.

    A coding gene pairs with an RNA in its place only `across_kinds`. `is_source` says that the
    old version is surely the one that genes were carried over from.
    """

    def __init__(
        self,
        old: Version,
        new: Version,
        known: Iterable[Rows] = (),
        *,
        across_kinds: bool = False,
        is_source: bool = False,
    ) -> None:
        self.old, self.new = old, new
        #: Each old gene's successor, and each new gene's forerunner.
        self.after: dict[int, int] = {}
        self.before: dict[int, int] = {}
        self.overlaps = overlaps = Overlaps(old, new)
        self._words = alike(
            _with_bases(old, set(overlaps.twins)), _with_bases(new, set(overlaps.twins.values()))
        )
        #: The pairs that `lifted_from` states.
        self.carried = _carried(old.genes, new.genes, is_source)
        self._take([*known, *overlaps.twins.items(), *self.carried])
        shares = self._shares(across_kinds)
        self._take_best(shares)
        for _ in range(_ROUNDS):
            if not (pairs := self._by_neighbours()):
                break
            self._take(pairs)
        self._take(self._lone_rnas())
        #: The pairs that a split or a merge adds: one of their genes has no partner of its own.
        self.split, self.merged = self._parts(shares)

    def _take(self, pairs: Iterable[Rows]) -> None:
        for old, new in pairs:
            if old not in self.after and new not in self.before and self._may_pair(old, new):
                self.after[old], self.before[new] = new, old

    def _may_pair(self, old: int, new: int) -> bool:
        """A further copy of a carried gene is none of the source's genes."""
        is_copy = bool(self.carried) and EXTRA_COPY in self.new.genes[new].attributes
        return not is_copy or EXTRA_COPY in self.old.genes[old].attributes

    def _have_bases(self, old: int, new: int) -> bool:
        return any(self.old.sequences[old]) and any(self.new.sequences[new])

    def _is_steady(self, old: int, new: int) -> bool:
        return self.overlaps.steady >= {self.old.genes[old].seqid, self.new.genes[new].seqid}

    def _shares(self, across_kinds: bool) -> dict[Rows, Share]:
        """Of the pairs that may be one gene, or a gene and its part."""
        shares = {pair: each.share for pair, each in self._words.items() if each.words > 0.5}
        for pair, share in self.overlaps.shares.items():
            kinds = {kind_of(self.old.genes[pair[0]]), kind_of(self.new.genes[pair[1]])}
            is_sure = self._is_steady(*pair) and not self._have_bases(*pair)
            if len(kinds) > 1:
                fits = (across_kinds or "" not in kinds) and is_sure and share.of_longer > 0.5
            else:
                fits = pair in self.overlaps.firm or (is_sure and share.of_shorter > 0.5)
            if fits:
                shares[pair] = max(share, shares.get(pair, share), key=lambda of: of.of_longer)
        return shares

    def _take_best(self, shares: Mapping[Rows, Share]) -> None:
        """By falling merit. Copies that tie are left to their neighbours."""
        free = [p for p in shares if p[0] not in self.after and p[1] not in self.before]
        worth = [shares[pair].of_longer for pair in free]
        if has_moved := [pair for pair in free if pair not in self.overlaps.firm]:
            every = [*zip(free, worth, strict=True), *((pair, 1.0) for pair in self.after.items())]
            old, new = self.old.genes, self.new.genes
            places = [Pair(Place.of(old[a]), Place.of(new[b]), own) for (a, b), own in every]
            worth = merits(places)[: len(free)].tolist()
        ranked = sorted(
            (-own - NEIGHBOURS * (pair in self.overlaps.firm), pair)
            for own, pair in zip(worth, free, strict=True)
        )
        tied: set[Rows] = set()  # A side, and a row.
        for _, group in groupby(ranked, key=lambda each: each[0]):
            equal = [p for _, p in group if p[0] not in self.after and p[1] not in self.before]
            claims = Counter(g for p in equal if p not in self.overlaps.firm for g in enumerate(p))
            tied |= {gene for gene, count in claims.items() if count > 1}
            self._take(pair for pair in equal if tied.isdisjoint(enumerate(pair)))
        doubtful = {
            old
            for old, new in has_moved
            if self.after.get(old) == new
            if self._is_steady(old, new) or not self._is_identical(old, new)
        }
        if doubtful:  # One paralogue may be lost, and another be new.
            for row in doubtful.intersection(strays(self.old.genes, self.new.genes, self.after)):
                del self.before[self.after.pop(row)]

    def _is_identical(self, old: int, new: int) -> bool:
        return bool(set(self.old.sequences[old]).intersection(self.new.sequences[new]) - {b""})

    def _by_neighbours(self) -> list[Rows]:
        """The pairs that lie where the nearest paired genes would have them, the best first."""
        old, new = self.old.genes, self.new.genes
        if len(old) == len(self.after) or len(new) == len(self.before):
            return []
        anchors = Row(old, self.after)
        free, offers = Row(new, (row for row in range(len(new)) if row not in self.before)), []
        for row, gene in ((row, gene) for row, gene in enumerate(old) if row not in self.after):
            forms, kind = _forms(gene), kind_of(gene)
            for anchor in anchors.around(Place.of(gene), 1):
                there = expected(gene, old[anchor], new[self.after[anchor]])
                for other in free.around(there.place):
                    miss = there.miss(place := Place.of(new[other]))
                    is_steady, overlap = self._is_steady(row, other), there.overlap(place)
                    if miss > 1 or (is_steady and overlap <= 0):
                        continue
                    if not forms.isdisjoint(_forms(new[other])):
                        offers.append((0, miss, row, other))
                    elif (row, other) in self._words:
                        offers.append((1, -self._words[row, other].words, row, other))
                    elif not (is_steady or self._have_bases(row, other)) and overlap > 0.5:
                        offers += [(2, -overlap, row, other)] * (kind == kind_of(new[other]))
        return [(row, other) for *_, row, other in sorted(offers)]

    def _lone_rnas(self) -> Iterator[Rows]:
        """Those that no other has the name and the length of."""
        rows = defaultdict[Hashable, tuple[list[int], list[int]]](lambda: ([], []))
        if len(self.old.genes) > len(self.after) and len(self.new.genes) > len(self.before):
            for side, version in enumerate((self.old, self.new)):
                for row, gene in enumerate(version.genes):
                    for form in _forms(gene) if kind_of(gene) else ():
                        rows[form][side].append(row)
        pairs = ((old[0], new[0]) for old, new in rows.values() if len(old) == len(new) == 1)
        return (pair for pair in pairs if not self._is_steady(*pair))

    def _parts(self, shares: Mapping[Rows, Share]) -> tuple[list[Rows], list[Rows]]:
        """A part lies mostly in the whole, and mostly beside what the whole's partner has of it."""
        split: dict[int, Rows] = {}
        merged: dict[int, Rows] = {}
        for (old, new), share in sorted(shares.items(), key=lambda each: each[1].of_shorter):
            if kind_of(self.old.genes[old]) != kind_of(self.new.genes[new]):
                continue
            if new not in self.before and (main := shares.get((old, self.after.get(old, -1)))):
                left = share.old * (1 - main.both / main.old)
                if share.new < 2 * share.both < 4 * left:
                    split[new] = old, new
            elif old not in self.after and (main := shares.get((self.before.get(new, -1), new))):
                left = share.new * (1 - main.both / main.new)
                if share.old < 2 * share.both < 4 * left:
                    merged[old] = old, new
        return list(split.values()), list(merged.values())


def _with_bases(version: Version, settled: set[int]) -> dict[int, Sequence[bytes]]:
    rows = enumerate(version.sequences)
    return {row: own for row, own in rows if row not in settled and any(own)}


def _forms(gene: Gene) -> set[Hashable]:
    """What a gene is known by without its bases: its exons' lengths, and an RNA's name.

    A locus of the RNA screen has no name and one of a few lengths, so its structure stands in.
    """
    name = None
    if kind_of(gene):
        name = tuple(stated_attribute(gene, "Name") or stated_attribute(gene, "structure"))
    return {(name, shape_of(each, gene.strand)) for each in gene.transcripts}


def _carried(old: Sequence[Gene], new: Sequence[Gene], is_source: bool) -> list[Rows]:
    """The genes that were carried over from an old one, or else from the same as an old one.

    Another source may have had the same IDs, so in doubt most pairs must agree in length.
    """

    def origins(genes: Sequence[Gene]) -> dict[str, int]:
        marks = ((mark_of(gene, LIFTED_FROM), row, gene) for row, gene in enumerate(genes))
        return {name: row for name, row, gene in marks if name and not mark_of(gene, EXTRA_COPY)}

    def agree(one: Transcript, other: Transcript) -> bool:
        short, long = sorted(length_of(each.cds or each.exons) for each in (one, other))
        return short > 0.9 * long

    if ours := origins(new):
        for theirs in {gene.id: row for row, gene in enumerate(old)}, origins(old):
            pairs = [(theirs[name], row) for name, row in ours.items() if name in theirs]
            agreeing = sum(agree(old[a].main, new[b].main) for a, b in pairs)
            if is_source or 2 * agreeing > len(pairs):
                return pairs
    return []
