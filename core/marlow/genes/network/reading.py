"""Running the network over a sequence, a tile at a time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import UNKNOWN, other_strand
from marlow.evidence.local import NO_EVIDENCE
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.states import SIGNALS
from marlow.genes.lattice.strand import Strand
from marlow.genes.network.definition import (
    CELL,
    GRID,
    INTRON,
    OUTSIDE,
    Network,
    Part,
    codons_of,
    standard_codons,
)

Floats: TypeAlias = NDArray[np.float32]
Bases: TypeAlias = NDArray[np.uint8]

#: A site that scores less in every frame is not kept.
FLOOR = -12.0
#: No array of a tile this long passes 32 MB, above which glibc maps fresh pages for each.
TILE = 768 * GRID
#: Sequence is sparse, as a vertebrate's is, so far as less than this share of it codes within so
#: many cells.
_DENSE, _AROUND = 0.15, 2000

#: For each strand: the log probabilities of coding in each frame, of intron and of neither; and
#: the probability of each `Part` but the first. Then how sparse the sequence is, from 0 to 1.
_CELL = np.dtype(
    [("labels", "<f2", (2, OUTSIDE + 1)), ("parts", "<f2", (2, len(Part) - 1)), ("sparse", "<f2")]
)
#: `logits` are those in each phase, and that of its motif alone.
_SITE = np.dtype([("at", "<i4"), ("logits", "<f2", 4), ("strand", "u1"), ("kind", "u1")])


class Reading(NamedTuple):
    """What the network makes of a stretch. Cells and positions go along the forward strand."""

    cells: NDArray[Any]
    #: In ascending order for each strand and kind.
    sites: NDArray[Any]
    #: The bases of its first cell that lie before the stretch.
    before: int = 0

    def packed(self) -> bytes:
        return b"".join([len(self.cells).to_bytes(4), self.cells.tobytes(), self.sites.tobytes()])

    @classmethod
    def unpacked(cls, packed: bytes) -> "Reading":
        cells = np.frombuffer(packed, _CELL, int.from_bytes(packed[:4]), 4)
        return cls(cells, np.frombuffer(packed, _SITE, offset=4 + cells.nbytes))


class Tile(NamedTuple):
    """Its margins cover all that a cell sees, so where a tile ends changes nothing."""

    bases: Bases
    #: The part between the margins.
    start: int
    end: int

    def read(self, network: Network, grammar: Grammar) -> Reading:
        seen, length = np.stack([self.bases, other_strand(self.bases)]), len(self.bases)
        cells = network.cells(seen, standard_codons(grammar.genetic_code).take(codons_of(seen)))
        logits = np.vstack([cells.coding.T, cells.others.T]).reshape(-1, 2, length // CELL)
        logits[:, 1] = logits[:, 1, ::-1]
        labels, parts = _normalised(logits[: OUTSIDE + 1]), _normalised(logits[OUTSIDE + 1 :])
        found = np.empty(length // CELL, _CELL)
        found["labels"], found["parts"] = labels.T, np.exp(parts[1:] + labels[OUTSIDE]).T
        found["sparse"] = _sparseness(np.exp(labels[:INTRON]).sum(axis=(0, 1)))
        sites = []
        for number, bases in enumerate(seen):
            strand = Strand(bases, bases < 0, np.array([[0, length]]), grammar, False, NO_EVIDENCE)
            for kind in SIGNALS:
                at = strand.signals(kind)[:: 1 - 2 * number]
                forward = length - at if number else at
                own = slice(*forward.searchsorted([self.start + number, self.end + number]))
                at, forward = np.ascontiguousarray(at[own]), forward[own]
                scores = network.sites(cells, kind, number, at)
                kept = np.maximum(np.maximum(scores[:, 0], scores[:, 1]), scores[:, 2]) > FLOOR
                columns = (at[kept, None] - np.arange(4)) % 3
                columns[:, 3] = 3
                sites.append(some := np.empty(len(columns), _SITE))
                some["at"], some["strand"], some["kind"] = forward[kept] - self.start, number, kind
                some["logits"] = np.take_along_axis(scores[kept], columns, 1).clip(FLOOR)
        return Reading(found[self.start // CELL : self.end // CELL], np.concatenate(sites))


class Tiling:
    """A sequence's tiles. They follow from it alone, whichever stretch is asked for."""

    def __init__(self, length: int, bases: Callable[[int, int], Bases], network: Network) -> None:
        self._length, self._bases = length, bases
        self._margin = -(-network.reach // GRID) * GRID
        # At least a base of padding at each end. An odd one goes by the letters, not the strand,
        # so that a reverse complement is read alike.
        padding = -(length + 2) % GRID + 2
        head, tail = bases(0, min(TILE, length)), bases(max(length - TILE, 0), length)
        self._left = (padding + (head.tobytes() < other_strand(tail).tobytes())) // 2
        self._padded = length + padding

    def covering(self, start: int, end: int) -> range:
        """The numbers of the tiles that a stretch needs."""
        first, last = self._cells(start, end)
        return range(first * CELL // TILE, (last - 1) * CELL // TILE + 1)

    def tile(self, number: int) -> Tile:
        start, end = number * TILE, min((number + 1) * TILE, self._padded)
        first, last = max(start - self._margin, 0), min(end + self._margin, self._padded)
        left, right = max(first - self._left, 0), min(last - self._left, self._length)
        bases = np.full(last - first, UNKNOWN, np.uint8)
        bases[left + self._left - first : right + self._left - first] = self._bases(left, right)
        return Tile(bases, start - first, end - first)

    def reading(self, start: int, end: int, of_tile: Callable[[int], Reading]) -> Reading:
        """That of a stretch, from those of its tiles."""
        first, last = self._cells(start, end)
        cells, sites = [], []
        for number in self.covering(start, end):
            tile, offset = of_tile(number), number * TILE // CELL
            cells.append(tile.cells[max(first - offset, 0) : last - offset])
            at = tile.sites["at"] + (number * TILE - self._left - start)
            sites.append(tile.sites[inside := (at >= 0) & (at <= end - start)])
            sites[-1]["at"] = at[inside]
        return Reading(_joined(cells), _joined(sites), start + self._left - first * CELL)

    def _cells(self, start: int, end: int) -> tuple[int, int]:
        """A site at either end lies in the cell beyond it, on one of the strands."""
        return (start + self._left - 1) // CELL, (end + self._left) // CELL + 1


def read(network: Network, grammar: Grammar, bases: Bases) -> Reading:
    """A whole sequence."""
    tiling = Tiling(len(bases), lambda start, end: bases[start:end], network)
    whole = tiling.reading(0, len(bases), lambda n: tiling.tile(n).read(network, grammar))
    if len(bases) > TILE:  # With all in hand, this need not stop at the tiles' margins.
        coding = np.exp(whole.cells["labels"][..., :INTRON], dtype=np.float32).sum(axis=(1, 2))
        whole.cells["sparse"] = _sparseness(coding)
    return whole


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """As bytes, since NumPy would copy records field by field."""
    return np.frombuffer(bytearray().join(each.data for each in parts), parts[0].dtype)


def _normalised(logits: Floats) -> Floats:
    logits = logits - logits.max(axis=0)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=0)))


def _sparseness(coding: Floats) -> NDArray[np.float64]:
    before = np.append(0, np.cumsum(coding, dtype=float))
    first, last = (
        (np.arange(len(coding)) + x).clip(0, len(coding)) for x in (-_AROUND, _AROUND + 1)
    )
    return np.asarray((1 - (before[last] - before[first]) / (last - first) / _DENSE).clip(0))
