"""The network's readings of some pieces, laid along their strands as features take them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.genes.lattice.states import SIGNALS, Site
from marlow.genes.lattice.strand import Strand
from marlow.genes.network.definition import CELL
from marlow.genes.network.reading import FLOOR, Reading


class Scores(NamedTuple):
    """Those of one strand. The pieces' cells come one after another, as in `Reading`."""

    labels: NDArray[np.float16]
    parts: NDArray[np.float16]
    sparse: NDArray[np.float16]
    #: By piece: what takes a position on the strand to one along the cells.
    shifts: NDArray[np.intp]
    #: By kind: positions, and for each its logit by phase, that of its motif, and `sparse`.
    #: The last row stands for every site that was not kept.
    sites: dict[Site, tuple[NDArray[np.intp], NDArray[np.float16]]]


def laid_along(forward: Strand, readings: Sequence[Reading]) -> list[Scores]:
    """For the plus and the minus strand, from a reading of each piece."""
    cells, sites, before = zip(*readings, strict=True)
    starts = forward.pieces[:, 0]
    shifts = CELL * np.cumsum([0, *map(len, cells[:-1])]) + before - starts
    piece = np.arange(len(starts)).repeat([len(each) for each in sites])
    cell, site = np.concatenate(cells), np.concatenate(sites)
    at = site["at"] + starts[piece]
    sparse = cell["sparse"][(at + shifts[piece] - site["strand"]) // CELL]
    columns, group = np.column_stack([site["logits"], sparse]), 4 * site["strand"] + site["kind"]
    rest = np.array([[*[FLOOR] * 4, 0]], np.float16)
    both = []
    for strand, step in enumerate((1, -1)):
        by_kind = {}
        for kind in SIGNALS:
            rows = np.flatnonzero(group == 4 * strand + kind)[::step]
            along = len(forward) - at[rows] if strand else at[rows]
            by_kind[kind] = (
                np.append(along, np.iinfo(np.intp).max),
                np.vstack([columns[rows], rest]),
            )
        labels, parts = (cell[name][::step, strand].copy() for name in ("labels", "parts"))
        own = CELL * len(cell) - len(forward) - shifts[::-1] if strand else shifts
        both.append(Scores(labels, parts, cell["sparse"][::step].copy(), own, by_kind))
    return both
