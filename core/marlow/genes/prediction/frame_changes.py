"""Where the network's reading of a sequence looks like that of a gene with a frameshift.

The network has met few. It lets one frame fade and another rise, with a doubtful intron between.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Strand
from marlow.genes.network.definition import CELL, INTRON, OUTSIDE
from marlow.genes.network.scores import Scores

#: Fitted by scripts/fit_frame_changes.py.
WEIGHTS = files(__package__) / "frame_changes.json"
#: The numbers of cells over which each side of a place is summed up.
_WIDTHS = 2, 6, 16
#: A frame that is open for more cells tells no more.
_OPEN = 40
#: A place is looked at if the mean probabilities of its two frames have this product.
_FAINTEST = 1e-4
_TINY = 1e-3
#: With lower log-odds, no gene would cross it.
_SLIGHT = -6


class Changes(NamedTuple):
    """Places at which a gene might go from one frame to another: by gap, frame and position."""

    #: Along the strand.
    start: NDArray[np.intp]
    #: The bases that it would pass over: 1 or 2.
    gap: NDArray[np.intp]
    traits: dict[str, NDArray[np.float64]]


def likely_changes(strand: Strand, scores: Scores, piece: int) -> dict[tuple[int, int], float]:
    """The log-odds of each that is likelier than the same change a cell to either side."""
    start, gap, traits = changes_of_frame(strand, scores, piece)
    odds = np.sum([weight * traits[name] for name, weight in _weights().items()], axis=0)
    follows, rises = np.diff(start) == CELL, np.diff(odds) > 0
    best = odds > _SLIGHT
    best[:-1] &= ~(follows & rises)
    best[1:] &= ~(follows & ~rises)
    spans = zip(start[best].tolist(), (start + gap)[best].tolist(), strict=True)
    return dict(zip(spans, odds[best].tolist(), strict=True))


def changes_of_frame(strand: Strand, scores: Scores, piece: int) -> Changes:
    """A piece is taken alone, as the cells of one follow those of another without a spacer."""
    (start, end), shift = strand.pieces[piece], scores.shifts[piece]
    first, last = (start + shift - 1) // CELL, (end + shift) // CELL + 1
    origin, stops = CELL * first - shift, strand.signals(Site.STOP)
    stops = stops[slice(*stops.searchsorted([start, end], "right"))] - 3 - origin
    cells = _Cells(scores.labels[first:last], stops)
    every = np.arange(last - first + 1), np.arange(3)[:, None]
    before, after = (cells.mean(*every, way * _WIDTHS[-1]) for way in (-1, 1))
    both = np.stack([before * np.roll(after, -gap, axis=0) for gap in (1, 2)])
    row, old, at = np.nonzero(both > _FAINTEST)
    new, traits = (old + row + 1) % 3, {"any": np.ones(len(at))}
    for side, way, own, other in ("before", -1, old, new), ("after", 1, new, old):
        for name, frame in ("own", own), ("other", other):
            traits[f"{name}_open_{side}"] = np.log1p(abs(cells.reach(at, frame, way * _OPEN) - at))
        for width in _WIDTHS:
            means = {
                "own": cells.mean(at, own, way * width),
                "other": cells.mean(at, other, way * width),
                "no_intron": (1 - cells.mean(at, INTRON, way * width)).clip(0),
                "outside": cells.mean(at, OUTSIDE, way * width),
            }
            traits |= {f"{name}_{side}_{width}": np.log(_TINY + x) for name, x in means.items()}
    return Changes(origin + CELL * at + old, row + 1, traits)


class _Cells:
    """The labels of one piece. A place `at` is the boundary before the cell of that number."""

    def __init__(self, labels: NDArray[np.float16], stop_codons: NDArray[np.intp]) -> None:
        self._sums = np.pad(np.exp(labels.astype(np.float64)), [(1, 0), (0, 0)]).cumsum(axis=0)
        stopped = np.zeros((len(labels) + 2, OUTSIDE + 1), np.bool_)
        stopped[1 + stop_codons // CELL, stop_codons % 3] = True
        at = np.arange(len(labels) + 1)[:, None]
        self._opens = np.maximum.accumulate(at * stopped[:-1])
        self._closes = np.minimum.accumulate(np.where(stopped[1:], at, len(labels))[::-1])[::-1]

    def reach(self, at: NDArray[np.intp], label: Any, cells: int) -> NDArray[np.intp]:
        """The place so many cells on, or back, unless a stop codon ends this frame sooner."""
        return np.asarray((at + cells).clip(self._opens[at, label], self._closes[at, label]))

    def mean(self, at: NDArray[np.intp], label: Any, cells: int) -> NDArray[np.float64]:
        """The label's probability over them. It is 0 beyond its reach."""
        far = self.reach(at, label, cells)
        return np.asarray((self._sums[far, label] - self._sums[at, label]) / cells)


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_bytes()))
