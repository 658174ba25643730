"""Introns that transcripts support, but whose motif the grammar lacks."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from marlow.evidence.marks import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.genes.lattice.feature import Feature
from marlow.genes.lattice.states import Edge, Offer, Segment
from marlow.genes.lattice.strand import Strand
from marlow.genes.prediction.junctions import (
    FEWEST_ALIGNMENTS,
    MINOR_MOTIF,
    NEAR,
    commonest_near,
    have_motif,
)
from marlow.plugin.base import Learned

#: For a junction whose motif no spliceosome is known to make.
LONGEST = 10_000
#: Its least share of the alignments at its ends, and of those of the commonest junction near it.
SHARE_AT_ENDS, SHARE_NEAR = 0.6, 0.2
#: About what the sites of an ordinary intron earn, with their support.
SCORE = 8.0
#: An aligner may misplace an ordinary intron by this many bases.
_SLIP = 6
_LETTERS = bytes.maketrans(bytes(range(5)), b"ACGTN")


class RareIntrons(Feature):
    name: ClassVar[str] = "rare-introns"

    def offers(self, strand: Strand, learned: Learned) -> Iterable[Offer]:
        grammar, every = strand.grammar, strand.marks(TRANSCRIPT_INTRONS)
        if not every or "GT-AG" not in grammar.introns:
            return
        letters = strand.bases.tobytes().translate(_LETTERS)
        usual = have_motif(every, letters, grammar.introns)
        ordinary, odd = every[usual], every[~usual & (every.strand >= 0)]
        length, (first, last) = odd.end - odd.start, strand.bounds(odd.start)
        believed = (odd.value >= FEWEST_ALIGNMENTS) & (length <= LONGEST)
        for shift in range(-_SLIP, _SLIP + 1):
            believed &= ~have_motif(odd, letters, ("GT-AG",), shift)
        believed |= have_motif(odd, letters, (MINOR_MOTIF,))
        inside = (first < odd.start) & (odd.end < last)
        if not (
            odd := odd[believed & inside & (length >= max(grammar.shortest_intron, 2 * _SLIP))]
        ):
            return
        spanning = Marks.joined([every, strand.marks(TRANSCRIPT_EXONS)]).depth(len(strand))
        rivals = np.maximum(spanning[odd.start + _SLIP], spanning[odd.end - 1 - _SLIP])
        odd = odd[odd.value >= SHARE_AT_ENDS * rivals]
        for start, end, sense, value in zip(
            odd.start.tolist(), odd.end.tolist(), odd.strand, odd.value, strict=True
        ):
            near = ordinary.within(start - NEAR, end + NEAR)
            is_sense = (sense or near.value @ near.strand) > 0
            if is_sense and value >= SHARE_NEAR * commonest_near(ordinary, start, end):
                yield Edge(Segment.INTRON, start, end, SCORE)
