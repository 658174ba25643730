"""Comparing whole genomes by a sample of their words: how close they are, and what is new."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval, joined
from marlow.data.intervals import runs_of
from marlow.data.sequences import coded
from marlow_kernels.genes import counting

Words: TypeAlias = NDArray[np.uint64]

#: Too long to be shared by chance, even by the largest genomes.
WIDTH, _ONE_IN = 23, 16
#: So many new words in a row span some 200 bases. Scattered substitutions seldom give as many.
_RUN = 12
#: A share of so many words is right to within a point or two.
_SKETCH = 2000
_SHUFFLE = np.uint64(0xD6E8FEB86659FD93)
_BLOCK = 1 << 22
_NONE = np.zeros(0, np.uint64)
#: It sorts after every word.
NO_WORD = ~np.uint64(0)


def sketch_of(sequences: Iterable[bytes]) -> list[int]:
    """The words that come first in one shuffled order, which is the same for all genomes."""
    least = _NONE
    for letters in sequences:
        for _, words in _sampled(letters):
            ranks = (words ^ words >> np.uint64(23)) * _SHUFFLE
            ranks = ranks[ranks < least[-1]] if len(least) == _SKETCH else ranks
            ranks = np.sort(np.concatenate([least, ranks]))
            least = ranks[np.diff(ranks, prepend=~ranks[:1]) != 0][:_SKETCH]
    return [int(each) for each in least]


def share_in(ours: Sequence[int], theirs: Sequence[int]) -> float:
    """From two sketches, the share of our genome's words that the other has too."""
    judged = {each for each in ours if len(theirs) < _SKETCH or each <= theirs[-1]}
    return len(judged.intersection(theirs)) / max(len(judged), 1)


def novel_stretches(
    genome: Mapping[str, bytes], known: Iterable[bytes], doubted: Iterable[bytes] = ()
) -> dict[str, list[Interval]]:
    """Where the genome has words more often than the `known` sequences, or has `doubted` ones."""
    ours, theirs = _sorted_words(genome.values()), _sorted_words(known)
    # A word's nth copy here needs an nth copy there.
    nth = np.arange(len(ours)) - ours.searchsorted(ours)
    rows = (theirs.searchsorted(ours) + nth).clip(max=len(theirs))
    spare = ours[np.append(theirs, NO_WORD)[rows] != ours]
    del ours, theirs, nth, rows
    novel = np.sort(np.concatenate([spare, _sorted_words(doubted), [NO_WORD]]))
    found = {}
    for name, letters in genome.items():
        spans: list[Interval] = []
        for at, words in _sampled(letters):
            is_novel = novel[novel.searchsorted(words)] == words
            first, last = runs_of(is_novel, _RUN).T
            spans += zip(at[first].tolist(), (at[last - 1] + WIDTH).tolist(), strict=True)
        if spans:
            found[name] = joined(spans)
    return found


def single_words(genome: Mapping[str, bytes]) -> tuple[Words, NDArray[np.int64]]:
    """Those that it has once, in order; and where, as 2 * (sequence << 32 | start) + side.

    The side tells the two strands of a word apart, by whether its middle base is A or C.
    """
    found, places = [_NONE], [np.zeros(0, np.int64)]
    for number, letters in enumerate(genome.values()):
        for at, words in _sampled(letters):
            middle = np.frombuffer(letters, np.uint8)[at + WIDTH // 2]
            found.append(words)
            places.append(2 * (at + (number << 32)) + (coded(middle.tobytes()) < 2))
    order = (words := np.concatenate(found)).argsort()
    differs = np.diff(words[order], prepend=NO_WORD, append=NO_WORD) != 0
    order = order[differs[:-1] & differs[1:]]
    return words[order], np.concatenate(places)[order]


def _sorted_words(sequences: Iterable[bytes]) -> Words:
    words = np.concatenate([_NONE, *(own for each in sequences for _, own in _sampled(each))])
    words.sort()
    return words


def _sampled(letters: bytes) -> Iterator[tuple[NDArray[np.int64], Words]]:
    for start in range(0, len(letters), _BLOCK):
        codes = coded(letters[start : start + _BLOCK + WIDTH - 1])
        at, words = counting.sampled_words(codes, WIDTH, _ONE_IN)
        yield at + start, words
