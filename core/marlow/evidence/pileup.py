"""Summing the transcripts of one sequence into runs of coverage and distinct junctions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from math import ceil

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.data.genetic_code import GeneticCode
from marlow.evidence.chains import ChainPile, Claims, Repetition
from marlow.evidence.marks import (
    TRANSCRIPT_CHAINS,
    TRANSCRIPT_EXONS,
    TRANSCRIPT_FRAMES,
    TRANSCRIPT_INTRONS,
    Marks,
)
from marlow.evidence.open_frames import open_frames
from marlow.formats.evidence.spliced import Spliced

_MOTIF_STRANDS = {b"GTAG": 1, b"GCAG": 1, b"ATAC": 1, b"CTAC": -1, b"CTGC": -1, b"GTAT": -1}
#: For speed only.
_LEAST_PENDING = 4096
#: A library is stranded if this share of its spliced alignments point one way; else half do.
_STRANDED, _FEWEST_TO_JUDGE = 0.9, 25


class Library:
    """Learns from splice motifs whether a file's stated strands and reads' directions hold."""

    def __init__(self) -> None:
        #: Spliced alignments, by 1 if the motifs agree and -1 if not.
        self.stated: Counter[int] = Counter()
        self.directions: Counter[int] = Counter()
        self.repetition = Repetition()

    def strand(self, claims: Claims) -> int:
        """That of an alignment."""
        motifs, stated, direction = claims
        return motifs or stated * _sense(self.stated, 1) or direction * _sense(self.directions, 0)


def _sense(votes: Counter[int], by_default: int) -> int:
    total = votes[1] + votes[-1]
    if total < _FEWEST_TO_JUDGE:
        return by_default
    return sum(sense for sense in (1, -1) if votes[sense] >= _STRANDED * total)


class Pileup:
    """Its memory follows the sequence, however many alignments are added."""

    def __init__(self, letters: bytes, library: Library, code: GeneticCode) -> None:
        self._letters, self._library, self._code = letters, library, code
        self._chains = ChainPile(library.repetition)
        #: By the strand of the motifs or, without any, the stated strand and the direction.
        self._coverage: dict[Claims, _Coverage] = defaultdict(_Coverage)
        self._support: dict[Interval, float] = defaultdict(float)
        #: For junctions of no known motif, the support for plus less that for minus.
        self._votes: dict[Interval, float] = defaultdict(float)

    def add(self, alignment: Spliced) -> None:
        """Splice motifs outrank a stated strand, which is often only the read's."""
        _, _, exons, introns, strand, support, direction, _ = alignment
        if not support:
            return
        key = 0, strand, direction
        if motifs := sum(map(self._motif_strand, introns)):
            true = 1 if motifs > 0 else -1
            self._library.stated[true * strand] += ceil(support)
            self._library.directions[true * direction] += ceil(support)
            strand, key = true, (true, 0, 0)
        for intron in introns:
            self._support[intron] += support
            self._votes[intron] += strand * support
        if exons:
            self._coverage[key].add(exons, support)
            self._chains.add(exons, introns, key, support)

    def marks(self) -> dict[str, Marks]:
        """Call it once, when the whole file has been added."""
        channels = {}
        if self._coverage:
            by_strand: dict[int, _Coverage] = defaultdict(_Coverage)
            while self._coverage:
                claims, each = self._coverage.popitem()
                by_strand[self._library.strand(claims)].absorb(each)
            runs = [by_strand.pop(strand).runs(strand) for strand in sorted(by_strand)]
            channels[TRANSCRIPT_EXONS] = runs[0] if len(runs) == 1 else Marks.joined(runs)
        motifs = {intron: self._motif_strand(intron) for intron in self._support}
        if introns := sorted(self._support):
            strands = [motifs[i] or np.sign(self._votes[i]) for i in introns]
            start, end = np.array(introns).T
            support = [self._support[intron] for intron in introns]
            channels[TRANSCRIPT_INTRONS] = Marks.of(start, end, strands, support)
        real = {each: count for each, count in self._support.items() if motifs[each]}
        if chains := list(self._chains.chains(self._library.strand, real)):
            channels[TRANSCRIPT_CHAINS] = Marks.of_chains(chains)
            if frames := open_frames(chains, self._letters, self._code):
                channels[TRANSCRIPT_FRAMES] = frames
        return channels

    def _motif_strand(self, intron: Interval) -> int:
        start, end = intron
        ends = self._letters[start : start + 2] + self._letters[end - 2 : end]
        return _MOTIF_STRANDS.get(ends.upper(), 0)


def summed_runs(parts: Iterable[Marks]) -> Marks:
    """One depth of coverage for each strand."""
    marks, runs = Marks.joined(list(parts)), []
    for strand in -1, 0, 1:
        own = marks[marks.strand == strand]
        steps = np.append(own.value, -own.value).astype(float)
        runs.append(_runs(*_merged(np.append(own.start, own.end), steps), strand))
    return Marks.joined(runs)


def summed_junctions(parts: Iterable[Marks]) -> Marks:
    """One count for each distinct junction."""
    marks = Marks.joined(list(parts))
    spans, index = np.unique(np.stack([marks.start, marks.end], 1), axis=0, return_inverse=True)
    strands = np.sign(np.bincount(index.ravel(), marks.strand * marks.value))
    return Marks.of(spans[:, 0], spans[:, 1], strands, np.bincount(index.ravel(), marks.value))


class _Coverage:
    """Depth, kept as the steps that it takes."""

    def __init__(self) -> None:
        self._positions = np.zeros(0, np.intp)
        self._steps = np.zeros(0)
        self._spans: list[Interval] = []
        self._weights: list[float] = []

    def add(self, spans: Sequence[Interval], weight: float) -> None:
        self._spans += spans
        self._weights += [weight] * len(spans)
        # Waiting for a share of what is held keeps the cost of merging in step with the input.
        if len(self._spans) > max(_LEAST_PENDING, len(self._positions) // 8):
            self._merge()

    def absorb(self, other: "_Coverage") -> None:
        other._merge()
        self._positions, self._steps = _merged(
            np.append(self._positions, other._positions), np.append(self._steps, other._steps)
        )

    def runs(self, strand: int) -> Marks:
        """Of all that it has absorbed."""
        return _runs(self._positions, self._steps, strand)

    def _merge(self) -> None:
        ends = np.fromiter(chain.from_iterable(self._spans), np.intp)
        steps = np.concatenate([self._steps, np.outer(self._weights, [1, -1]).ravel()])
        self._positions, self._steps = _merged(np.concatenate([self._positions, ends]), steps)
        self._spans, self._weights = [], []


def _merged(
    positions: NDArray[np.intp], steps: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    if not len(positions):
        return positions, steps
    # Most are in order already, which a stable sort makes use of.
    order = np.argsort(positions, kind="stable")
    positions, steps = positions[order], steps[order]
    del order
    first = np.flatnonzero(np.append(True, positions[1:] != positions[:-1]))
    steps = np.add.reduceat(steps, first)
    return positions[first[steps != 0]], steps[steps != 0]


def _runs(positions: NDArray[np.intp], steps: NDArray[np.float64], strand: int) -> Marks:
    depth = steps.cumsum()[:-1].round(4)
    covered = depth > 0
    return Marks.of(positions[:-1][covered], positions[1:][covered], strand, depth[covered])
