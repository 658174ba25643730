"""Summing the transcripts of one sequence into runs of coverage and distinct junctions."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from marlow.evidence.marks import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.formats.spliced import Spliced
from marlow.genes.annotation import Interval

_MOTIF_STRANDS = {b"GTAG": 1, b"GCAG": 1, b"ATAC": 1, b"CTAC": -1, b"CTGC": -1, b"GTAT": -1}
_LEAST_PENDING = 4096


class Pileup:
    """Its memory follows the sequence, however many alignments are added."""

    def __init__(self, letters: bytes) -> None:
        self._letters = letters
        self._coverage: dict[int, _Coverage] = defaultdict(_Coverage)
        self._support: dict[Interval, float] = defaultdict(float)
        #: For junctions of no known motif, the support for plus less that for minus.
        self._votes: dict[Interval, float] = defaultdict(float)

    def add(self, alignment: Spliced) -> None:
        """Splice motifs outrank a stated strand, which is often only the read's."""
        _, _, exons, introns, strand, support = alignment
        if not support:
            return
        if motifs := sum(map(self._motif_strand, introns)):
            strand = 1 if motifs > 0 else -1
        for intron in introns:
            self._support[intron] += support
            self._votes[intron] += strand * support
        if exons:
            self._coverage[strand].add(exons, support)

    def marks(self) -> dict[str, Marks]:
        channels = {}
        if self._coverage:
            runs = [each.runs(strand) for strand, each in sorted(self._coverage.items())]
            channels[TRANSCRIPT_EXONS] = Marks.joined(runs)
        if introns := sorted(self._support):
            strands = [self._motif_strand(i) or np.sign(self._votes[i]) for i in introns]
            start, end = np.array(introns).T
            support = [self._support[intron] for intron in introns]
            channels[TRANSCRIPT_INTRONS] = Marks.of(start, end, strands, support)
        return channels

    def _motif_strand(self, intron: Interval) -> int:
        start, end = intron
        ends = self._letters[start : start + 2] + self._letters[end - 2 : end]
        return _MOTIF_STRANDS.get(ends.upper(), 0)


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

    def runs(self, strand: int) -> Marks:
        self._merge()
        depth = self._steps.cumsum()[:-1].round(6)
        covered = depth > 0
        start, end = self._positions[:-1], self._positions[1:]
        return Marks.of(start[covered], end[covered], strand, depth[covered])

    def _merge(self) -> None:
        ends = np.fromiter(chain.from_iterable(self._spans), np.intp)
        steps = np.concatenate([self._steps, np.outer(self._weights, [1, -1]).ravel()])
        positions, index = np.unique(np.concatenate([self._positions, ends]), return_inverse=True)
        sums = np.bincount(index, steps)
        self._positions, self._steps = positions[sums != 0], sums[sums != 0]
        self._spans, self._weights = [], []
