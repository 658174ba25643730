"""How many copies a genome has of each stretch of itself, told from a sample of its words."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import Intervals
from marlow.data.sequences import coded
from marlow.parallel import Result, bundled, ordered_map
from marlow_kernels.genes import counting

#: So many bases are seldom the same by chance, even in a large genome.
WORD = 20
#: Repeated words this near each other belong to one repeat, which must span `SHORTEST_REPEAT`.
WIDEST_GAP = 100
SHORTEST_REPEAT = 100
#: One word in so many is counted, or fewer if the table would otherwise outgrow `MOST_CELLS`.
ONE_IN = 4
MOST_CELLS = 1 << 29
#: A stretch has as many copies as this share of its words reach: mutations break the others.
REPEATED_SHARE = 0.3
#: Ploidy is judged over so many bases, far more than a transposon has, in tiles of so many words.
WINDOW, _TILE = 1 << 17, 64
#: The genome's ploidy holds until so many bases, counted once each, speak for a higher one.
_PRIOR_BASES = 5000
#: For speed, the genome's ploidy is judged on so many.
_SAMPLED_BASES = 4_000_000
#: Few words then share a cell. Each is a byte.
_CELLS_A_WORD, _MOST_COPIES = 4, 255
#: For speed and memory only.
_FEWEST_CELLS = _BLOCK = 1 << 20


class Copies:
    """The counts of a genome's words, on both strands and in either case.

    A word that recurs within `apart` bases counts once, so that a tandem array is one copy.
    Copies are counted in units of the ploidy, so that a haplotype or a subgenome is no repeat.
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

        sample, step = [np.zeros((0, _TILE), np.uint64)], 1 + bases // _SAMPLED_BASES
        for number, words in enumerate(self._by_block(new_words, genome)):
            counting.add(self._table, words)
            sample.append(_tiles(words)[number % step :: step].copy())
        self._ploidy = 1
        self._ploidy = self._ploidy_of(counting.counts(self._table, np.vstack(sample).ravel()))

    @property
    def usual_ploidy(self) -> int:
        """That of the genome as a whole."""
        return self._ploidy

    def ploidy(self, letters: bytes) -> int:
        """How many copies the assembly has of these letters as a whole, repeats aside."""
        blocks = self._by_block(self._words, [letters])
        counts = (counting.counts(self._table, words) for _, words in blocks)
        return self._ploidy_of(np.concatenate([np.zeros(0, np.uint8), *counts]))

    def repeated(
        self, letters: bytes, times: int, ploidy: int | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The starts of the sampled words, and whether each has `times` the ploidy's copies.

        Unless it is given, the ploidy is that of the letters around each word.
        """
        starts, flags = [np.zeros(0, np.int64)], [np.zeros(0, np.bool_)]
        for at, words in self._by_block(self._words, [letters]):
            starts.append(at)
            flags.append(self._has(words, times, ploidy))
        return np.concatenate(starts), np.concatenate(flags)

    def share(self, letters: bytes, times: int, ploidy: int | None = None) -> float:
        """The share of the words that are repeated so."""
        flags = self.repeated(letters, times, ploidy)[1]
        return float(flags.mean()) if len(flags) else 0.0

    def repeats(self, letters: bytes, times: int, ploidy: int | None = None) -> NDArray[np.int64]:
        """The start and the end of each stretch of such words, in order."""
        gap = WIDEST_GAP * self._one_in // ONE_IN

        def joined(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.int64]:
            cover = Intervals(starts, ends).merged()
            return np.array([cover.start, cover.end])

        def stretches(letters: bytes, start: int) -> NDArray[np.int64]:
            at, words = self._words(letters, start)
            at = at[self._has(words, times, ploidy)]
            return joined(at, at + gap)

        found = np.hstack([np.zeros((2, 0), np.int64), *self._by_block(stretches, [letters])])
        spans = joined(*found).T + np.array([0, self._word - gap])
        return np.asarray(spans[spans[:, 1] - spans[:, 0] >= SHORTEST_REPEAT])

    def _has(self, words: NDArray[np.uint64], times: int, ploidy: int | None) -> NDArray[np.bool_]:
        counts = counting.counts(self._table, words)
        windows = np.array_split(counts, 1 + len(counts) * self._one_in // WINDOW)
        least = (min(times * (ploidy or self._ploidy_of(each)), _MOST_COPIES) for each in windows)
        return np.concatenate(list(map(np.greater_equal, windows, least)))

    def _ploidy_of(self, counts: NDArray[np.uint8]) -> int:
        """The median copy number of the tiles, each stretch counted once among its copies.

        So repeats weigh little, even where they are most of the bases.
        """
        reached = np.sort(_tiles(counts), kind="stable")[:, -round(REPEATED_SHARE * _TILE)]
        numbers = np.maximum(reached, self._ploidy)
        tiles = np.bincount(numbers, minlength=self._ploidy + 1)
        bases = tiles * _TILE * self._one_in / np.arange(len(tiles)).clip(1)
        bases[self._ploidy] += _PRIOR_BASES / self._ploidy
        return int(bases.cumsum().searchsorted(bases.sum() / 2))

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


def _tiles(values: NDArray[Any]) -> NDArray[Any]:
    return values[: len(values) // _TILE * _TILE].reshape(-1, _TILE)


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
