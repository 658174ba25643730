"""What the network computes. This is its one definition, for prediction and for training alike.

The three reading frames share weights, in cells of 12 bases. Two coarser levels, with steps of 48
and 192 bases, have no frame, and let it see some 7 kb to each side and the opposite strand. Its
widths and depths are those of the arrays that it is given.
"""

from collections.abc import Callable, Mapping
from enum import IntEnum
from functools import cache
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import UNKNOWN
from marlow_kernels.genes import convolving
from marlow_kernels.genes.scanning import kmers

#: NumPy's or PyTorch's. The definition uses only what the two have in common.
Array: TypeAlias = Any

CELL, GRID, HIDDEN = 12, 192, 64
#: The width of a site's window, and by kind of site how much of it lies before the site.
WIDTH, BEFORE = 48, (24, 18, 12, 42)
#: The 64 codons, and one for any that has an unknown base.
CODONS = 65
#: By level: the bases in one of its steps, and the dilation of each block that it may have.
LEVELS = {
    "fine": (CELL, (1, 2, 4, 1, 2, 4)),
    "middle": (4 * CELL, (1, 2, 4, 8, 1, 2, 4, 8)),
    "top": (GRID, (1, 2, 4, 8, 16, 32, 1, 4)),
    "middle_again": (4 * CELL, (3, 1, 2, 6, 3, 1)),
    "fine_again": (CELL, (4, 1, 2, 8, 4, 1)),
}
#: Among a cell's labels. The first three are coding, each in its frame.
INTRON, OUTSIDE = 3, 4


class Part(IntEnum):
    """What a cell may be if it lies outside the coding part of every gene on its strand."""

    INTERGENIC = 0
    PROMOTER = 1
    UTR5 = 2
    UTR_INTRON = 3
    UTR3 = 4
    TRANSCRIPT_END = 5


class Operations(NamedTuple):
    """All that differs between the two kinds of array."""

    #: The rows of a matrix at these indices.
    rows: Callable[[Array, NDArray[np.integer]], Array]
    #: As `marlow_kernels.genes.convolving.convolve`.
    convolve: Callable[[Array, Array, Array, int, bool, Array | None], Array]
    #: As `marlow_kernels.genes.convolving.site_logits`.
    site_logits: Callable[..., Array]


KERNELS = Operations(
    lambda table, index: table.take(index, axis=0), convolving.convolve, convolving.site_logits
)


class Cells(NamedTuple):
    """What the network has made of some strands, one after another."""

    #: Shape (strands, length + 2 * WIDTH).
    padded: NDArray[np.uint8]
    #: Shape (frames, strands * cells, channels): the sites' context, and then the labels' logits.
    heads: Array

    @property
    def coding(self) -> Array:
        """Shape (cells, frames): the logit of coding."""
        return self.heads[:, :, HIDDEN].T

    @property
    def others(self) -> Array:
        """Shape (cells, 2 + parts): the logits of intron and outside, and of each `Part`."""
        return self.heads[:, :, HIDDEN + 1 : HIDDEN + 3 + len(Part)].sum(0) / 3


class Network:
    """Some parameters, and the operations that suit their kind of array."""

    def __init__(self, parameters: Mapping[str, Array], operations: Operations = KERNELS) -> None:
        self._p, self._do = parameters, operations

    @property
    def reach(self) -> int:
        """No cell sees further than so many bases."""
        seen = sum(step * sum(self._dilations(level)) for level, (step, _) in LEVELS.items())
        return seen + GRID + WIDTH

    def cells(self, bases: NDArray[np.uint8], codons: NDArray[np.integer]) -> Cells:
        """Rows 2i and 2i + 1 are the strands of one sequence, in whole steps of GRID.

        `codons` is from `codons_of`, each as `standard_codons` shows it.
        """
        strands = len(bases)
        # A codon and the next: so it sees every word of six bases, splice sites among them.
        words = CODONS * codons[:, :-3] + codons[:, 3:]
        table = self._p["embedding"].reshape(CODONS**2, -1)
        embedded = self._do.rows(table, words.reshape(strands, -1, 3).transpose(2, 0, 1).ravel())
        stem = self._layer("stem", embedded.reshape(3 * strands, bases.shape[1] // CELL, -1))
        fine = self._blocks("fine", stem)
        pooled = fine.clip(0).reshape(3, strands, *fine.shape[1:]).sum(0)
        middle = self._blocks("middle", self._layer("down", _in_fours(pooled)))
        middle = middle + self._opposite(self._layer("opposite", middle))
        top = self._blocks("top", self._layer("further_down", _in_fours(middle)))
        middle = _spread(middle, self._layer("up", top))
        fine = _spread(fine, self._layer("further_up", self._blocks("middle_again", middle)))
        heads = self._layer("heads", self._blocks("fine_again", fine), rectify=True)
        padded = np.pad(bases, [(0, 0), (WIDTH, WIDTH)], constant_values=UNKNOWN)
        return Cells(padded, heads.reshape(3, -1, heads.shape[2]))

    def sites(
        self, cells: Cells, kind: int, strand: int | NDArray[np.intp], at: NDArray[np.intp]
    ) -> Array:
        """Shape (sites, 4): each one's logit in the three frames, and that of its motif alone."""
        p, length = self._p, cells.padded.shape[1]
        windows = strand * length + at + WIDTH - BEFORE[kind]
        positions = strand * (length - 2 * WIDTH) + at
        layers = p["motif"][kind], cells.heads, p["places"][kind], p["out"][kind]
        logits = self._do.site_logits(cells.padded.ravel(), windows, positions, *layers)
        return logits + p["out_bias"][kind][[0, 0, 0, 1]]

    def _opposite(self, x: Array) -> Array:
        index = np.arange(x.shape[0] * x.shape[1]).reshape(-1, 2 * x.shape[1])[:, ::-1]
        return self._do.rows(x.reshape(-1, x.shape[2]), index.ravel()).reshape(x.shape)

    def _dilations(self, level: str) -> tuple[int, ...]:
        return LEVELS[level][1][: depth_of(self._p, level)]

    def _blocks(self, level: str, x: Array) -> Array:
        for i, dilation in enumerate(self._dilations(level)):
            wide, mix = f"{level}.{i}.wide", f"{level}.{i}.mix"
            if f"{mix}.bias" in self._p:
                x = self._layer(mix, self._layer(wide, x, dilation), rectify=True, residual=x)
            else:
                x = self._layer(wide, x, dilation, rectify=True, residual=x)
        return x

    def _layer(
        self, name: str, x: Array, dilation: int = 1, rectify: bool = False, residual: Array = None
    ) -> Array:
        weights, bias = self._p[f"{name}.weight"], self._p[f"{name}.bias"]
        return self._do.convolve(x, weights, bias, dilation, rectify, residual)


def depth_of(parameters: Mapping[str, Array], level: str) -> int:
    """The number of a level's blocks."""
    return len(list(takewhile(lambda i: f"{level}.{i}.wide.bias" in parameters, count())))


def _in_fours(x: Array) -> Array:
    return x.reshape(x.shape[0], -1, 4 * x.shape[2])


def _spread(finer: Array, coarser: Array) -> Array:
    """Each coarser step is added to its four finer ones, in every frame."""
    strands, steps, channels = coarser.shape
    summed = finer.reshape(-1, strands, steps, 4, channels) + coarser[:, :, None]
    return summed.reshape(finer.shape)


def codons_of(bases: NDArray[np.uint8]) -> NDArray[np.int32]:
    """The codon that starts at each base of each row, and at three more past its end."""
    padded = np.pad(bases, [(0, 0), (0, 5)], constant_values=UNKNOWN)
    return kmers(padded.ravel(), 3).reshape(padded.shape)[:, 2:]


@cache
def standard_codons(table: int) -> NDArray[np.int32]:
    """What each codon is shown as. The network knows only the standard stops, so one that codes
    is shown as its nearest synonym."""
    standard, own = genetic_code(1).amino_acids, genetic_code(table).amino_acids
    shown = np.arange(CODONS, dtype=np.int32)
    for codon in range(64):
        if standard[codon] == "*" != own[codon]:
            alike = [other for other in range(64) if standard[other] == own[codon]]
            shown[codon] = max(alike, key=lambda other: _shared_bases(codon, other))
    return shown


def _shared_bases(one: int, other: int) -> int:
    return sum(one >> shift & 3 == other >> shift & 3 for shift in (0, 2, 4))
