"""Where a gene should lie in another assembly, to judge by the paired genes beside it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from marlow.data.annotation import Gene
from marlow.genes.matching.synteny import Place

#: A gene may be off its expected place by so many bases, and by half the way from its neighbour.
_SLACK = 2000
#: So many genes on each side of that place are tried.
_TRIED = 4
_TURNED = {"+": "-", "-": "+", ".": "."}


class Expected(NamedTuple):
    place: Place
    slack: int

    def miss(self, place: Place) -> float:
        """How far off a place is; over 1 if it is too far."""
        if place[:2] != self.place[:2]:
            return float("inf")
        return abs(sum(place.span) - sum(self.place.span)) / 2 / self.slack

    def overlap(self, place: Place) -> float:
        """The share of the shorter one that lies in the other."""
        (a, b), (c, d) = self.place.span, place.span
        return (min(b, d) - max(a, c)) / min(b - a, d - c) if place[:2] == self.place[:2] else 0


class Row:
    """Some of a version's genes, in their order along its sequences."""

    def __init__(self, genes: Sequence[Gene], rows: Iterable[int]) -> None:
        self._keys = sorted((genes[row].seqid, sum(genes[row].span), row) for row in rows)

    def around(self, place: Place, each_side: int = _TRIED) -> list[int]:
        at = bisect_left(self._keys, (place.seqid, sum(place.span)))
        near = self._keys[max(at - each_side, 0) : at + each_side]
        return [row for seqid, _, row in near if seqid == place.seqid]


def expected(gene: Gene, before: Gene, after: Gene) -> Expected:
    """By a neighbour, as it was and as it is. Its nearer end is the landmark."""
    (start, end), is_right = gene.span, sum(gene.span) > sum(before.span)
    is_turned = (before.strand == "-") != (after.strand == "-")
    old, new = before.span[is_right], after.span[is_right != is_turned]
    span = (
        (new + old - end, new + old - start) if is_turned else (new + start - old, new + end - old)
    )
    place = Place(after.seqid, _TURNED[gene.strand] if is_turned else gene.strand, span)
    return Expected(place, _SLACK + abs(start + end - 2 * old) // 4)


def strays(old: Sequence[Gene], new: Sequence[Gene], pairs: Mapping[int, int]) -> Iterator[int]:
    """The old genes whose neighbours have stayed together, and whose partner lies elsewhere."""

    def follows(row: int, neighbour: int) -> bool:
        place = expected(old[row], old[neighbour], new[pairs[neighbour]])
        return place.miss(Place.of(new[pairs[row]])) <= 1

    def is_between(left: int, row: int, right: int) -> bool:
        a, b, c = (new[pairs[each]] for each in (left, row, right))
        return b.seqid == a.seqid and min(a.span, c.span) <= b.span <= max(a.span, c.span)

    rows = sorted(pairs, key=lambda row: (old[row].seqid, old[row].span))
    for left, row, right in zip(rows, rows[1:], rows[2:], strict=False):
        if old[left].seqid != old[right].seqid or is_between(left, row, right):
            continue
        if follows(right, left) and not (follows(row, left) or follows(row, right)):
            yield row
