"""Scoring the windows of stretches and of their controls, by the very same steps."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError
from marlow.rna.controls import changed_fraction, derive_seed, shuffles
from marlow.rna.encoding import GAP_CODE, RNA_ALPHABET, UNKNOWN_CODE, Codes
from marlow.rna.scan_results import MIN_CHANGED, Windows, window_record
from marlow.rna.tiling import Stretch, Tiling
from marlow.rna.tool import RnaTool

#: Windows scored together, each strand counted. They share the two bars below.
BATCH_WINDOWS = 1000
#: The share of a full batch's controls that pass the screen.
_SCREENED = 0.04
#: The share of controls that score well enough to be part of a locus.
_MERGED = 0.02
#: A control is shuffled in segments of about this many windows, to keep local composition.
_SEGMENT_WINDOWS = 2
_COMPLEMENT = np.array([RNA_ALPHABET.index(letter) for letter in b"UGCAN-"], np.uint8)
_LETTERS = np.frombuffer(RNA_ALPHABET, np.uint8)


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
        places, alignments, tiled = [], [], 0
        for index, stretch in enumerate(batch):
            tiled += 2 * len(self.tiling.starts(stretch.codes.shape[1]))
            for start, end, plus in self._windows(stretch, derive_seed(seed, "stretch", index)):
                changed = changed_fraction(plus[0], plus[1:]).mean()
                places += [(index, start, end, strand, changed, 0, 0) for strand in (1, -1)]
                alignments += [plus, _COMPLEMENT[plus[..., ::-1]]]
        windows = np.array(places, window_record(len(self.tools), self.controls))
        for index, tool in enumerate(self.tools):
            scores = self._scores(tool, alignments, windows["changed"] >= MIN_CHANGED, seed)
            windows["screen"][:, index], windows["score"][:, index] = scores
        sequences = [stretch.sequence for stretch in batch]
        candidates = list(_candidates(sequences, windows, alignments))
        return ScoredBatch(sequences, windows, candidates, tiled - len(windows))

    def _windows(self, stretch: Stretch, seed: int) -> Iterator[tuple[int, int, Codes]]:
        """Each window's place, and its codes of shape (1 + controls, rows, columns)."""
        versions = self._with_controls(stretch.codes, seed)
        columns = versions.shape[2]
        width = min(self.tiling.window, columns)
        positions = stretch.start + np.append(0, np.cumsum(stretch.codes[0] != GAP_CODE))
        known = stretch.codes < UNKNOWN_CODE
        for left in self.tiling.starts(columns):
            right = left + width
            filled = 2 * known[:, left:right].sum(axis=1) >= width
            if filled[0] and filled.sum() >= self.tools[0].min_rows:
                yield positions[left], positions[right], versions[:, filled, left:right]

    def _with_controls(self, codes: Codes, seed: int) -> Codes:
        """Shuffling comes before tiling, so that control windows overlap as real ones do."""
        versions = np.repeat(codes[np.newaxis], 1 + self.controls, axis=0)
        count = max(round(codes.shape[1] / (_SEGMENT_WINDOWS * self.tiling.window)), 1)
        for index, segment in enumerate(np.array_split(versions, count, axis=2)):
            if (present := (segment[0] != GAP_CODE).any(axis=1)).any():
                own_seed = derive_seed(seed, "segment", index)
                segment[1:, present] = shuffles(
                    segment[0, present], "auto", own_seed, self.controls
                )
        return versions

    def _scores(
        self, tool: RnaTool, alignments: list[Codes], shuffled: NDArray[np.bool_], seed: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The cheap and the full scores, each of shape (windows, 1 + controls)."""
        wanted = np.zeros((len(alignments), 1 + self.controls), bool)
        wanted[[each.shape[1] >= tool.min_rows for each in alignments]] = True
        if type(tool).screen is RnaTool.screen:
            scores = _apply(tool, tool.score, alignments, wanted, seed)
            return scores, np.where(shuffled[:, np.newaxis], scores, np.nan)
        cheap = _apply(tool, tool.screen, alignments, wanted, derive_seed(seed, "screen"))
        # A fixed number, not a share, so that a small input is scored more fully.
        bar = _bar(cheap[shuffled, 1:], _SCREENED * BATCH_WINDOWS * self.controls)
        passed = (cheap >= bar) & shuffled[:, np.newaxis]
        return cheap, _apply(tool, tool.score, alignments, passed, seed)


def _apply(
    tool: RnaTool,
    method: Callable[[Codes, Sequence[int]], NDArray[np.float64]],
    alignments: list[Codes],
    wanted: NDArray[np.bool_],
    seed: int,
) -> NDArray[np.float64]:
    """A tool's scores of the wanted versions of each window, and NaN for the others."""
    by_shape = defaultdict(list)
    for window, version in np.argwhere(wanted).tolist():
        by_shape[alignments[window].shape].append((window, version))
    scores = np.full(wanted.shape, np.nan)
    for group in by_shape.values():
        codes = np.array([alignments[window][version] for window, version in group])
        values = np.asarray(method(codes, [derive_seed(seed, "window", *each) for each in group]))
        if values.shape != (len(group),):
            raise MarlowError(f"the ncRNA tool '{tool.name}' did not return one score per window")
        scores[tuple(np.transpose(group))] = np.where(np.isfinite(values), values, np.nan)
    return scores


def _bar(controls: NDArray[np.float64], count: float) -> float:
    """The score that `count` of the controls reach."""
    ranked = np.sort(controls[~np.isnan(controls)])
    return float(ranked[-int(np.ceil(count))]) if len(ranked) > count else -np.inf


def _candidates(
    sequences: list[str], windows: Windows, alignments: list[Codes]
) -> Iterator[Candidate]:
    scores = windows["score"][:, 0]
    bar = _bar(scores[:, 1:], _MERGED * scores[:, 1:].size)
    for index, version in np.argwhere(scores >= bar).tolist():
        sequence, start, end, strand, *_ = windows[index].tolist()
        rows = b"" if version else b" ".join(map(bytes, _LETTERS[alignments[index][0]]))
        place = sequences[sequence], start, end, "+" if strand > 0 else "-"
        yield Candidate(version, *place, float(scores[index, version]), rows.decode())
