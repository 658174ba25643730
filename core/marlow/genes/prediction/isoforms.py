"""Further isoforms: a gene's main CDS, spliced in another way that transcripts show.

Each differs from the main one in one place, as short reads cannot tell which changes go together.
Positions here count along the gene's own strand.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Gene, Interval, Transcript, between, length_of
from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import reverse_complement
from marlow.evidence.marks import Marks
from marlow.evidence.open_frames import DECAY
from marlow.genes.lattice.grammar import SHORTEST_EXON, Grammar
from marlow.genes.prediction.junctions import counts_of
from marlow.genes.prediction.spliceforms import MOST_ISOFORMS, SUPPORT

MOST_JUNCTIONS = 40
#: A change needs this many alignments, or else as many as the gene's median intron has.
FEWEST_ALIGNMENTS = 3
#: By the kind of change: its least support, as a share of that of the gene's median intron.
LEAST_SHARE = {
    "moved site": 0.04,
    "skipped exon": 0.06,
    "new exon": 0.1,
    "new intron": 0.1,
    "new first exon": 0.04,
    "later start": 0.12,
    "new last exon": 0.12,
    "frameshift": 0.2,
}
#: An intron with two new sites is more often an aligner's mistake.
FEWEST_FOR_NEW_INTRON = 10
#: The longest new exon between two junctions, and the furthest that a known exon may grow.
LONGEST_EXON, LONGEST_GROWTH = 1000, 150
#: An isoform keeps at least this share of the main one's length.
LEAST_LENGTH = 0.5

_Chain = tuple[Interval, ...]


class _Change(NamedTuple):
    kind: str
    #: From the start codon. The last one may run on past the stop codon.
    exons: _Chain
    #: The alignments of the junctions that make the change.
    support: float


def with_isoforms(
    gene: Gene,
    letters: bytes,
    junctions: Marks,
    room: Interval,
    grammar: Grammar,
    judged: Mapping[Interval, float],
) -> Gene:
    """The gene with its other isoforms that fit in `room`, best supported first.

    `junctions` are those of the gene's strand. One makes no isoform here if half of its
    alignments have been `judged` whole.
    """
    main, (left, right), minus = gene.main, room, gene.strand == "-"
    near = junctions.within(left, right)
    if judged:
        spans = zip((near.start + left).tolist(), (near.end + left).tolist(), strict=True)
        near = near[near.value > 2 * np.array([judged.get(span, 0) for span in spans])]
    near = near[(near.start > 0) & (near.end < right - left)]
    if not near or main.exceptions:
        return gene

    def turned(chain: _Chain) -> _Chain:
        return (
            tuple((right - left - b, right - left - a) for a, b in chain[::-1]) if minus else chain
        )

    bases = letters[left:right].upper()
    if minus:
        bases, near = reverse_complement(bases), near.mirrored(right - left)
    locus = _Locus(turned(tuple((a - left, b - left) for a, b in main.cds)), bases, near, grammar)
    isoforms = list(gene.transcripts)
    if len(main.cds) > 1:
        isoforms[0] = replace(main, attributes={SUPPORT: [f"{locus.support(locus.main):.0f}"]})
    if not (main.partial5 or main.partial3):
        for cds, support in locus.isoforms():
            placed = tuple((a + left, b + left) for a, b in turned(cds))
            if all(placed != each.cds for each in isoforms):
                isoforms.append(Transcript("", placed, attributes={SUPPORT: [f"{support:.0f}"]}))
    return replace(gene, transcripts=tuple(isoforms[:MOST_ISOFORMS]))


class _Locus:
    def __init__(self, main: _Chain, bases: bytes, junctions: Marks, grammar: Grammar) -> None:
        self.main, self.bases, self.code = main, bases, genetic_code(grammar.genetic_code)
        self.starts = grammar.starts
        self.counts = counts_of(junctions)
        self.introns = between(main)
        self.level = median([self.counts.get(each, 0) for each in self.introns] or [0])
        least = max(min(FEWEST_ALIGNMENTS, self.level), min(LEAST_SHARE.values()) * self.level)
        others = [j for j, n in self.counts.items() if n >= least and j not in self.introns]
        # The commonest few, so that pairs of them stay few too.
        self.others = sorted(others, key=lambda each: (-self.counts[each], each))[:MOST_JUNCTIONS]

    def support(self, exons: _Chain) -> float:
        return min((self.counts.get(each, 0) for each in between(exons)), default=0)

    def isoforms(self) -> list[tuple[_Chain, float]]:
        """Each CDS with its support, best supported first."""
        found: dict[_Chain, float] = {}
        for kind, exons, own in self._changes() if self.level else ():
            cds = self._translated(exons)
            if not cds or length_of(cds) < LEAST_LENGTH * length_of(self.main):
                continue
            if kind != "new last exon" and cds[-1][1] != self.main[-1][1]:
                kind = "frameshift"
            if cds != self.main and own >= LEAST_SHARE[kind] * self.level:
                support = min([own, *(self.counts.get(each, 0) for each in between(exons))])
                if support > found.get(cds, 0):
                    found[cds] = support
        return sorted(found.items(), key=lambda each: (-each[1], each[0]))

    def _changes(self) -> Iterator[_Change]:
        donors, acceptors = {a for a, _ in self.introns}, {b for _, b in self.introns}
        for donor, acceptor in self.others:
            before, after = self._up_to(donor), self._on_from(acceptor)
            support = self.counts[donor, acceptor]
            if before and after:
                known = (donor in donors) + (acceptor in acceptors)
                if known or support >= FEWEST_FOR_NEW_INTRON:
                    yield _Change(
                        ("new intron", "moved site", "skipped exon")[known], before + after, support
                    )
            if donor in donors and not after:
                onward = [j for j in self.others if 0 < j[0] - acceptor <= LONGEST_EXON]
                onward = [j for j in onward if j[1] in acceptors]
                for end, rejoined in onward:
                    exons = (*before, (acceptor, end), *self._on_from(rejoined))
                    yield _Change("new exon", exons, min(support, self.counts[end, rejoined]))
                if not onward:
                    yield _Change("new last exon", (*before, (acceptor, len(self.bases))), support)
            if acceptor in acceptors and not before:
                inward = (end for start, end in self.others if start in donors)
                if not any(0 < donor - end <= LONGEST_EXON for end in inward):
                    yield from self._new_start(donor, after, support)

    def _up_to(self, donor: int) -> _Chain:
        """The main exons as far as a donor in or just past one of them."""
        i = bisect_left(self.main, (donor, 0)) - 1
        if i < 0 or donor > self.main[i][1] + LONGEST_GROWTH:
            return ()
        return (*self.main[:i], (self.main[i][0], donor))

    def _on_from(self, acceptor: int) -> _Chain:
        """The main exons from an acceptor in or just before one of them. The last has no end."""
        i = bisect_left(self.main, acceptor + 1, key=lambda exon: exon[1])
        if i == len(self.main) or acceptor < self.main[i][0] - LONGEST_GROWTH:
            return ()
        *inner, last = (acceptor, self.main[i][1]), *self.main[i + 1 :]
        return (*inner, (last[0], len(self.bases)))

    def _new_start(self, donor: int, after: _Chain, support: float) -> Iterator[_Change]:
        """From the first start codon in the main frame, in a new first exon or else after it."""
        phase = length_of(self.main[: -len(after)]) % 3
        first = None
        for at in range(donor - phase - 3, max(donor - LONGEST_EXON, 0), -3):
            codon = self.bases[at : at + 3].decode()
            if self.code.is_stop(codon.encode()):
                break
            first = at if codon in self.starts else first
        if first is not None:
            yield _Change("new first exon", ((first, donor), *after), support)
            return
        for i, (start, end) in enumerate(after):
            for at in range(start + -phase % 3, min(end, self.main[-1][1]) - 2, 3):
                if self.bases[at : at + 3].decode() in self.starts:
                    yield _Change("later start", ((at, end), *after[i + 1 :]), support)
                    return
            phase = (phase + end - start) % 3

    def _translated(self, exons: _Chain) -> _Chain:
        """As far as the first stop codon. Empty if there is none, or it comes too early."""
        *inner, (last, end) = exons
        end = min(end, max(last, self.main[-1][1]) + LONGEST_EXON)
        exons = (*inner, (last, end))
        spliced = b"".join(self.bases[start:end] for start, end in exons)
        residues = self.code.translate(spliced)
        left = 3 * (residues.find("*") + 1)
        if not left or left < length_of(tuple(inner)) - DECAY or b"N" in spliced[:left]:
            return ()
        cds = []
        for start, end in exons:
            if left > 0:
                cds.append((start, min(end, start + left)))
            left -= end - start
        return tuple(cds) if all(end - start >= SHORTEST_EXON for start, end in cds) else ()
