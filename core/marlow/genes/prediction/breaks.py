"""The frameshifts and stop codons that a gene may cross, in an assembly that has such errors."""

from collections.abc import Iterable, Iterator
from math import inf, log
from typing import ClassVar

import numpy as np

from marlow.data.annotation import Interval, between
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.evidence.marks import (
    PROTEIN_BREAKS,
    PROTEIN_CHAINS,
    PROTEIN_EXONS,
    PROTEIN_INTRONS,
    PROTEIN_STARTS,
    PROTEIN_STOPS,
    Marks,
)
from marlow.genes.lattice.feature import Feature
from marlow.genes.lattice.states import Break, Offer
from marlow.genes.lattice.strand import Strand
from marlow.genes.network.scores import Scores
from marlow.genes.prediction.frame_changes import likely_changes
from marlow.plugin.base import Learned

#: What a break gains beside the log of the rate: if a protein crosses it, and if one breaks off
#: there. A gap costs a gene what two short exons do, too.
ALIGNED, LOOSE_END = 13.0, 6.0
#: The same if only the network sees it, at even odds; and the weight of their log.
UNALIGNED, ODDS = 8.0, 1.3
#: Errors that make a stop codon are rarer than indels.
STOP = -3.0
#: For the share of proteins that go on in one frame, so many bases to each side of it.
CONTESTED, _THROUGH = -6.0, 24
#: Breaks of one alignment are likelier to be its own faults, or decay, than the assembly's errors
#: if they lie nearer than this share of the errors' mean distance. Their odds fall as its square.
CROWDED = 0.1
#: An alignment may run on past a frameshift by chance, so a break may lie so far within its end.
_OVERRUN = 0, 6


class Breaks(Feature):
    name: ClassVar[str] = "breaks"

    #: Indels for each base.
    rate: float
    #: The name under which the chunk keeps its network's scores, if it has any.
    network: str = ""

    def offers(self, strand: Strand, learned: Learned) -> Iterable[Offer]:
        scores = dict.fromkeys(_at_loose_ends(strand), LOOSE_END)
        for gap, score in *self._unaligned(strand), *self._aligned(strand):
            scores[gap] = max(score, scores.get(gap, -inf))
        for (start, end), score in scores.items():
            first, last = strand.pieces[strand.piece_at(np.array(start))]
            if first < start and end < last:
                yield Break(start, end, score + log(self.rate))

    def _unaligned(self, strand: Strand) -> Iterator[tuple[Interval, float]]:
        if self.network:
            both: list[Scores] = strand.for_both(self.network, lambda _: [])
            for piece, (start, end) in enumerate(strand.pieces.tolist()):
                for gap, odds in likely_changes(strand, both[strand.reverse], piece).items():
                    if start < gap[0] < end:
                        yield gap, min(UNALIGNED + ODDS * odds, ALIGNED)

    def _aligned(self, strand: Strand) -> Iterator[tuple[Interval, float]]:
        breaks, exons = _own(strand, PROTEIN_BREAKS), _own(strand, PROTEIN_EXONS)
        room = _room(_own(strand, PROTEIN_CHAINS))
        for start, end in zip(breaks.start.tolist(), breaks.end.tolist(), strict=True):
            left, right = start - _THROUGH, end + _THROUGH
            near = exons.overlapping(left, right)
            through = int(np.sum((near.start <= left) & (right <= near.end)))
            score = ALIGNED + STOP * (end - start == LONGEST_BREAK)
            score += CONTESTED * through / (through + len(breaks.overlapping(left, right)))
            score += 2 * log(min(room.get((start, end), inf) * self.rate / CROWDED, 1))
            yield (start, end), score


def _own(strand: Strand, channel: str) -> Marks:
    marks = strand.marks(channel)
    return marks[marks.strand > 0]


def _room(proteins: Marks) -> dict[Interval, float]:
    """The coding bases from each break to the nearest other, in the alignment that has most."""
    room: dict[Interval, float] = {}
    for chain in proteins.chains():
        places, bases = {}, 0
        for exon, (start, end) in zip(chain.exons, between(chain.exons), strict=False):
            bases += exon[1] - exon[0]
            if end - start <= LONGEST_BREAK:
                places[start, end] = bases
        apart = np.diff([-inf, *places.values(), inf]).tolist() if places else []
        for gap, before, after in zip(places, apart, apart[1:], strict=False):
            room[gap] = max(min(before, after), room.get(gap, 0))
    return room


def _at_loose_ends(strand: Strand) -> Iterator[Interval]:
    """Where a protein's exon ends with no intron, break, start or stop to account for it."""
    channels = PROTEIN_INTRONS, PROTEIN_BREAKS, PROTEIN_STARTS, PROTEIN_STOPS
    bounds = Marks.joined([_own(strand, channel) for channel in channels])
    known = {*bounds.start.tolist(), *bounds.end.tolist()}
    exons = _own(strand, PROTEIN_EXONS)
    for start, end, phase in np.column_stack([exons.start, exons.end, exons.phase]).tolist():
        first = start + -phase % 3
        last = end - (end - first) % 3
        for gap in 1, 2:
            if start not in known:
                yield from ((first + more - gap, first + more) for more in _OVERRUN)
            if end not in known:
                yield from ((last - more, last - more + gap) for more in _OVERRUN)
