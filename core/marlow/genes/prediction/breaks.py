"""The frameshifts and stop codons that a gene may cross, in an assembly that has such errors."""

from collections.abc import Iterable, Iterator
from math import log
from typing import ClassVar

import numpy as np

from marlow.data.annotation import Interval
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.evidence.marks import PROTEIN_BREAKS
from marlow.genes.lattice.feature import Feature
from marlow.genes.lattice.states import Break, Offer
from marlow.genes.lattice.strand import Strand
from marlow.genes.network.definition import CELL, INTRON
from marlow.genes.network.scores import Scores
from marlow.plugin.base import Learned

#: What a break gains beside the log of the rate: if a protein has it, and if only the network does.
#: They make up for the sites and the short exons that the model expects around any gap.
ALIGNED, UNALIGNED = 14.0, 7.0
#: Errors that make a stop codon are rarer than indels.
STOP = -3.0
#: The frames of so many cells on each side of a place are compared.
_CELLS = 3
#: The least product of the two frames' mean probabilities.
_SWITCH = 0.01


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
        scores = dict.fromkeys(sorted(aligned), ALIGNED)
        if self.network:
            both: list[Scores] = strand.for_both(self.network, lambda _: [])
            scores = dict.fromkeys(_switches(strand, both[strand.reverse]), UNALIGNED) | scores
        for (start, end), score in scores.items():
            first, last = strand.pieces[strand.piece_at(np.array(start))]
            if first < start and end < last:
                yield Break(
                    start, end, score + log(self.rate) + STOP * (end - start == LONGEST_BREAK)
                )


def _switches(strand: Strand, scores: Scores) -> Iterator[Interval]:
    """Where the network reads one frame up to a place, and another from there."""
    chances = np.exp(scores.labels[:, :INTRON].astype(np.float64))
    sums = np.pad(chances, [(_CELLS + 1, _CELLS), (0, 0)]).cumsum(axis=0)
    means = (sums[_CELLS:] - sums[:-_CELLS]) / _CELLS
    before, after = means[:-_CELLS], means[_CELLS:]
    firsts = strand.pieces[:, 0] + scores.shifts
    for gap in 1, 2:
        both = before * np.roll(after, -gap, axis=1)
        peaks = (both[1:-1] > _SWITCH) & (both[1:-1] >= both[:-2]) & (both[1:-1] > both[2:])
        cells, frames = np.nonzero(peaks)
        along = CELL * (cells + 1) + frames
        starts = along - scores.shifts[firsts.searchsorted(along, "right").clip(1) - 1]
        yield from ((start, start + gap) for start in starts.tolist())
