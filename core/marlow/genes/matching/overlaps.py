"""What two versions' genes have in common by their coordinates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from marlow.data.annotation import Gene, Interval, joined, length_of, shared_bases
from marlow.genes.matching.versions import Version


class Share(NamedTuple):
    """How much two genes have in common, and how much each has, in one unit."""

    both: float
    old: float
    new: float

    @property
    def of_longer(self) -> float:
        return self.both / max(self.old, self.new)

    @property
    def of_shorter(self) -> float:
        return self.both / min(self.old, self.new)


def core_of(gene: Gene) -> list[Interval]:
    """The coding bases of all its isoforms, or else their exons."""
    coding = [piece for each in gene.transcripts for piece in each.cds]
    return joined(coding or (exon for each in gene.transcripts for exon in each.exons))


def kind_of(gene: Gene) -> str:
    """Empty if it has a CDS."""
    return "" if any(each.cds for each in gene.transcripts) else gene.biotype


class Overlaps:
    """Genes are given by their rows, the old one first."""

    def __init__(self, old: Version, new: Version) -> None:
        #: The genes that have not changed their place or their structure.
        self.twins = dict(_twins(old.genes, new.genes))
        self.shares: dict[tuple[int, int], Share] = {}
        #: The pairs with an end of an exon in common, which chance would not give.
        self.firm: set[tuple[int, int]] = set()
        taken = set(self.twins), set(self.twins.values())
        cores = [
            {row: core_of(gene) for row, gene in enumerate(genes) if row not in done}
            for genes, done in zip((old.genes, new.genes), taken, strict=True)
        ]
        for pair in _overlapping((old.genes, new.genes), cores):
            theirs, ours = cores[0][pair[0]], cores[1][pair[1]]
            if both := shared_bases(theirs, ours):
                self.shares[pair] = Share(both, length_of(theirs), length_of(ours))
                if not set(chain(*theirs)).isdisjoint(chain(*ours)):
                    self.firm.add(pair)
        agreeing = taken[0] | {row for row, _ in self.firm}
        agree, differ = (
            Counter(old.genes[row].seqid for row in rows)
            for rows in (agreeing, {row for row, _ in self.shares} - agreeing)
        )
        theirs_named, ours_named = ({*v.lengths, *(g.seqid for g in v.genes)} for v in (old, new))
        #: The sequences whose coordinates are the same in both, as their lengths and genes show.
        self.steady = {
            name
            for name in theirs_named & ours_named
            if old.lengths.get(name, 0) in (0, new.lengths.get(name, old.lengths.get(name, 0)))
            if differ[name] <= agree[name] + 2  # A gene or two say nothing.
        }


def _twins(old: Sequence[Gene], new: Sequence[Gene]) -> Iterator[tuple[int, int]]:
    def structure(gene: Gene) -> object:
        return gene.seqid, gene.strand, frozenset([t.cds or t.exons for t in gene.transcripts])

    rows = defaultdict(list)
    for row, gene in enumerate(old):
        rows[structure(gene)].append(row)
    for row, gene in enumerate(new):
        if same := rows.get(structure(gene)):
            same.sort(key=lambda each: old[each].id != gene.id)
            yield same.pop(0), row


def _overlapping(
    genes: Sequence[Sequence[Gene]], cores: Sequence[dict[int, list[Interval]]]
) -> Iterator[tuple[int, int]]:
    """By a sweep, as importing pyranges would take longer than all the rest."""
    spans = sorted(
        ((genes[side][row].seqid, genes[side][row].strand), core[0][0], core[-1][1], side, row)
        for side in (0, 1)
        for row, core in cores[side].items()
    )
    begun: list[list[tuple[object, int, int]]] = [[], []]
    for strand, start, end, side, row in spans:
        begun[1 - side] = [e for e in begun[1 - side] if e[0] == strand and e[1] > start]
        yield from ((other, row) if side else (row, other) for *_, other in begun[1 - side])
        begun[side].append((strand, end, row))
