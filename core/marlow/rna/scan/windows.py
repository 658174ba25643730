"""The cheap score of every window of some stretches and of their controls, by the same steps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from marlow.data.sequences import other_strand
from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE, Codes
from marlow.rna.scan.conservation import conservation, running_totals
from marlow.rna.scan.results import Windows, window_record
from marlow.rna.scan.tiling import Stretch, Tiling
from marlow.rna.scan.versions import Versions
from marlow.rna.shuffle.controls import derive_seed
from marlow.rna.tool import RnaTool, checked_scores


class ScoredBatch(NamedTuple):
    windows: Windows
    #: How many were left out for having too few bases.
    sparse: int


class _Stack(NamedTuple):
    """Windows of one shape, which a tool can score in one call."""

    #: Their indices among the batch's windows.
    numbers: NDArray[np.intp]
    #: Of shape (windows, 1 + controls, rows, columns).
    codes: Codes


@dataclass(frozen=True)
class WindowScorer:
    """Scores numbered batches of stretches."""

    tools: Sequence[RnaTool]
    tiling: Tiling
    controls: int
    seed: int
    sequences: Mapping[str, int]
    #: The share of the informants' bases that differ from the reference's.
    divergence: float
    #: A second tool scores one batch in this many.
    second_every: int = 1

    def __call__(self, job: tuple[int, list[Stretch]]) -> ScoredBatch:
        number, batch = job
        records, by_shape, count, tiled = [], defaultdict(list), 0, 0
        for stretch in batch:
            lefts = np.array(self.tiling.starts(stretch.codes.shape[1]))
            own, parts = self._tile(stretch, lefts)
            own["sequence"] = self.sequences[stretch.sequence]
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
        windows["screen"] = np.nan
        random = np.random.default_rng(derive_seed(self.seed, "screen", number))
        seeds = random.integers(2**64, size=(count, 1 + self.controls), dtype=np.uint64)
        for index, tool in enumerate(self.tools[: 1 if number % self.second_every else None]):
            for numbers, codes in stacks:
                scores = scores_of(tool, np.concatenate(codes), seeds[numbers].ravel().tolist())
                windows["screen"][numbers, index] = scores.reshape(len(numbers), -1)
        return ScoredBatch(windows, tiled - count)

    def _tile(self, stretch: Stretch, lefts: NDArray[np.intp]) -> tuple[Windows, list[_Stack]]:
        """The records of the windows that have enough bases, and their codes on the plus strand."""
        codes = stretch.codes
        width = min(self.tiling.window, codes.shape[1])
        filled = filled_rows(codes, lefts, lefts + width)
        kept = filled[:, 0] & (filled.sum(axis=1) >= self.tools[0].min_rows)
        lefts, filled = lefts[kept], filled[kept]

        records = np.zeros((len(lefts), 2), window_record(len(self.tools), self.controls))
        records["start"] = stretch.start + lefts[:, None]
        records["end"], records["strand"] = records["start"] + width, (1, -1)
        records["conservation"] = conservation(codes, lefts, width, self.divergence)[:, None]

        # Shuffling comes before tiling, so that control windows overlap as real ones do.
        versions = Versions(stretch, self.tiling.window, self.seed)
        whole = versions.cut(range(1 + self.controls), 0, codes.shape[1])
        views = sliding_window_view(whole, width, axis=2)
        depths, stacks = filled.sum(axis=1), []
        for depth in set(depths.tolist()):
            places = np.flatnonzero(depths == depth)
            rows = filled[places].nonzero()[1].reshape(-1, depth)
            stacks.append(_Stack(places, views[:, rows, lefts[places, None]].swapaxes(0, 1)))
        return records.ravel(), stacks


def filled_rows(
    codes: Codes, lefts: NDArray[np.intp], rights: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """For each range of columns, the rows that take part: those that are half known bases."""
    known = running_totals(codes < UNKNOWN_CODE)
    return np.asarray(2 * (known[:, rights] - known[:, lefts]) >= rights - lefts).T


def scores_of(
    tool: RnaTool, batch: Codes, seeds: Sequence[int], *, screen: bool = True
) -> NDArray[np.float64]:
    """NaN where the tool has no finite score."""
    if not tool.takes(batch.shape[1]):
        return np.full(len(batch), np.nan)
    scores = checked_scores(tool, np.ascontiguousarray(batch), seeds, screen=screen)
    return np.where(np.isfinite(scores), scores, np.nan)


def _both_strands(parts: list[tuple[NDArray[np.intp], Codes]]) -> _Stack:
    numbers, plus = (np.concatenate(each) for each in zip(*parts, strict=True))
    minus = other_strand(plus)
    return _Stack(np.concatenate([numbers, numbers + 1]), np.concatenate([plus, minus]))
