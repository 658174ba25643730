"""Where the exons of source genes have words in common with the genome, as chains.

Only the exons are indexed and the genome streams past them, so memory follows the genes.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval, joined, length_of
from marlow.data.sequences import coded
from marlow.genes.lifting.locus import Locus
from marlow.parallel import ordered_map
from marlow_kernels.align.chaining import best_chains, separate
from marlow_kernels.genes import counting

Positions: TypeAlias = NDArray[np.int64]

#: Bases beside each exon that are aligned with it. They anchor its ends, and the shortest exons.
FLANK = 40
#: One word in so many is a seed. It has so many bases, or more if chance would give too many hits.
_ONE_IN, _WORD, _CHANCE_HITS = 3, 15, 3e7
#: A word that the genome has more often is no seed; nor one so much commoner than its gene's usual.
_COMMONEST, _COMMONER = 255, 4
#: A chain must have two words' bases, as one may be chance, and this share of its gene's best.
_WEAKEST, _SHARE_OF_BEST = 30, 0.3
#: For speed, only so many chains of a gene are tried, besides those that match a third of it.
_MOST_CHAINS = 8
#: Words on one diagonal that lie nearer than this are one run.
_RUN_GAP = 60
#: For speed and memory: the runs that a chain's next may follow, and the bases in hand.
_LOOK_BACK, _BLOCK = 256, 1 << 20


class Query(NamedTuple):
    """What is aligned of a gene."""

    locus: Locus
    #: Its exons with their flanks, along the locus.
    parts: list[Interval]

    @classmethod
    def of(cls, gene: Gene, length: int) -> "Query":
        """`length` is that of its sequence."""
        exons = (exon for each in gene.transcripts for exon in each.exons)
        parts = joined((max(a - FLANK, 0), min(b + FLANK, length)) for a, b in exons)
        locus = Locus(gene.seqid, "-" if gene.strand == "-" else "+", parts[0][0], parts[-1][1])
        return cls(locus, locus.inward(parts))

    @property
    def rows(self) -> Positions:
        """The place of each base of the parts."""
        return np.concatenate([np.arange(*part) for part in self.parts])


class Anchors(NamedTuple):
    """The first bases of the words of one chain."""

    seqid: str
    strand: Literal["+", "-"]
    #: Along the query's locus.
    query: Positions
    #: Along this strand of the whole sequence.
    target: Positions


class Chain(NamedTuple):
    anchors: Anchors
    #: The share of the query that its words match, less what its gaps cost.
    share: float


class _Words(NamedTuple):
    words: NDArray[np.uint64]
    at: Positions
    #: Whether the middle base is A or C. It tells apart the two strands of a word.
    side: NDArray[np.bool_]


class Seeds:
    """The genome's copies of the queries' words."""

    def __init__(
        self,
        queries: Sequence[Query],
        source: Mapping[str, bytes],
        genome: Mapping[str, bytes],
        threads: int | None,
    ) -> None:
        self._queries, self._source, self._genome = queries, source, genome
        self._names, self._lengths = list(genome), [len(each) for each in genome.values()]
        self._starts = np.cumsum([0, *self._lengths])
        pairs = sum(length_of(each.parts) for each in queries) * int(self._starts[-1])
        self._width = next(w for w in range(_WORD, 32, 2) if pairs < _CHANCE_HITS * 4**w)
        words = np.sort(np.concatenate([self._words_of(each).words for each in queries]))
        self._words = words[np.diff(words, prepend=~words[:1]) != 0]
        self._sieve = np.zeros(16 * len(self._words) + 1, np.uint8)
        counting.add(self._sieve, self._words)
        # The genome is read twice, or the hits of repeats would fill the memory.
        self._counts = np.zeros(len(self._words), np.int32)
        for rows, _ in self._hits(threads):
            np.add.at(self._counts, rows, np.int32(1))
        self._counts[self._counts > _COMMONEST] = 0
        hits = [
            (rows[k], at[k]) for rows, at in self._hits(threads) for k in [self._counts[rows] > 0]
        ]
        rows, places = map(np.concatenate, zip(*hits, strict=True))
        self._places, self._ends = places[rows.argsort(kind="stable")], self._counts.cumsum()

    def chains(self, number: int) -> list[Chain]:
        """Those of a query, the best first."""
        query = self._queries[number]
        group, diagonal, at = self._hits_of(query)
        if not len(at):
            return []
        # Runs are chained, not words, or the hits of paralogues in an intron would hide the way on.
        steps = np.diff(at, prepend=-_RUN_GAP)
        opens = (steps >= _RUN_GAP) | (np.diff([group, diagonal], prepend=-1) != 0).any(axis=0)
        first, run = np.flatnonzero(opens), opens.cumsum() - 1
        last = np.append(first[1:], len(at)) - 1
        worth = np.bincount(run, np.where(opens, self._width, np.minimum(steps, self._width)))
        order = np.lexsort((at[last], (at + diagonal)[last], group[last]))
        first, last = first[order], last[order]
        runs = group[last], at[last], (at + diagonal)[last], at[last] - at[first] + self._width
        ends, scores = separate(*best_chains(*runs, worth[order].astype(np.float32), _LOOK_BACK))
        [best] = np.nonzero(scores >= max(_WEAKEST, _SHARE_OF_BEST * scores.max()))
        best = best[np.argsort(-scores[best], kind="stable")]
        size = length_of(query.parts)
        best = best[: np.count_nonzero(3 * scores[best] >= size) + _MOST_CHAINS]
        chain_of = ends.astype(np.int64)[order.argsort()][run]
        order = (chain_of << 32 | at).argsort(kind="stable")
        chain_of, group, at, target = (each[order] for each in (chain_of, group, at, at + diagonal))
        found, bounds = [], chain_of.searchsorted([best, best + 1]).tolist()
        for start, end, score in zip(*bounds, scores[best].tolist(), strict=True):
            sequence, is_turned = divmod(int(group[start]), 2)
            strand: Literal["+", "-"] = "-" if is_turned else "+"
            anchors = Anchors(self._names[sequence], strand, at[start:end], target[start:end])
            found.append(Chain(anchors, score / size))
        return found

    def _hits_of(self, query: Query) -> tuple[Positions, Positions, Positions]:
        """Each one's sequence and strand as one number, its diagonal, and its query position.

        Those of a diagonal are together, in order.
        """
        own = self._words_of(query)
        rows = self._words.searchsorted(own.words)
        if (counts := self._counts[rows].astype(np.int64)).any():
            counts[counts > _COMMONER * (np.median(counts[counts > 0]) + 1)] = 0
        which = np.arange(len(counts)).repeat(counts)
        hits = self._places[np.arange(len(which)) + (self._ends[rows] - counts.cumsum())[which]]
        places, is_turned, at = hits >> 1, hits & 1 != own.side[which], own.at[which]
        across = np.where(is_turned, ~places, places) - at  # A diagonal of the whole genome.
        order = (across * (query.locus.end - query.locus.start) + at).argsort()
        places, is_turned, at = places[order], is_turned[order], at[order]
        sequence = self._starts.searchsorted(places, "right") - 1
        behind = self._starts[sequence + 1] - places - self._width
        along = np.where(is_turned, behind, places - self._starts[sequence])
        return 2 * sequence + is_turned, along - at, at

    def _words_of(self, query: Query) -> _Words:
        rows = query.rows
        found = self._sampled(coded(query.locus.letters(self._source))[rows])
        [whole] = np.nonzero(rows[found.at + self._width - 1] - rows[found.at] < self._width)
        whole = whole[found.words[whole].argsort(kind="stable")]
        return _Words(found.words[whole], rows[found.at[whole]], found.side[whole])

    def _sampled(self, codes: NDArray[np.uint8]) -> _Words:
        at, words = counting.sampled_words(codes, self._width, _ONE_IN)
        return _Words(words, at, codes[at + self._width // 2] < 2)

    def _hits(self, threads: int | None) -> Iterator[tuple[NDArray[np.int32], Positions]]:
        """By block: the number of each one's word, and twice its place plus its side."""

        def hits(block: tuple[int, int]) -> tuple[NDArray[np.int32], Positions]:
            number, start = block
            letters = self._genome[self._names[number]][start : start + _BLOCK + self._width - 1]
            words, at, side = self._sampled(coded(letters))
            [maybe] = np.nonzero(counting.counts(self._sieve, words))
            maybe = maybe[words[maybe].argsort()]  # A search for sorted keys stays in the cache.
            rows = self._words.searchsorted(words[maybe])
            same = self._words.take(rows, mode="clip") == words[maybe]
            places = 2 * (at + self._starts[number] + start) + side
            return rows[same].astype(np.int32), places[maybe[same]]

        blocks = ((n, at) for n, size in enumerate(self._lengths) for at in range(0, size, _BLOCK))
        return ordered_map(hits, blocks, threads)
