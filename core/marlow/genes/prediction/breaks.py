"""The frameshifts and stop codons that a gene may cross, in an assembly that has such errors."""

from collections.abc import Iterable, Iterator
from math import log
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.evidence.marks import PROTEIN_BREAKS
from marlow.genes.lattice.feature import Feature
from marlow.genes.lattice.states import Break, Offer
from marlow.genes.lattice.strand import Strand
from marlow.genes.network.definition import CELL, INTRON
from marlow.genes.network.scores import Scores
from marlow.plugin.base import Learned

#: What a break gains beside the log of the rate: if a protein crosses it, and if only the network
#: sees it. A gap costs a gene what two short exons do, too.
ALIGNED, UNALIGNED = 13.0, 6.5
#: Errors that make a stop codon are rarer than indels.
STOP = -3.0
#: The frames of so many cells on each side of a place are compared.
_CELLS = 3
#: The least product of the two frames' mean probabilities.
_SWITCH = 0.01
#: The network is unsure of the place, and a stop codon may bar the likeliest.
_AROUND = -24, 0, 24


class Breaks(Feature):
    name: ClassVar[str] = "breaks"

    #: Indels for each base.
    rate: float
    #: The name under which the chunk keeps its network's scores, if it has any.
    network: str = ""

    def offers(self, strand: Strand, learned: Learned) -> Iterable[Offer]:
        marks = strand.marks(PROTEIN_BREAKS)
        marks = marks[marks.strand > 0]
        aligned = set(zip(marks.start.tolist(), marks.end.tolist(), strict=True))
        scores: dict[Interval, float] = {}
        if self.network:
            both: list[Scores] = strand.for_both(self.network, lambda _: [])
            scores = dict.fromkeys(_switches(strand, both[strand.reverse]), UNALIGNED)
        scores |= dict.fromkeys(sorted(aligned), ALIGNED)
        for (start, end), score in scores.items():
            first, last = strand.pieces[strand.piece_at(np.array(start))]
            if first < start and end < last:
                yield Break(
                    start, end, score + log(self.rate) + STOP * (end - start == LONGEST_BREAK)
                )


def _switches(strand: Strand, scores: Scores) -> Iterator[Interval]:
    """Where the network reads one frame up to a place, and another from there."""
    for (start, end), shift in zip(strand.pieces.tolist(), scores.shifts.tolist(), strict=True):
        # Piece by piece, as the cells of one follow those of another without a spacer.
        first, last = (start + shift - 1) // CELL, (end + shift) // CELL + 1
        for at, gap in _changes_of_frame(scores.labels[first:last, :INTRON]):
            if start < (at := at + CELL * first - shift) < end:
                yield at, at + gap


def _changes_of_frame(labels: NDArray[np.float16]) -> Iterator[tuple[int, int]]:
    """Each one's place along these cells, and the bases that it passes over."""
    chances = np.exp(labels.astype(np.float64))
    sums = np.pad(chances, [(_CELLS + 1, _CELLS), (0, 0)]).cumsum(axis=0)
    means = (sums[_CELLS:] - sums[:-_CELLS]) / _CELLS
    before, after = means[:-_CELLS], means[_CELLS:]
    for gap in 1, 2:
        both = before * np.roll(after, -gap, axis=1)
        peaks = (both[1:-1] > _SWITCH) & (both[1:-1] >= both[:-2]) & (both[1:-1] > both[2:])
        cells, frames = np.nonzero(peaks)
        for at in np.add.outer(CELL * (cells + 1) + frames, _AROUND).ravel().tolist():
            yield at, gap
