"""Scoring the windows of stretches and of their controls, by the very same steps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from marlow.data.sequences import other_strand
from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE, Codes, spelled
from marlow.rna.scan.results import MIN_CHANGED, Windows, window_record
from marlow.rna.scan.tiling import Stretch, Tiling
from marlow.rna.shuffle.controls import derive_seed, shuffles
from marlow.rna.tool import RnaTool, checked_scores

#: Windows scored together, each strand counted. They share the two bars below.
BATCH_WINDOWS = 1000
#: The share of a full batch's controls that pass the screen.
_SCREENED = 0.04
#: The share of controls that score well enough to be part of a locus.
_MERGED = 0.02
#: A control is shuffled in segments of about this many windows, to keep local composition.
_SEGMENT_WINDOWS = 2


class Candidate(NamedTuple):
    """A window that scored well enough to be part of a locus."""

    #: 0 for the real alignment, and from 1 for its controls.
    version: int
    sequence: str
    start: int
    end: int
    strand: str
    score: float
    #: The rows, with spaces between them; kept for real windows only.
    rows: str


class ScoredBatch(NamedTuple):
    """The `sequence` of these windows indexes `sequences`."""

    sequences: list[str]
    windows: Windows
    candidates: list[Candidate]
    sparse: int


class _Stack(NamedTuple):
    """Windows of one shape, which a tool can score in one call."""

    #: Their indices among the batch's windows.
    numbers: NDArray[np.intp]
    #: Of shape (windows, 1 + controls, rows, columns).
    codes: Codes


@dataclass(frozen=True)
class WindowScorer:
    """Scores batches of stretches. The first tool chooses the candidates."""

    tools: Sequence[RnaTool]
    tiling: Tiling
    controls: int
    seed: int

    def __call__(self, job: tuple[int, list[Stretch]]) -> ScoredBatch:
        number, batch = job
        seed = derive_seed(self.seed, "scan", number)
        records, by_shape, count, tiled = [], defaultdict(list), 0, 0
        for index, stretch in enumerate(batch):
            lefts = np.array(self.tiling.starts(stretch.codes.shape[1]))
            own, parts = self._tile(stretch, lefts, derive_seed(seed, "stretch", index))
            own["sequence"] = index
            for places, plus in parts:
                by_shape[plus.shape[1:]].append((count + 2 * places, plus))
            records.append(own)
            count, tiled = count + len(own), tiled + 2 * len(lefts)
        windows = np.concatenate(records)
        stacks = [_both_strands(parts) for parts in by_shape.values()]
        for numbers, codes in stacks:
            changed = np.count_nonzero(codes[:, 1:] != codes[:, :1], axis=(1, 2, 3))
            bases = np.count_nonzero(codes[:, 0] != GAP_CODE, axis=(1, 2))
            windows["changed"][numbers] = changed / (bases * self.controls)
        for index, tool in enumerate(self.tools):
            scores = self._scores(tool, stacks, windows["changed"] >= MIN_CHANGED, seed)
            windows["screen"][:, index], windows["score"][:, index] = scores
        sequences = [stretch.sequence for stretch in batch]
        candidates = list(_candidates(sequences, windows, stacks))
        return ScoredBatch(sequences, windows, candidates, tiled - count)

    def _tile(
        self, stretch: Stretch, lefts: NDArray[np.intp], seed: int
    ) -> tuple[Windows, list[_Stack]]:
        """The records of the windows that have enough bases, and their codes on the plus strand."""
        codes = stretch.codes
        width = min(self.tiling.window, codes.shape[1])
        known = _running_totals(codes < UNKNOWN_CODE)
        filled = (2 * (known[:, lefts + width] - known[:, lefts]) >= width).T
        kept = filled[:, 0] & (filled.sum(axis=1) >= self.tools[0].min_rows)
        lefts, filled = lefts[kept], filled[kept]

        records = np.zeros((len(lefts), 2), window_record(len(self.tools), self.controls))
        positions = stretch.start + _running_totals(codes[:1] != GAP_CODE).T
        records["start"], records["end"] = positions[lefts], positions[lefts + width]
        records["strand"] = 1, -1

        views = sliding_window_view(self._with_controls(codes, seed), width, axis=2)
        depths, stacks = filled.sum(axis=1), []
        for depth in set(depths.tolist()):
            places = np.flatnonzero(depths == depth)
            rows = filled[places].nonzero()[1].reshape(-1, depth)
            stacks.append(_Stack(places, views[:, rows, lefts[places, None]].swapaxes(0, 1)))
        return records.ravel(), stacks

    def _with_controls(self, codes: Codes, seed: int) -> Codes:
        """Shuffling comes before tiling, so that control windows overlap as real ones do."""
        versions = np.repeat(codes[np.newaxis], 1 + self.controls, axis=0)
        columns = codes.shape[1]
        count = max(round(columns / (_SEGMENT_WINDOWS * self.tiling.window)), 1)
        edges = np.arange(count + 1) * columns // count
        present = np.logical_or.reduceat(codes != GAP_CODE, edges[:-1], axis=1).T
        for index, (left, right) in enumerate(pairwise(edges.tolist())):
            if len(rows := present[index].nonzero()[0]):
                own_seed = derive_seed(seed, "segment", index)
                segment = codes[rows, left:right]
                versions[1:, rows, left:right] = shuffles(segment, "auto", own_seed, self.controls)
        return versions

    def _scores(
        self, tool: RnaTool, stacks: list[_Stack], shuffled: NDArray[np.bool_], seed: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The cheap and the full scores, each of shape (windows, 1 + controls)."""
        wanted = np.ones((len(shuffled), 1 + self.controls), bool)
        stacks = [stack for stack in stacks if tool.takes(stack.codes.shape[2])]
        if type(tool).screen is RnaTool.screen:
            scores = _apply(tool, stacks, wanted, seed)
            return scores, np.where(shuffled[:, np.newaxis], scores, np.nan)
        cheap = _apply(tool, stacks, wanted, derive_seed(seed, "screen"), screen=True)
        # A fixed number, not a share, so that a small input is scored more fully.
        bar = _bar(cheap[shuffled, 1:], _SCREENED * BATCH_WINDOWS * self.controls)
        passed = (cheap >= bar) & shuffled[:, np.newaxis]
        return cheap, _apply(tool, stacks, passed, seed)


def _running_totals(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each row, how many flags are set before each column and before the end."""
    totals = np.zeros((len(flags), flags.shape[1] + 1), np.int64)
    np.cumsum(flags, axis=1, out=totals[:, 1:])
    return totals


def _both_strands(parts: list[tuple[NDArray[np.intp], Codes]]) -> _Stack:
    numbers, plus = (np.concatenate(each) for each in zip(*parts, strict=True))
    minus = other_strand(plus)
    return _Stack(np.concatenate([numbers, numbers + 1]), np.concatenate([plus, minus]))


def _apply(
    tool: RnaTool, stacks: list[_Stack], wanted: NDArray[np.bool_], seed: int, screen: bool = False
) -> NDArray[np.float64]:
    """A tool's scores of the wanted versions of each window, and NaN for the others."""
    seeds = np.random.default_rng(seed).integers(2**64, size=wanted.shape, dtype=np.uint64)
    scores = np.full(wanted.shape, np.nan)
    for numbers, codes in stacks:
        members, versions = wanted[numbers].nonzero()
        if not len(members):
            continue
        chosen = numbers[members], versions
        alignments = np.ascontiguousarray(codes[members, versions])
        values = checked_scores(tool, alignments, seeds[chosen].tolist(), screen=screen)
        scores[chosen] = np.where(np.isfinite(values), values, np.nan)
    return scores


def _bar(controls: NDArray[np.float64], count: float) -> float:
    """The score that `count` of the controls reach."""
    ranked = np.sort(controls[~np.isnan(controls)])
    return float(ranked[-int(np.ceil(count))]) if len(ranked) > count else -np.inf


def _candidates(
    sequences: list[str], windows: Windows, stacks: list[_Stack]
) -> Iterator[Candidate]:
    scores = windows["score"][:, 0]
    bar = _bar(scores[:, 1:], _MERGED * scores[:, 1:].size)
    for numbers, codes in stacks:
        for member, version in np.argwhere(scores[numbers] >= bar).tolist():
            index = numbers[member]
            sequence, start, end, strand, *_ = windows[index].tolist()
            rows = "" if version else " ".join(spelled(codes[member, 0]))
            place = sequences[sequence], start, end, "+" if strand > 0 else "-"
            yield Candidate(version, *place, float(scores[index, version]), rows)
