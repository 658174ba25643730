"""Searching a genome with a library: matches without gaps, chained into copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.repeats import COPY, CopyTable
from marlow.data.searched import Searched
from marlow.data.sequences import GAP_CODE, coded, other_strand
from marlow_kernels.align.chaining import best_chains, separate
from marlow_kernels.align.copies import Index

#: A score counts thirds of a bit. Matches and whole copies must reach these.
WEAKEST_MATCH, WEAKEST_COPY = 66, 150
#: The scores suit copies with these shares of transitions and of transversions.
_TRANSITIONS, _TRANSVERSIONS = 0.13, 0.07
#: A copy has no longer stretch that does not match.
_WIDEST_GAP = 250
#: What a better copy leaves of one is dropped if it is shorter.
SHORTEST_COPY = 30
_STEP, _LOOK_BACK = 2, 32
#: The costs of a chain's steps are in matching bases, which score about so much.
_PER_BASE = 4
BLOCK = 1 << 20
_WITHOUT_LOWER_CASE = bytes.maketrans(b"acgtu", b"NNNNN")
#: The columns of a match.
AT, IN_LIBRARY, LENGTH, SCORE, DIFFERING = range(5)


class Block(NamedTuple):
    seqid: str
    start: int
    end: int


def blocks_of(genome: Searched) -> Iterator[Block]:
    for seqid in genome:
        count = -(-(length := genome.length(seqid)) // BLOCK)
        for n in range(count):
            yield Block(seqid, length * n // count, length * (n + 1) // count)


def scores_for(gc_content: float) -> NDArray[np.int8]:
    """Log-odds against the genome's own composition, so that AT-rich stretches match no better."""
    shares = np.array([1 - gc_content, gc_content, gc_content, 1 - gc_content]).clip(0.2, 0.8) / 2
    same, across = 1 - _TRANSITIONS - _TRANSVERSIONS, _TRANSVERSIONS / 2
    odds = np.array([same, across, _TRANSITIONS, across])[np.bitwise_xor.outer(range(4), range(4))]
    scores = np.full((6, 6), -3, np.int8)
    scores[:4, :4] = np.rint(3 * np.log2(odds / np.sqrt(np.outer(shares, shares))))
    scores[GAP_CODE] = scores[:, GAP_CODE] = -128
    return scores


@dataclass(frozen=True, eq=False)
class Found:
    """The copies in a stretch, which may overlap."""

    copies: CopyTable
    #: For each strand, its matches along that strand, and the number of the copy that each is of.
    matches: list[tuple[NDArray[np.int32], NDArray[np.intp]]]
    length: int

    def owners(self) -> NDArray[np.int32]:
        """For each base the best copy that has it, or -1."""
        owners = np.full(self.length, -1, np.int32)
        order = self.copies["score"].argsort(kind="stable")
        spans = self.copies["start"][order].tolist(), self.copies["end"][order].tolist()
        for number, start, end in zip(order.tolist(), *spans, strict=True):
            owners[start:end] = number
        return owners

    def best(self) -> tuple[CopyTable, NDArray[np.int32]]:
        """What better ones leave of each, in order; and the copies that those are parts of."""
        owners = self.owners()
        edges = np.flatnonzero(np.diff(owners, prepend=-2, append=-2))
        [runs] = np.nonzero((owners[edges[:-1]] >= 0) & (np.diff(edges) >= SHORTEST_COPY))
        start, end = edges[runs], edges[runs + 1]
        parts = self.copies[numbers := owners[start]]
        pace = (parts["last"] - parts["first"]) / (parts["end"] - parts["start"])
        lost = np.rint(pace * [start - parts["start"], parts["end"] - end]).astype(np.int32)
        lost = np.where(parts["strand"] > 0, lost, lost[::-1])
        parts["score"] = parts["score"] * (end - start) / (parts["end"] - parts["start"])
        parts["first"], parts["last"] = parts["first"] + lost[0], parts["last"] - lost[1]
        parts["start"], parts["end"] = start, end
        return parts, numbers


class Searcher:
    """A library that is ready for searching. Several threads may use it."""

    def __init__(self, library: Sequence[bytes], scores: NDArray[np.int8]) -> None:
        #: Where each sequence begins among the codes, and where one more would.
        self.starts = np.cumsum([0, *(len(each) + 1 for each in library)])
        self.codes = coded(b"N".join([*library, b""]) or b"N").copy()
        self.codes[self.starts[1:] - 1] = GAP_CODE
        self._index = Index(self.codes, scores)

    def search(self, codes: NDArray[np.uint8]) -> Found:
        tables, matches, count = [], [], 0
        for strand in 1, -1:
            found = self._index.matches(
                codes if strand > 0 else other_strand(codes), _STEP, WEAKEST_MATCH
            )
            table, found, numbers = self._chained(found)
            table["strand"] = strand
            if strand < 0:
                table["start"], table["end"] = (
                    len(codes) - table["end"],
                    len(codes) - table["start"],
                )
            tables.append(table)
            matches.append((found, numbers + count))
            count += len(table)
        return Found(np.concatenate(tables), matches, len(codes))

    def _chained(
        self, matches: NDArray[np.int32]
    ) -> tuple[CopyTable, NDArray[np.int32], NDArray[np.intp]]:
        """The copies, and their matches with each one's copy."""
        family = self.starts.searchsorted(matches[:, IN_LIBRARY], "right") - 1
        # On one axis with its family, a gap too wide begins a new group.
        ends: NDArray[np.int64] = (family << 32) + matches[:, [AT, LENGTH]].sum(
            axis=1, dtype=np.int64
        )
        order = ends.argsort(kind="stable")
        matches, family, ends = matches[order], family[order], ends[order]
        length = matches[:, LENGTH].astype(np.int64)
        onward = np.minimum.accumulate((ends - length)[::-1])[::-1]
        group = np.cumsum(onward - np.append(-1 << 32, ends)[:-1] > _WIDEST_GAP)
        worth = (matches[:, SCORE] / _PER_BASE).astype(np.float32)
        there = length + matches[:, IN_LIBRARY].astype(np.int64)
        scores, before = best_chains(group, there, ends, length, worth, _LOOK_BACK)
        too_far = (before >= 0) & (ends - length - ends[before] > _WIDEST_GAP)
        last, gains = separate(scores, np.where(too_far, -1, before))
        first = np.full(len(last), len(last))
        np.minimum.at(first, last, np.arange(len(last)))
        [cut] = np.nonzero(too_far[first.clip(max=len(last) - 1)] & (gains > 0))
        gains[cut] -= scores[first[cut]] - worth[first[cut]]
        is_copy = _PER_BASE * gains >= WEAKEST_COPY
        [tails], heads = np.nonzero(is_copy), first[is_copy]
        numbers = (is_copy.cumsum() - 1)[last[kept := is_copy[last]]]
        table = np.zeros(len(tails), COPY)
        table["start"], table["end"] = matches[heads, AT], matches[tails, AT] + length[tails]
        table["family"], table["score"] = family[tails], _PER_BASE * gains[tails]
        origin = self.starts[family[tails]]
        table["first"], table["last"] = matches[heads, IN_LIBRARY] - origin, there[tails] - origin
        differing, aligned = (np.bincount(numbers, matches[kept, c]) for c in (DIFFERING, LENGTH))
        table["divergence"] = differing / aligned
        return table, matches[kept], numbers


def searchable(letters: bytes) -> NDArray[np.uint8]:
    """The codes, with lower case as unknown: it marks tandem repeats, which match by chance."""
    return coded(letters.translate(_WITHOUT_LOWER_CASE))
