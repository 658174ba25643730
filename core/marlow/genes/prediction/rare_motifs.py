"""Introns that transcripts support, but whose motif the grammar lacks.

Features know only the usual motifs, so the model is shown such an intron with ordinary ends. A
parse may use those ends only together: else they get their own letters back, and it is redone.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import reverse_complement
from marlow.evidence.marks import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.strand import Piece
from marlow.genes.prediction.junctions import MINOR_MOTIF, NEAR, commonest_near, have_motif

_DONOR, _ACCEPTOR = b"GTAAGT", b"TTTTCAG"
#: What a junction needs if no spliceosome is known to make its motif.
FEWEST_ALIGNMENTS, LONGEST = 3, 10_000
#: Its least share of the alignments at its ends, and of those of the commonest junction near it.
SHARE_AT_ENDS, SHARE_NEAR = 0.6, 0.2
#: An aligner may misplace an ordinary intron by this many bases.
_SLIP = 6


class _Intron(NamedTuple):
    """In the coordinates of its piece."""

    start: int
    end: int
    minus: bool

    def ends(self) -> Iterator[tuple[int, bytes]]:
        """Where letters are replaced, and by what."""
        left, right = _DONOR, _ACCEPTOR
        if self.minus:
            left, right = reverse_complement(right), reverse_complement(left)
        yield from ((self.start, left), (self.end - len(right), right))


def with_rare_motifs(
    parse: Callable[[list[Piece]], list[list[Gene]]], pieces: Sequence[Piece], grammar: Grammar
) -> list[list[Gene]]:
    """What `parse` finds in each piece, given its supported introns of any motif."""
    introns = [_supported(piece, grammar) for piece in pieces]
    found: dict[int, list[Gene]] = {}
    rows, last_try = list(range(len(pieces))), False
    while rows:
        found.update(
            zip(rows, parse([_respelled(pieces[i], introns[i]) for i in rows]), strict=True)
        )
        misused = {i: _misused(introns[i], found[i], pieces[i].start) for i in rows}
        rows = [i for i in rows if misused[i]]
        for i in rows:
            introns[i] = [] if last_try else [x for x in introns[i] if x not in misused[i]]
        last_try = True
    return [found[i] for i in range(len(pieces))]


def _supported(piece: Piece, grammar: Grammar) -> list[_Intron]:
    letters, marks = piece.letters, piece.evidence.marks
    every = marks.get(TRANSCRIPT_INTRONS)
    if not every or "GT-AG" not in grammar.introns:
        return []
    usual = have_motif(every, letters, grammar.introns)
    odd = every[~usual & (every.start > 0) & (every.end < len(letters))]
    length = odd.end - odd.start
    believed = (odd.value >= FEWEST_ALIGNMENTS) & (length <= LONGEST)
    for shift in range(-_SLIP, _SLIP + 1):
        believed &= ~have_motif(odd, letters, ("GT-AG",), shift)
    believed |= have_motif(odd, letters, (MINOR_MOTIF,))
    odd = odd[believed & (length >= max(grammar.shortest_intron, len(_DONOR + _ACCEPTOR)))]
    if not odd:
        return []
    spanning = Marks.joined([every, marks.get(TRANSCRIPT_EXONS) or Marks.of()]).depth(len(letters))
    rivals = np.maximum(spanning[odd.start + _SLIP], spanning[odd.end - 1 - _SLIP])
    odd, ordinary, found = odd[odd.value >= SHARE_AT_ENDS * rivals], every[usual], []
    for start, end, strand, value in zip(
        odd.start.tolist(), odd.end.tolist(), odd.strand, odd.value, strict=True
    ):
        near = ordinary.within(start - NEAR, end + NEAR)
        sense = strand or near.value @ near.strand
        if sense and value >= SHARE_NEAR * commonest_near(ordinary, start, end):
            found.append(_Intron(start, end, bool(sense < 0)))
    return found


def _respelled(piece: Piece, introns: Sequence[_Intron]) -> Piece:
    if not introns:
        return piece
    letters = bytearray(piece.letters)
    for at, word in (each for intron in introns for each in intron.ends()):
        letters[at : at + len(word)] = word.lower() if letters[at] >= ord("a") else word
    return piece._replace(letters=bytes(letters))


def _misused(introns: Sequence[_Intron], genes: Sequence[Gene], offset: int) -> set[_Intron]:
    """Those whose new letters lie in an exon, or in the motif of another intron."""
    misused = set()
    for intron in introns:
        own = intron.start + offset, intron.end + offset
        for gene in genes:
            if gene.span[0] - 2 >= own[1] or gene.span[1] + 2 <= own[0]:
                continue
            if own in gene.main.introns:
                continue
            if any(
                start - 2 < offset + at + len(word) and offset + at < end + 2
                for at, word in intron.ends()
                for start, end in gene.main.cds
            ):
                misused.add(intron)
    return misused
