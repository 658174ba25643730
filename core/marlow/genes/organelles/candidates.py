"""The genes that one family may have in an organelle, from the matches of its profiles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from marlow.data.annotation import Interval, length_of
from marlow.genes.organelles import introns
from marlow.genes.organelles.ends import End, end_of, start_of
from marlow.genes.organelles.families import Family
from marlow.genes.organelles.matches import Circle

#: The bits that a gene needs; an animal's, which has few frames to choose from; and a further exon.
BITS, _ANIMAL_BITS, _EXON_BITS = 22.0, 1.0, 6.0
#: The bits of a match near which all frames are searched, and of one that is surely no chance.
_SEED_BITS, _SURE_BITS = 15, 2 * BITS
#: A match with so many in all, or so many for each column, does not just fade: its exon ends there.
_LONG_BITS, _STRONG = 3 * BITS, 1.0
#: What each codon that is no stop adds to the evidence.
_CODON_BITS = 0.08
#: With a smaller share of the best bits in its frame, a match is a too distant relative's.
NEARLY_AS_GOOD = 0.7
#: A shorter sequence is no whole mitochondrion of an animal.
_SHORTEST_ANIMAL = 10_000
#: A match that stops so near a contig's end, and lacks more than so many columns, is cut by it.
_EDGE, _CUT = 45, 25
#: A match that lacks fewer of the first columns may follow a first exon that is too short to match.
_SHORT_EXON = 40
#: With a smaller share of its profile's length, it is an exon or a pseudogene.
_SHORT = 0.6
#: The share of the columns that must match: in what may well be an exon, and where introns occur.
_COVERED_IN_DOUBT, _COVERED = 0.7, 0.55
#: A strong match does not fade, so an end that lacks this share of the columns is partial.
_LACKING = 0.2
#: The genetic codes of fungi's mitochondria, any of whose genes may have introns.
_FUNGAL_CODES = 1, 3, 4


@dataclass(frozen=True)
class Candidate:
    family: Family
    bits: float
    strand: str
    #: As in `Circle.strands`.
    exons: list[Interval]
    partial5: bool
    partial3: bool
    #: An exon, or what a frameshift leaves: no gene, but no other gene is there either.
    is_fragment: bool = False

    @property
    def is_partial(self) -> bool:
        return self.partial5 or self.partial3

    @property
    def evidence(self) -> float:
        """Its bits, and those of so long a reading frame."""
        return self.bits + _CODON_BITS * length_of(self.exons) / 3


def candidates_of(
    circle: Circle, family: Family, trnas: Mapping[str, Sequence[Interval]], animal: bool
) -> Iterator[Candidate]:
    """Each place that a profile matches, as a gene or a fragment. They may overlap."""
    # Only a whole genome can be expected to have every gene.
    least = _ANIMAL_BITS if animal and circle.length >= _SHORTEST_ANIMAL else BITS
    spliced = bool(family.first_exons) and not animal
    seeds = circle.matches(family.profile, min(least, _SEED_BITS))
    if family.gene == "atp8" and not animal:  # Its kinds are too unlike for one profile.
        seeds += [match for each in family.members for match in circle.matches(each, least)]
    frames = {each.frame for each in seeds}
    if least < BITS and all(each.bits < _SURE_BITS for each in seeds):
        frames = {n for side in "+-" for n in circle.frames_within(side, 0, circle.length)}
    for each in seeds:
        # The rest of the gene may lie past a frameshift, or an intron.
        beyond = 3 * (family.profile.M - len(each.columns)) + introns.LONGEST * spliced
        reach = each.opens - beyond, each.closes + beyond
        frames.update(circle.frames_within(each.strand, *reach))
    if not frames:
        return
    chains = []
    best: dict[int, float] = {}
    for profile in family.profile, *(each for each in family.members if each is not family.profile):
        matches = circle.matches(profile, min(least, _EXON_BITS), frames)
        chains += [(profile, each) for each in introns.chains(circle, profile, matches, spliced)]
        for each in matches:
            best[each.frame] = max(each.bits, best.get(each.frame, 0))
    for profile, chain in chains:
        # To a distant relative, an exon can look like a whole gene that has diverged.
        needed = max(least, *(NEARLY_AS_GOOD * best[each.frame] for each in chain.matches))
        own = trnas[chain.matches[0].strand]
        if chain.bits >= needed and (found := _completed(circle, family, profile, chain, own)):
            yield found
        elif chain.bits >= max(needed, _SURE_BITS):
            spans = [(int(each.places[0]), int(each.places[-1]) + 3) for each in chain.matches]
            yield Candidate(family, chain.bits, chain.matches[0].strand, spans, True, True, True)


def _completed(
    circle: Circle, family: Family, profile: Any, chain: introns.Chain, trnas: Sequence[Interval]
) -> Candidate | None:
    """The gene of a chain, unless that is a fragment: an exon, a pseudogene or a chance match."""
    first, last = chain.matches[0], chain.matches[-1]
    missing5, missing3 = int(first.columns[0]), profile.M - 1 - int(last.columns[-1])
    covered = len(np.unique(np.concatenate([each.columns for each in chain.matches])))
    start, end = start_of(circle, first, family.gene, trnas), end_of(circle, last, profile.M, trnas)
    inner = list(chain.introns)
    if missing5 < _SHORT_EXON and (
        exon := introns.short_first_exon(circle, profile, first, family.first_exons)
    ):
        start, inner = End(exon[0]), [exon[1], *inner]
        covered, missing5 = covered + missing5, 0
    may_be_split = bool(family.first_exons) or circle.table in _FUNGAL_CODES
    strong = may_be_split and any(
        each.bits >= _STRONG * len(each.columns) for each in chain.matches
    )
    cut5, cut3 = _cuts(circle, chain, (start, end), (missing5, missing3))
    cut5 = None if len(inner) > len(chain.introns) else cut5
    start, end = cut5 or start, cut3 or end
    columns = profile.M
    if chain.bits >= _SURE_BITS:  # It need not have what lies past the contig's end.
        columns -= missing5 * bool(cut5) + missing3 * bool(cut3)
    size = (end.place - start.place - length_of(inner)) / 3 / columns
    is_exon = strong or (may_be_split and chain.bits > _LONG_BITS)
    needed = _COVERED_IN_DOUBT if is_exon else _COVERED * may_be_split
    if size < _SHORT or covered < needed * columns:
        return None
    lacking = _LACKING * profile.M
    if strong and not cut3 and missing3 > lacking:
        end = End(int(last.places[-1]) + 3, partial=True)
    if strong and not cut5 and missing5 > lacking:
        start = End(int(first.places[0]), partial=True)
    edges = [start.place, *(place for intron in inner for place in intron), end.place]
    if edges != sorted(set(edges)) or end.place - start.place > circle.length:
        return None
    exons = list(zip(edges[::2], edges[1::2], strict=True))
    return Candidate(family, chain.bits, first.strand, exons, start.partial, end.partial)


def _cuts(
    circle: Circle, chain: introns.Chain, ends: tuple[End, End], missing: tuple[int, int]
) -> tuple[End | None, End | None]:
    """Each end of a gene that runs into a gap or the origin. A match across that shows a circle."""
    first, last = chain.matches[0], chain.matches[-1]
    left, right = int(first.places[0]), int(last.places[-1]) + 3
    before = max(end for _, end in circle.breaks[first.strand] if end <= left + _EDGE)
    after = min(start for start, _ in circle.breaks[first.strand] if start >= right - _EDGE)
    start = end = None
    runs_off = ends[0].place < before or (ends[0].partial and first.opens < before + 3)
    if runs_off or (left - before < _EDGE and missing[0] > _CUT):
        start = End(max(first.opens, before + (left - before) % 3), partial=True)
    runs_off = ends[1].place > after or (ends[1].partial and last.closes > after - 3)
    if runs_off or (after - right < _EDGE and missing[1] > _CUT):
        end = End(min(last.closes, after - (after - right) % 3), partial=True)
    return start, end
