"""Ranking the pairs that genes could form, by their likeness and by their neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval
from marlow_kernels.align.chaining import best_chains

#: The right neighbours are worth as much as this share of a gene's bases.
NEIGHBOURS = 0.05
#: Of a pair that is all alike, in a chain. It pays for a step that is some kilobases too long.
_WORTH = 100
_LOOK_BACK = 256


class Place(NamedTuple):
    seqid: str
    strand: str
    span: Interval

    @classmethod
    def of(cls, gene: Gene) -> "Place":
        return cls(gene.seqid, gene.strand, gene.span)


class Pair(NamedTuple):
    """A gene, and where it may be in the other genome."""

    old: Place
    new: Place
    #: The share of the gene that is the same in both.
    likeness: float


def merits(pairs: Sequence[Pair]) -> NDArray[np.float64]:
    """Each one's likeness, plus up to NEIGHBOURS if it lies in line with other pairs.

    A pair has all of that only if no other pair of its old gene lies in a better chain, so copies
    in a tandem array stay in their order. Take pairs by falling merit, and skip those that clash.
    """
    if not pairs:
        return np.zeros(0)
    likeness = np.array([each.likeness for each in pairs])
    through = _best_through(pairs, _WORTH * likeness) / _WORTH
    olds = _numbered([each.old for each in pairs])
    best = np.zeros(len(pairs))
    np.maximum.at(best, olds, through)
    in_line = 1 - 1 / (1 + np.maximum(through - likeness, 0))
    return np.asarray(likeness + NEIGHBOURS * in_line / (1 + best[olds] - through)).round(9)


def _best_through(pairs: Sequence[Pair], worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """The score of the best chain that each lies in."""
    turned = [(each.old.strand == "-") != (each.new.strand == "-") for each in pairs]
    group = _numbered([(p.old.seqid, p.new.seqid, t) for p, t in zip(pairs, turned, strict=True)])
    old, new = np.array([(each.old.span, each.new.span) for each in pairs]).swapaxes(0, 1)
    length = np.maximum(np.diff(old).ravel() // 2, 1)
    query, target = old.sum(axis=1) // 2 * np.where(turned, -1, 1), new.sum(axis=1) // 2
    through = -worth
    for sign in 1, -1:
        order = np.lexsort((sign * query, sign * target, group))
        places = sign * query[order], sign * target[order]
        own = worth[order].astype(np.float32)
        through[order] += best_chains(group[order], *places, length[order], own, _LOOK_BACK)[0]
    return through


def _numbered(keys: Sequence[object]) -> NDArray[np.int64]:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
