"""Long alignments of transcripts, kept whole: one chain of exons for each set of introns."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate, chain
from typing import NamedTuple, TypeAlias

from marlow.data.annotation import Interval, length_of
from marlow.evidence.marks import Chain

#: What an alignment tells of its strand: by its motifs, as its file states, and by its direction.
Claims: TypeAlias = tuple[int, int, int]

#: More bases than a short read has.
LONG = 310
#: Alignments whose ends fall in the same bins of so many bases are kept as one, to save memory.
_BIN = 64
#: A junction with a smaller share of the commonest in its chain is taken for an error.
_RARE = 0.03
#: A chain adds nothing if each of its junctions is in so many better chains.
_DEPTH = 8
#: A transcript usually ends where only this share of its alignments go further.
_BEYOND = 0.25
#: In a file of assembled transcripts, fewer than this share repeat the introns of another.
_REPEATED = 0.15


class _Ends(NamedTuple):
    start: int
    end: int
    support: float

    def widened(self, other: "_Ends") -> "_Ends":
        support = self.support + other.support
        return _Ends(min(self.start, other.start), max(self.end, other.end), support)


class Repetition:
    """Tells a file of assembled transcripts, each of which stands for many reads, from reads."""

    def __init__(self) -> None:
        self.alignments = self.distinct = 0.0

    @property
    def is_assembled(self) -> bool:
        return self.distinct > (1 - _REPEATED) * self.alignments


class ChainPile:
    """Those of one sequence. Its memory follows the distinct ones, however many are added."""

    def __init__(self, repetition: Repetition) -> None:
        self._ends: dict[tuple[Claims, bytes, int, int], _Ends] = {}
        self._repetition, self._seen = repetition, set[bytes]()

    def add(
        self, exons: Sequence[Interval], introns: Sequence[Interval], claims: Claims, support: float
    ) -> None:
        """Without introns, each exon is an alignment of its own."""
        spans = [] if introns else [span for span in exons if span[1] - span[0] >= LONG]
        if len(exons) == len(introns) + 1 > 1 and length_of(exons) >= LONG:
            spans = [(exons[0][0], exons[-1][1])]
        for start, end in spans:
            key = claims, array("q", chain(*introns)).tobytes(), start // _BIN, end // _BIN
            ends = _Ends(start, end, support)
            self._ends[key] = ends.widened(self._ends.get(key, ends._replace(support=0)))
            if introns:
                self._repetition.alignments += support
                self._repetition.distinct += min(support, 1) * (key[1] not in self._seen)
                self._seen.add(key[1])

    def chains(
        self, strand_of: Callable[[Claims], int], junctions: Mapping[Interval, float]
    ) -> Iterator[Chain]:
        """The best few at each locus. `junctions` has the support of those that can be real.

        Each has its outermost ends. The traits `left` and `right` are how far within those it
        usually ends, and `assembled` says that it is no read.
        """
        bins: dict[tuple[int, bytes], list[_Ends]] = defaultdict(list)
        unspliced: dict[int, list[_Ends]] = defaultdict(list)
        for (claims, introns, _, _), ends in self._ends.items():
            if not introns:
                unspliced[strand_of(claims)].append(ends)
            elif claims[0]:
                bins[claims[0], introns].append(ends)
        spliced = {key: reduce(_Ends.widened, each) for key, each in bins.items()}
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
                traits = {
                    "left": _usual([(each.start - start, each.support) for each in bins[key]]),
                    "right": _usual([(end - each.end, each.support) for each in bins[key]]),
                    "assembled": float(self._repetition.is_assembled),
                }
                yield Chain(tuple(exons), key[0], support, traits=traits)


def _usual(shortfalls: list[tuple[int, float]]) -> int:
    """Of the bases by which alignments fall short of an end. One stray read does not set it."""
    shortfalls.sort()
    reached = list(accumulate(support for _, support in shortfalls))
    enough = max(_BEYOND * reached[-1], min(2, reached[-1] / 2))
    return shortfalls[bisect_left(reached, enough)][0]


def _outermost(spans: Iterable[_Ends]) -> list[_Ends]:
    """One that lies within another, but for a bin, counts for that one."""
    found: list[_Ends] = []
    for each in sorted(spans, key=lambda each: (each.start // _BIN, -each.end, each)):
        if found and each.end <= found[-1].end + _BIN:
            each = each.widened(found.pop())
        found.append(each)
    return found
