"""Running the network over a sequence, a tile at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.genes.lattice.states import SIGNALS, Site
from marlow.genes.network.definition import CELL, GRID, OUTSIDE, Network, codons_of, standard_codons

Floats: TypeAlias = NDArray[np.float32]
#: By strand and kind, in ascending order.
Positions: TypeAlias = Sequence[Mapping[Site, NDArray[np.intp]]]

#: A site that scores less in every frame is not kept.
FLOOR = -12.0
_TILE = 1000 * GRID


class Reading(NamedTuple):
    """What the network makes of one strand of a padded sequence."""

    #: By cell: the log probabilities of coding in each frame, of intron, and of neither.
    labels: Floats
    #: By cell: the probability of each `Part`.
    parts: Floats
    #: By kind: positions, and for each the logit in each frame and that of its motif alone.
    sites: Mapping[Site, tuple[NDArray[np.intp], Floats]]


def read(network: Network, bases: NDArray[np.uint8], sites: Positions, table: int) -> list[Reading]:
    """`bases` has a row for each strand, in whole steps of GRID; `table` is its genetic code."""
    starts = range(0, bases.shape[1], _TILE)
    plus, minus = zip(*(_tile(network, bases, sites, table, at) for at in starts), strict=True)
    return [_joined(plus), _joined(minus[::-1])]


def _joined(tiles: Sequence[Reading]) -> Reading:
    labels, parts, sites = zip(*tiles, strict=True)
    found = {}
    for kind in SIGNALS:
        positions, logits = zip(*(each[kind] for each in sites), strict=True)
        found[kind] = np.concatenate(positions), np.concatenate(logits)
    return Reading(np.concatenate(labels), np.concatenate(parts), found)


def _tile(
    network: Network, bases: NDArray[np.uint8], sites: Positions, table: int, start: int
) -> Iterator[Reading]:
    """Its margins cover all that a cell sees, so the size of a tile changes nothing."""
    length, margin = bases.shape[1], -(-network.reach // GRID) * GRID
    end = min(start + _TILE, length)
    first, last = max(start - margin, 0), min(end + margin, length)
    spans = (first, start, end, last), tuple(length - x for x in (last, end, start, first))
    seen = np.stack([row[span[0] : span[3]] for row, span in zip(bases, spans, strict=True)])
    cells = network.cells(seen, standard_codons(table).take(codons_of(seen)))
    logits = np.vstack([cells.coding.T, cells.others.T]).reshape(-1, 2, seen.shape[1] // CELL)
    for strand, (first, start, end, _) in enumerate(spans):
        own = logits[:, strand, (start - first) // CELL : (end - first) // CELL]
        labels, parts = _normalised(own[: OUTSIDE + 1]), _normalised(own[OUTSIDE + 1 :])
        found = {}
        for kind, every in sites[strand].items():
            at = every[slice(*every.searchsorted([start, end]))] - first
            scores = network.sites(cells, kind, strand, at)
            kept = np.maximum(np.maximum(scores[:, 0], scores[:, 1]), scores[:, 2]) > FLOOR
            found[kind] = at[kept] + first, scores[kept]
        yield Reading(labels.T, np.exp(parts + labels[OUTSIDE]).T, found)


def _normalised(logits: Floats) -> Floats:
    logits = logits - logits.max(axis=0)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=0)))
