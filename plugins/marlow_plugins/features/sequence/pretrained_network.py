"""Running the pretrained network over a sequence. scripts/pretraining has the same in PyTorch.

The three reading frames share weights, in cells of 12 bases. Two coarser levels, with steps of 48
and 192 bases, have no frame, and let it see 7 kb to each side and the opposite strand.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.api import SIGNALS, Site
from marlow_kernels.genes.convolving import convolve, site_logits
from marlow_kernels.genes.scanning import kmers

Floats: TypeAlias = NDArray[np.float32]

CELL, GRID, HIDDEN = 12, 192, 64
#: The width of a site's window, and by kind of site how much of it lies before the site.
WIDTH, BEFORE = 48, (24, 18, 12, 42)
#: The dilation of each block, by level.
DILATIONS = {
    "fine": (1, 2),
    "middle": (1, 2, 4),
    "top": (1, 2, 4, 8, 16),
    "middle_again": (3, 1),
    "fine_again": (4, 1),
}
#: A site that scores less in every frame is not kept.
FLOOR = -12.0
#: Long sequences are read in tiles, whose margins cover all that a cell sees.
_TILE, _MARGIN = 1000 * GRID, 38 * GRID
_UNKNOWN = 4


class Reading(NamedTuple):
    """What the network makes of one strand of a padded sequence."""

    #: By cell: the log probabilities of coding in each frame, of intron, and of neither.
    labels: Floats
    #: By kind: positions, and for each the logit in each frame and that of its motif alone.
    sites: Mapping[Site, tuple[NDArray[np.intp], Floats]]


class Network:
    """`synonyms` gives, for each codon, the one that means the same in the standard code."""

    def __init__(self, parameters: Mapping[str, NDArray[np.generic]], synonyms: NDArray[np.intp]):
        self._p = {
            name: np.ascontiguousarray(each, np.float32) for name, each in parameters.items()
        }
        self._embedding = self._p["embedding"][np.ix_(synonyms, synonyms)].reshape(65 * 65, -1)

    def read(
        self, bases: NDArray[np.uint8], sites: list[Mapping[Site, NDArray[np.intp]]]
    ) -> list[Reading]:
        """`bases` has a row for each strand, in whole steps of GRID; `sites` the candidates."""
        length = bases.shape[1]
        tiles = [list(self._tile(bases, sites, start)) for start in range(0, length, _TILE)]
        readings = []
        for strand, step in (0, 1), (1, -1):
            parts = [tile[strand] for tile in tiles[::step]]
            found = {
                kind: (
                    np.concatenate([part.sites[kind][0] for part in parts]),
                    np.concatenate([part.sites[kind][1] for part in parts]),
                )
                for kind in SIGNALS
            }
            readings.append(Reading(np.concatenate([part.labels for part in parts]), found))
        return readings

    def _tile(
        self, bases: NDArray[np.uint8], sites: list[Mapping[Site, NDArray[np.intp]]], start: int
    ) -> Iterator[Reading]:
        length, p = bases.shape[1], self._p
        end = min(start + _TILE, length)
        first, last = max(start - _MARGIN, 0), min(end + _MARGIN, length)
        spans = (first, start, end, last), tuple(length - x for x in (last, end, start, first))
        seen = np.full((2, last - first + 2 * WIDTH), _UNKNOWN, np.uint8)
        for strand, (first, _, _, last) in enumerate(spans):
            seen[strand, WIDTH:-WIDTH] = bases[strand, first:last]
        fine = self._trunk(seen)
        for strand, (first, start, end, _) in enumerate(spans):
            heads = self._layer("heads", fine[3 * strand : 3 * strand + 3], rectify=True)
            own = heads[:, (start - first) // CELL : (end - first) // CELL, HIDDEN : HIDDEN + 3]
            logits = np.vstack([own[:, :, 0], own[:, :, 1:].mean(axis=0).T])
            logits -= logits.max(axis=0)
            logits -= np.log(np.exp(logits).sum(axis=0))
            found = {}
            for kind, every in sites[strand].items():
                at = every[slice(*every.searchsorted([start, end]))] - first
                layers = p["motif"][kind], heads, p["places"][kind], p["out"][kind]
                scores = site_logits(seen[strand], at + WIDTH - BEFORE[kind], at, *layers)
                scores += p["out_bias"][kind][[0, 0, 0, 1]]
                kept = np.maximum(np.maximum(scores[:, 0], scores[:, 1]), scores[:, 2]) > FLOOR
                found[kind] = at[kept] + first, scores[kept]
            yield Reading(logits.T, found)

    def _trunk(self, seen: NDArray[np.uint8]) -> Floats:
        """A row for each strand and frame."""
        codons = np.stack([kmers(row, 3)[WIDTH + 2 : 5 - WIDTH] for row in seen])
        words = (65 * codons[:, :-3] + codons[:, 3:]).reshape(2, -1, 3).transpose(0, 2, 1)
        cells = self._embedding.take(words, axis=0).reshape(6, words.shape[2] // 4, -1)
        fine = self._blocks("fine", self._layer("stem", cells))
        pooled = np.maximum(fine, 0).reshape(2, 3, *fine.shape[1:]).sum(axis=1)
        middle = self._blocks("middle", self._layer("down", pooled, stride=4))
        middle += self._layer("opposite", middle)[::-1, ::-1]
        top = self._blocks("top", self._layer("further_down", middle, stride=4))
        middle.reshape(2, -1, 4, middle.shape[2])[:] += self._layer("up", top)[:, :, None]
        down = self._layer("further_up", self._blocks("middle_again", middle))
        fine.reshape(2, 3, -1, 4 * fine.shape[2])[:] += np.tile(down, 4)[:, None]
        return self._blocks("fine_again", fine)

    def _blocks(self, level: str, x: Floats) -> Floats:
        for i, dilation in enumerate(DILATIONS[level]):
            wide, mix = f"{level}.{i}.wide", f"{level}.{i}.mix"
            if f"{mix}.bias" in self._p:
                x = self._layer(mix, self._layer(wide, x, dilation), rectify=True, residual=x)
            else:
                x = self._layer(wide, x, dilation, rectify=True, residual=x)
        return x

    def _layer(
        self,
        name: str,
        x: Floats,
        dilation: int = 1,
        stride: int = 1,
        rectify: bool = False,
        residual: Floats | None = None,
    ) -> Floats:
        weights, bias = self._p[f"{name}.weight"], self._p[f"{name}.bias"]
        return convolve(x, weights, bias, dilation, stride, rectify, residual)
