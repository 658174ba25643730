"""Group II introns, which begin with GTGYG and end with AY: those of plants' organelles."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marlow.data.annotation import Interval
from marlow.genes.organelles.frameshifts import frameshift
from marlow.genes.organelles.matches import Circle, Match, column_scores

#: Its six domains need the first, and the longest hold a maturase's gene.
SHORTEST, LONGEST = 250, 4000
#: GTGYG with one mismatch at most, or NNGCG, as in clpP.
_DONOR = re.compile(rb"(?=..GCG|.TG[CT]G|G.G[CT]G|GT.[CT]G|GTG.G|GTG[CT].)")
#: An alignment is trusted up to so many codons from its end, and the next may skip so many columns.
_MARGIN, _MOST_SKIPPED = 15, 30
#: A protein may have so many codons more or fewer than the profile at an intron. That costs these
#: bits, and one for each.
_MOST_EXTRA, _GAP_BITS = 6, 5


@dataclass(frozen=True)
class Chain:
    """Matches of one profile in order, and the introns and frameshifts between them."""

    matches: tuple[Match, ...]
    introns: tuple[Interval, ...] = ()

    @property
    def bits(self) -> float:
        return sum(each.bits for each in self.matches)


def chains(circle: Circle, profile: Any, matches: Sequence[Match], spliced: bool) -> list[Chain]:
    """The best chain that ends in each match."""
    found: list[Chain] = []
    for match in sorted(matches, key=lambda each: each.columns[0]):
        longer = (_extended(circle, profile, chain, match, spliced) for chain in found)
        found.append(max([Chain((match,)), *filter(None, longer)], key=lambda each: each.bits))
    return found


def _extended(
    circle: Circle, profile: Any, chain: Chain, match: Match, spliced: bool
) -> Chain | None:
    last = chain.matches[-1]
    skipped = match.columns[0] - last.columns[-1]
    if (
        last.strand != match.strand
        or skipped < -2 * _MARGIN
        or match.columns[-1] <= last.columns[-1]
    ):
        return None
    turn = -((match.places[0] - last.places[0]) // circle.length) * circle.length
    match = replace(
        match, opens=match.opens + turn, closes=match.closes + turn, places=match.places + turn
    )
    if match.closes + 3 > 3 * circle.length:
        return None
    if match.opens == last.opens:
        return Chain((*chain.matches, match), chain.introns)
    apart = match.places[0] - last.places[-1]
    intron = frameshift(circle, profile, last, match)
    if not intron and spliced and skipped <= _MOST_SKIPPED and SHORTEST <= apart <= LONGEST:
        intron = _intron(circle, profile, last, match)
    if intron is None or (chain.introns and intron[0] <= chain.introns[-1][1]):
        return None
    return Chain((*chain.matches, match), (*chain.introns, intron))


def _intron(circle: Circle, profile: Any, left: Match, right: Match) -> Interval | None:
    """The one that best restores the protein between the two, with its motifs."""
    bases = circle.strands[left.strand]
    i, j = max(len(left.places) - _MARGIN, 0), min(_MARGIN, len(right.places) - 1)
    start, end = int(left.places[i]), int(right.places[j])
    columns = np.arange(left.columns[i], right.columns[j])
    options = []
    for donor in _DONOR.finditer(bases, start, start + 3 * len(columns) + 5):
        kept = donor.start() - start
        for extra in range(-_MOST_EXTRA, _MOST_EXTRA + 1):
            acceptor = end - (3 * (len(columns) + extra) - kept)
            residues = circle.code.translate(bases[start : start + kept] + bases[acceptor:end])
            if acceptor <= end and acceptor - donor.start() >= SHORTEST and "*" not in residues:
                own = left.columns[i] + np.arange(len(residues))
                own[kept // 3 :] -= extra
                bits = column_scores(profile, own, residues).sum()
                bits -= (_GAP_BITS + abs(extra)) * bool(extra)
                intron = donor.start(), acceptor
                options.append((bits + _motif_bits(bases, intron), intron))
    return max(options)[1] if options else None


def _motif_bits(bases: bytes, intron: Interval) -> float:
    start, end = intron
    return (
        5 * (bases[start : start + 5] in (b"GTGCG", b"GTGTG"))
        + 4 * (bases[end - 1] in b"CT")
        + 2 * (bases[end - 2] in b"A")
        + 2 * (b"A" in bases[end - 8 : end - 6])  # The branch point.
    )


def short_first_exon(
    circle: Circle, profile: Any, match: Match, lengths: Iterable[int]
) -> tuple[int, Interval] | None:
    """The start of a first exon of one of these lengths, as petB has, and the intron after it."""
    bases, origin = circle.strands[match.strand], int(match.places[0] - 3 * match.columns[0])
    if origin >= match.opens and bases[origin : origin + 3] == b"ATG":
        return None
    options = []
    for length in lengths:
        end = origin + length
        if end >= match.opens - 2 and bases[end - 1] in b"CT":
            exon = re.compile(rb"(?=(ATG.{%d})[GT]TG[CT]G)" % (length - 3))
            for found in exon.finditer(bases, max(end - LONGEST, 0), max(end - SHORTEST, 0)):
                residues = circle.code.translate(found[1] + bases[end : end + 2])
                bits = column_scores(profile, np.arange(len(residues)), residues).sum()
                if "*" not in residues and bits > len(residues) / 2:
                    options.append((bits, (found.start(), (found.end(1), end))))
    return max(options)[1] if options else None
