"""Choosing one example of each repeat, from the stretches whose words the genome has often.

The genome is read in rounds that grow. Each adds only what the examples so far do not match, so
the common families are found at once, and the work follows the bases.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import depth_of, runs_of
from marlow.data.repeats import UNCLASSED
from marlow.data.searched import Searched
from marlow.data.sequences import UNKNOWN
from marlow.genes.assembly.copies import Copies
from marlow.parallel import bundled, ordered_map
from marlow.repeats.search import BLOCK, Block, Searcher, searchable

Item = TypeVar("Item")

#: An example has so many bases. A longer stretch is cut.
SHORTEST, LONG, _LONGEST = 100, 1000, 20_000
#: Its words end short of a repeat's ends, so it takes in so many more bases.
_BEYOND = 40
#: Each round reads this share of what those before it have read.
_GROWTH, _FIRST_ROUND = 0.6, 500_000
#: A whole element is an example unless those before it match this share of it.
_KNOWN = 0.7
#: Shorter repeats within an example may be its own, as inverted ends are.
_INNER = 100
#: No copy reaches across it.
_SPACER = b"N" * 300


class Example(NamedTuple):
    seqid: str
    start: int
    letters: bytes
    #: If its structure has told.
    kind: str = UNCLASSED
    #: Whether it is one element for certain, however few its copies.
    is_whole: bool = False
    #: Those of transposons that it codes for.
    domains: tuple[str, ...] = ()

    def part(self, start: int, end: int) -> "Example":
        return self._replace(start=self.start + start, letters=self.letters[start:end])


def shuffled(blocks: Sequence[Block]) -> list[Block]:
    """In an order that does not depend on that of the file."""
    return sorted(blocks, key=lambda block: (zlib.crc32(repr(block).encode()), block))


def with_whole(
    known: Sequence[Example],
    whole: Sequence[Example],
    scores: NDArray[np.int8],
    threads: int | None,
) -> list[Example]:
    """And those of some elements that are new, the first being preferred."""
    found = list(known)
    for some in _rounds(whole, [len(each.letters) for each in whole]):
        for earlier in found, None:
            free = _unmatched(some, earlier, scores, threads)
            some = [each for each, own in zip(some, free, strict=True) if own.mean() > 1 - _KNOWN]
        found += some
    return found


def long_stretches(
    genome: Searched, blocks: Sequence[Block], copies: Copies, fewest: int, threads: int | None
) -> list[Example]:
    """The longest first. Only young copies have repeated words all along, so these are whole."""
    stretches = partial(_repeated, genome, copies, fewest, LONG, None)
    return longest_first(chain.from_iterable(ordered_map(stretches, blocks, threads)))


def longest_first(examples: Iterable[Example]) -> list[Example]:
    return sorted(examples, key=lambda each: -len(each.letters))


def with_repeated(
    known: Sequence[Example],
    genome: Searched,
    blocks: Sequence[Block],
    copies: Copies,
    fewest: int,
    scores: NDArray[np.int8],
    threads: int | None,
) -> list[Example]:
    """And those of the stretches in these blocks that have the `fewest` copies or more."""
    found = list(known)
    for some in _rounds(blocks, [end - start for _, start, end in blocks]):
        searcher = Searcher([each.letters for each in found], scores)
        stretches = partial(_repeated, genome, copies, fewest, SHORTEST, searcher)
        new = longest_first(chain.from_iterable(ordered_map(stretches, some, threads)))
        del searcher, stretches
        for each, free in zip(new, _unmatched(new, None, scores, threads), strict=True):
            found += (each.part(*span) for span in runs_of(free, SHORTEST).tolist())
    return found


def without_inner_repeats(
    examples: Sequence[Example], scores: NDArray[np.int8], threads: int | None
) -> list[Example]:
    """The parts of each that match nothing before them in it.

    A row of Alus would else be a family: it is the best match wherever two lie side by side.
    """

    def parts(some: list[Example]) -> list[Example]:
        return [part for each in some for part in _new_parts(each, scores)]

    jobs = bundled(examples, lambda each: len(each.letters), BLOCK // 16)
    return list(chain.from_iterable(ordered_map(parts, jobs, threads, fork=True)))


def _new_parts(example: Example, scores: NDArray[np.int8]) -> list[Example]:
    if example.is_whole or len(example.letters) < 2 * _INNER:
        return [example]
    copies = Searcher([example.letters], scores).search(searchable(example.letters)).copies
    later = copies[copies["start"] >= copies["last"] - _BEYOND]
    later = later[later["end"] - later["start"] >= _INNER]
    is_new = depth_of(later["start"], later["end"], len(example.letters)) == 0
    return [example.part(*span) for span in runs_of(is_new, SHORTEST).tolist()]


def _repeated(
    genome: Searched,
    copies: Copies,
    fewest: int,
    shortest: int,
    known: Searcher | None,
    block: Block,
) -> list[Example]:
    """The stretches of a block that have so many copies, and that match nothing `known`."""
    whole = Example(block.seqid, block.start, genome.stretch(*block))
    is_free = (codes := searchable(whole.letters)) < UNKNOWN
    if known:
        is_free &= known.search(codes).owners() < 0
    rest = np.where(is_free, np.frombuffer(whole.letters, np.uint8), np.uint8(ord("N")))
    return [
        whole.part(max(at - _BEYOND, 0), min(at + _LONGEST, end) + _BEYOND)
        for start, end in copies.repeats(rest.tobytes(), fewest).tolist()
        for at in range(start, end - shortest + 1, _LONGEST)
    ]


def _rounds(items: Sequence[Item], sizes: Sequence[int]) -> Iterator[Sequence[Item]]:
    totals, done = np.cumsum([0, *sizes]), 0
    while done < len(items):
        enough = totals[done] + max(_GROWTH * totals[done], _FIRST_ROUND)
        start, done = done, int(totals.searchsorted(enough))
        yield items[start:done]


def _unmatched(
    new: Sequence[Example],
    known: Sequence[Example] | None,
    scores: NDArray[np.int8],
    threads: int | None,
) -> Iterator[NDArray[np.bool_]]:
    """For each, the bases that no `known` example matches; or else none of the new before it."""
    searcher = Searcher([each.letters for each in (new if known is None else known)], scores)

    def unmatched(numbers: list[int]) -> list[NDArray[np.bool_]]:
        own = [new[n].letters for n in numbers]
        starts = np.cumsum([0, *(len(each) + len(_SPACER) for each in own)])
        copies = searcher.search(codes := searchable(_SPACER.join(own))).copies
        if known is None:
            copies = copies[
                copies["family"] < numbers[0] + starts.searchsorted(copies["start"], "right") - 1
            ]
        is_free = depth_of(copies["start"], copies["end"], len(codes)) == 0
        return [is_free[at : at + len(each)] for at, each in zip(starts, own, strict=False)]

    jobs = bundled(range(len(new)), lambda n: len(new[n].letters) + len(_SPACER), BLOCK // 4)
    return chain.from_iterable(ordered_map(unmatched, jobs, threads))
