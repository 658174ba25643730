"""What two versions' genes have in common by the words of their coding sequences."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import coded
from marlow.genes.matching.overlaps import Share
from marlow_kernels.genes import counting

#: One word in so many is used, and it has so many bases.
_ONE_IN, _WORD = 6, 19
#: A word that more genes of one version have cannot tell them apart, and would fill the memory.
_COMMONEST = 16
#: So many words may be missing in a row, as point changes take them, before a stretch is.
_LONGEST_GAP = 16
#: Pairs with less of the shorter one's words are left out.
_LEAST = 0.1
_BATCH = 256


class Likeness(NamedTuple):
    #: An estimate of the identical bases, counted in words.
    share: Share
    #: The share of the shorter one's words that the other has.
    words: float


class _Words(NamedTuple):
    """Those of each gene, once each, sorted."""

    words: NDArray[np.uint64]
    genes: NDArray[np.int32]
    #: How many of its gene's words come before it.
    ranks: NDArray[np.int32]
    #: For each gene, the number of its words.
    sizes: NDArray[np.int64]


def alike(
    old: Mapping[int, Sequence[bytes]], new: Mapping[int, Sequence[bytes]]
) -> dict[tuple[int, int], Likeness]:
    """For the pairs that share words, from the sequences of each row's isoforms."""
    if not (old and new):
        return {}
    theirs, ours = _words(list(old.values())), _words(list(new.values()))
    first, last = (ours.words.searchsorted(theirs.words, side) for side in ("left", "right"))
    counts = last - first
    left = np.arange(len(counts)).repeat(counts)
    if not len(left):
        return {}
    right = np.arange(len(left)) + (last - counts.cumsum())[left]
    longest = int(theirs.sizes.max())
    keys = (
        theirs.genes[left].astype(np.int64) * len(new) + ours.genes[right]
    ) * longest + theirs.ranks[left]
    pairs, ranks = np.divmod(np.sort(keys), longest)
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    shared, (a, b) = np.diff(starts, append=len(pairs)), np.divmod(pairs[starts], len(new))
    gaps = np.diff(ranks, prepend=0) - 1
    gaps[starts] = ranks[starts]
    tails = theirs.sizes[a] - 1 - ranks[starts + shared - 1]
    bridged = np.add.reduceat(gaps * (gaps <= _LONGEST_GAP), starts)
    shorter = np.minimum(theirs.sizes[a], ours.sizes[b])
    covered = np.minimum(shared + bridged + tails * (tails <= _LONGEST_GAP), shorter)
    both = covered * (shared / covered) ** (1 / _WORD)
    columns = np.array([*old])[a], np.array([*new])[b], both, theirs.sizes[a], ours.sizes[b]
    rows = (each[shared >= _LEAST * shorter].tolist() for each in (*columns, shared / shorter))
    return {(o, n): Likeness(Share(*of), words) for o, n, *of, words in zip(*rows, strict=True)}


def _words(sequences: Sequence[Sequence[bytes]]) -> _Words:
    """In batches, as isoforms repeat most of their words."""
    batches = (_batch(sequences[at : at + _BATCH], at) for at in range(0, len(sequences), _BATCH))
    words, genes = map(np.concatenate, zip(*batches, strict=True))
    sizes = np.bincount(genes, minlength=len(sequences))
    order = words.argsort()
    words = words[order]
    counts = np.diff(np.flatnonzero(np.diff(words, prepend=~words[:1])), append=len(words))
    used = (counts <= _COMMONEST).repeat(counts)
    order = order[used]
    ranks = order - (sizes.cumsum() - sizes)[genes[order]]
    return _Words(words[used], genes[order], ranks.astype(np.int32), sizes)


def _batch(
    sequences: Sequence[Sequence[bytes]], first: int
) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """The words of each gene in their order, once each, and the number of their gene."""
    texts = [b"N".join([*dict.fromkeys(own), b""]) for own in sequences]
    at, words = counting.sampled_words(codes := coded(b"".join(texts)), _WORD, _ONE_IN)
    words = 2 * words + (codes[at + _WORD // 2] < 2)  # The middle base tells the strands apart.
    genes = np.cumsum([len(each) for each in texts]).searchsorted(at, "right")
    keys = words * _BATCH + genes.astype(np.uint64)
    order = keys.argsort(kind="stable")
    firsts = np.sort(order[np.diff(keys[order], prepend=~keys[order[:1]]) != 0])
    return words[firsts], (genes[firsts] + first).astype(np.int32)
