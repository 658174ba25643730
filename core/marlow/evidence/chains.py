"""Long alignments of transcripts, kept whole: one chain of exons for each set of introns."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from marlow.data.annotation import Interval
from marlow.evidence.marks import Chain

#: What an alignment tells of its strand: by its motifs, as its file states, and by its direction.
Claims: TypeAlias = tuple[int, int, int]

#: More bases than a short read has.
LONG = 310
#: Alignments whose ends fall in the same bins of so many bases are kept as one.
_BIN = 64
#: A junction with a smaller share of the commonest in its chain is taken for an error.
_RARE = 0.03
#: A chain adds nothing if each of its junctions is in so many better chains.
_DEPTH = 8


class _Ends(NamedTuple):
    start: int
    end: int
    support: float

    def widened(self, other: "_Ends") -> "_Ends":
        support = self.support + other.support
        return _Ends(min(self.start, other.start), max(self.end, other.end), support)


class ChainPile:
    """Those of one sequence. Its memory follows the distinct ones, however many are added."""

    def __init__(self) -> None:
        self._ends: dict[tuple[Claims, bytes, int, int], _Ends] = {}

    def add(
        self, exons: Sequence[Interval], introns: Sequence[Interval], claims: Claims, support: float
    ) -> None:
        """Without introns, each exon is an alignment of its own."""
        spans = [] if introns else [span for span in exons if span[1] - span[0] >= LONG]
        if len(exons) == len(introns) + 1 > 1 and sum(b - a for a, b in exons) >= LONG:
            spans = [(exons[0][0], exons[-1][1])]
        for start, end in spans:
            key = claims, array("q", chain(*introns)).tobytes(), start // _BIN, end // _BIN
            ends = _Ends(start, end, support)
            self._ends[key] = ends.widened(self._ends.get(key, ends._replace(support=0)))

    def chains(
        self, strand_of: Callable[[Claims], int], junctions: Mapping[Interval, float]
    ) -> Iterator[Chain]:
        """The best few at each locus. `junctions` has the support of those that can be real."""
        spliced: dict[tuple[int, bytes], _Ends] = {}
        unspliced: dict[int, list[_Ends]] = defaultdict(list)
        for (claims, introns, _, _), ends in self._ends.items():
            if not introns:
                unspliced[strand_of(claims)].append(ends)
            elif claims[0]:
                key = claims[0], introns
                spliced[key] = ends.widened(spliced[key]) if key in spliced else ends
        for strand in sorted(unspliced):
            for start, end, support in _outermost(unspliced[strand]):
                yield Chain(((start, end),), strand, support)
        taken = Counter[Interval]()
        for key in sorted(spliced, key=lambda key: (-spliced[key].support, -len(key[1]), key)):
            (start, end, support), sites = spliced[key], array("q", key[1])
            own = list(zip(sites[::2], sites[1::2], strict=True))
            counts = [junctions.get(intron, 0) for intron in own]
            if min(counts) > _RARE * max(counts) and min(map(taken.__getitem__, own)) < _DEPTH:
                taken.update(own)
                exons = zip([start, *sites[1::2]], [*sites[::2], end], strict=True)
                yield Chain(tuple(exons), key[0], support)


def _outermost(spans: Iterable[_Ends]) -> list[_Ends]:
    """One that lies within another, but for a bin, counts for that one."""
    found: list[_Ends] = []
    for each in sorted(spans, key=lambda each: (each.start // _BIN, -each.end, each)):
        if found and each.end <= found[-1].end + _BIN:
            each = each.widened(found.pop())
        found.append(each)
    return found
