"""How many copies a genome has of each stretch of itself, told from a sample of its words."""

from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import coded
from marlow.parallel import Result, bundled, ordered_map
from marlow_kernels.genes import counting

WORD = 20
#: Repeated words this near each other belong to one repeat, which must span `SHORTEST_REPEAT`.
WIDEST_GAP = 100
SHORTEST_REPEAT = 100
#: One word in so many is counted, or fewer if the table would otherwise outgrow `MOST_CELLS`.
ONE_IN = 4
MOST_CELLS = 1 << 29
_CELLS_A_WORD = 4
_MOST_COPIES = 255
_FEWEST_CELLS = _BLOCK = 1 << 20


class Copies:
    """The counts of a genome's words, on both strands and in either case.

    A word that recurs within `apart` bases counts once, so that a tandem array is one copy.
    """

    def __init__(
        self,
        genome: Collection[bytes],
        word: int = WORD,
        apart: int = 10_000,
        threads: int | None = 1,
    ) -> None:
        bases = sum(map(len, genome))
        self._word, self._threads = word, threads
        self._one_in = max(ONE_IN, -(-bases * _CELLS_A_WORD // MOST_CELLS))
        self._table = np.zeros(max(bases * _CELLS_A_WORD // self._one_in, _FEWEST_CELLS), np.uint8)

        def new_words(letters: bytes, start: int) -> NDArray[np.uint64]:
            at, words = self._words(letters, start, apart)
            new = _not_seen_within(apart, at, words) if apart else True
            return words[new & (at >= start)]

        for words in self._by_block(new_words, genome):
            counting.add(self._table, words)
        # Where the assembly holds several haplotypes, even a plain gene has several copies.
        used = self._table[:_FEWEST_CELLS][self._table[:_FEWEST_CELLS] > 0]
        self._typical = int(np.median(used)) if len(used) else 1

    def repeated(self, letters: bytes, times: int) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The starts of the sampled words, and whether each has `times` the usual copies."""
        starts, flags = [np.zeros(0, np.int64)], [np.zeros(0, np.bool_)]
        for at, words in self._by_block(self._words, [letters]):
            starts.append(at)
            flags.append(self._has(words, times))
        return np.concatenate(starts), np.concatenate(flags)

    def share(self, letters: bytes, times: int) -> float:
        """The share of the words that are repeated so."""
        flags = self.repeated(letters, times)[1]
        return float(flags.mean()) if len(flags) else 0.0

    def repeats(self, letters: bytes, times: int) -> NDArray[np.int64]:
        """The start and the end of each stretch of such words, in order."""
        gap = WIDEST_GAP * self._one_in // ONE_IN

        def stretches(letters: bytes, start: int) -> NDArray[np.int64]:
            at, words = self._words(letters, start)
            return _joined(at[self._has(words, times), None].repeat(2, axis=1), gap)

        found = [np.zeros((0, 2), np.int64), *self._by_block(stretches, [letters])]
        spans = _joined(np.concatenate(found), gap) + np.array([0, self._word])
        return np.asarray(spans[spans[:, 1] - spans[:, 0] >= SHORTEST_REPEAT])

    def _has(self, words: NDArray[np.uint64], times: int) -> NDArray[np.bool_]:
        return counting.counts(self._table, words) >= min(times * self._typical, _MOST_COPIES)

    def _by_block(
        self, work: Callable[[bytes, int], Result], genome: Iterable[bytes]
    ) -> Iterator[Result]:
        """Given a sequence and a block's start. A chromosome's words would not fit in memory."""
        blocks = ((each, start) for each in genome for start in range(0, len(each), _BLOCK))
        jobs = bundled(blocks, lambda block: len(block[0]), _BLOCK)
        for some in ordered_map(lambda job: [work(*block) for block in job], jobs, self._threads):
            yield from some

    def _words(
        self, letters: bytes, start: int, before: int = 0
    ) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        """The places and codes of a block's words, and of those just before it."""
        first = max(start - before, 0)
        bases = coded(letters[first : start + _BLOCK + self._word - 1])
        at, words = counting.sampled_words(bases, self._word, self._one_in)
        return at + first, words


def _joined(spans: NDArray[np.int64], gap: int) -> NDArray[np.int64]:
    """Spans in order, with those at most `gap` apart made one."""
    if not len(spans):
        return spans
    breaks = np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > gap)
    return np.column_stack([spans[np.append(0, breaks + 1), 0], spans[np.append(breaks, -1), 1]])


def _not_seen_within(
    apart: int, at: NDArray[np.int64], words: NDArray[np.uint64]
) -> NDArray[np.bool_]:
    # With its rank in the low bits, one plain sort orders the words, and each word's places.
    bits = len(words).bit_length()
    keys = np.sort(words << np.uint64(bits) | np.arange(len(words), dtype=np.uint64))
    order = (keys & np.uint64((1 << bits) - 1)).astype(np.intp)
    again = (np.diff(words[order]) == 0) & (np.diff(at[order]) <= apart)
    new = np.ones(len(words), np.bool_)
    new[order[1:][again]] = False
    return new
