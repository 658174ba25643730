"""Where a gene begins and ends, given its matches."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from marlow.data.annotation import Interval
from marlow.data.genetic_code import start_codons
from marlow.genes.organelles.codes import ANIMAL_CODES
from marlow.genes.organelles.matches import Circle, Match

#: What a start codon costs against ATG. Only where listed here are others than GTG common.
_START_COSTS = {2: 2.0, 5: 0.7, 13: 0.7, 24: 2.0}
_GTG_COST, _RARE_COST = 3.0, 7.0
#: A tRNA's end is known to about so many bases.
_SLACK = 2
#: A start costs this times the logarithm of its codons from where the profile would begin, and this
#: for each base of the match that it gives up. It gives up a quarter, and so many codons, at most.
_OFF_PROFILE, _GIVEN_UP, _MOST_GIVEN_UP = 1.5, 0.05, 40
#: Likewise for its codons from the end of a tRNA; and what it costs to lie within that.
_AFTER_TRNA, _IN_TRNA = 0.7, 6
#: In bases: how far before a frame a tRNA may end, and before a match's end a gene may.
_REACH = 30
#: Without a tRNA, a T or TA so near the profile's end is the stop, if the whole one is so far past.
_NEAR_END, _FAR_PAST = 18, 36


class End(NamedTuple):
    place: int
    #: Whether the gene goes on, or its codon was not found.
    partial: bool = False


def start_of(circle: Circle, match: Match, gene: str, trnas: Sequence[Interval]) -> End:
    """The start codon nearest to where the profile begins, with a liking for ATG."""
    bases, first = circle.strands[match.strand], int(match.places[0])
    expected = first - 3 * int(match.columns[0])
    costs = {
        codon: _START_COSTS.get(circle.table, _GTG_COST if codon == "GTG" else _RARE_COST)
        for codon in start_codons(circle.table)
    } | {"ATG": 0.0}
    if circle.table == 5 and gene == "cox1":  # So it begins in many insects.
        costs |= {"CGA": _GTG_COST, "TCG": _GTG_COST}
    last = int(match.places[min(len(match.places) // 4, _MOST_GIVEN_UP)])
    before = [end for _, end in trnas if match.opens - _REACH <= end <= last]
    options = []
    for place in range(match.opens, last + 1, 3):
        codon = bases[place : place + 3].decode()
        edited = codon == "ACG" and place == expected and circle.table in (1, 11)  # To AUG.
        if edited or codon in costs:
            cost = costs.get(codon, _GTG_COST)
            cost += _OFF_PROFILE * math.log1p(abs(place - expected) / 3)
            cost += _GIVEN_UP * max(place - first, 0)
            if before:  # A message begins where the tRNA before it ends.
                gap = place - max(before)
                cost += _IN_TRNA if gap < -_SLACK else _AFTER_TRNA * math.log1p(max(gap, 0) / 3)
            options.append((cost, place))
    return End(min(options)[1]) if options else End(first, partial=True)


def end_of(circle: Circle, match: Match, columns: int, trnas: Sequence[Interval]) -> End:
    """After the stop codon; or, in an animal, after a T or TA that the poly(A) tail completes."""
    bases, last = circle.strands[match.strand], int(match.places[-1]) + 3
    if not circle.code.is_stop(bases[match.closes : match.closes + 3]):
        return End(last, partial=True)
    whole = End(match.closes + 3)
    if circle.table not in ANIMAL_CODES:
        return whole
    expected = last + 3 * (columns - 1 - int(match.columns[-1]))
    cuts = [
        place + size
        for place in range(max(last - _REACH, int(match.places[0])), match.closes + 1, 3)
        for size in (1, 2)
        if bases[place : place + size] == b"TA"[:size]
    ]
    at_trnas = [(abs(cut - start), cut) for cut in (*cuts, whole.place) for start, _ in trnas]
    if at_trnas and min(at_trnas)[0] <= _SLACK:
        return End(min(at_trnas)[1])
    near = min(cuts, key=lambda cut: (abs(cut - expected), cut), default=0)
    # Without its tRNA, only a near relative can say where the protein ends.
    is_sure = match.bits >= len(match.columns) and abs(near - expected) <= _NEAR_END
    return End(near) if is_sure and match.closes - expected > _FAR_PAST else whole
