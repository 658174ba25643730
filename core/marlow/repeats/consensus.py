"""From examples to consensus sequences, by what their copies in the genome say.

An example is one stretch of the genome, so it has flanks and mutations, and may join several
elements. Few copies span such a joint or reach into a flank.
"""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from marlow.data.intervals import depth_of, runs_of
from marlow.data.repeats import UNCLASSED
from marlow.data.searched import Searched
from marlow.data.sequences import other_strand
from marlow.parallel import ordered_map
from marlow.repeats.discovery import SHORTEST, Example
from marlow.repeats.search import IN_LIBRARY, LENGTH, Block, Found, Searcher, searchable
from marlow_kernels.align.copies import vote

#: A copy spans a place if it goes on for so many bases on both sides.
_SPANNING = 15
#: It spans no longer stretch that it does not match. Two Alus are often little further apart.
_SKIPPED = 30
#: An example is cut where fewer copies span it than this share of the most within `_NEAR` bases.
_DROP, _NEAR = 0.1, 100
#: A part adds to the library if it is the best match of so many copies, on average.
_OWN_COPIES = 2
#: A part keeps its example's class if it is this share of it. Less may be another element within.
_MOST = 0.8
_BASES = np.frombuffer(b"ACGT", np.uint8)


def consensuses(
    examples: Sequence[Example],
    rivals: int,
    genome: Searched,
    blocks: Sequence[Block],
    fewest: int,
    scores: NDArray[np.int8],
    threads: int | None,
) -> Iterator[tuple[int, Example]]:
    """The parts that have the `fewest` copies or more, each after the bases that it matches best.

    The first examples are only `rivals`.
    """
    searcher = Searcher([each.letters for each in examples], scores)
    size, starts = len(searcher.codes), searcher.starts
    votes, spans = np.zeros((size, 4), np.int32), []

    def searched(block: Block) -> tuple[NDArray[np.uint8], Found, NDArray[np.bool_]]:
        found = searcher.search(codes := searchable(genome.stretch(*block)))
        parts, numbers = found.best()
        won = np.bincount(numbers, parts["end"] - parts["start"], len(found.copies))
        return codes, found, 2 * won > found.copies["end"] - found.copies["start"]

    for codes, found, is_best in ordered_map(searched, blocks, threads):
        for bases, (matches, numbers) in zip(
            (codes, other_strand(codes)), found.matches, strict=True
        ):
            # Distant relatives match only its domains, and would cut it into those.
            vote(votes, bases, best := matches[is_best[numbers]])
            spans.append(_unbroken(best, numbers[is_best[numbers]]))
    first, last = np.hstack(spans)
    depth = depth_of(first + _SPANNING, last - _SPANNING, size)
    is_seamless = depth >= _DROP * maximum_filter1d(depth, 2 * _NEAR)
    for number, example in enumerate(examples[rivals:], rivals):
        own = slice(starts[number], starts[number + 1] - 1)
        # Its own base wins a tie.
        counts = 2 * votes[own] + (searcher.codes[own, None] == np.arange(4))
        letters = np.where(counts.any(axis=1), _BASES[counts.argmax(axis=1)], np.uint8(ord("N")))
        is_tandem = np.frombuffer(example.letters, np.uint8) > ord("Z")
        whole = example._replace(letters=(letters + np.uint8(32) * is_tandem).tobytes())
        seamless = runs_of(is_seamless[own], ceil(_MOST * len(letters))).tolist()
        if example.is_whole and seamless:
            [(start, end)] = seamless
            yield int(votes[own].sum()), whole.part(max(start - _SPANNING, 0), end + _SPANNING)
            continue
        for start, end in runs_of(
            is_seamless[own] & (depth[own] >= fewest), SHORTEST - 2 * _SPANNING
        ).tolist():
            if (won := int(votes[own][start:end].sum())) >= _OWN_COPIES * (end - start):
                part = whole.part(max(start - _SPANNING, 0), end + _SPANNING)
                is_most = end - start >= _MOST * len(letters)
                yield won, Example(*part[:3], example.kind if is_most else UNCLASSED)


def _unbroken(matches: NDArray[np.int32], copies: NDArray[np.intp]) -> NDArray[np.int32]:
    """The starts and ends in the library of what these copies match without skipping any of it."""
    order = copies.argsort(kind="stable")
    start, end = matches[order, IN_LIBRARY], matches[order, IN_LIBRARY] + matches[order, LENGTH]
    opens = (np.diff(copies[order], prepend=-1) != 0) | (start - np.roll(end, 1) > _SKIPPED)
    spans = np.array([start[opens], end[np.roll(opens, -1)]])
    return spans[:, spans[1] - spans[0] > 2 * _SPANNING]
