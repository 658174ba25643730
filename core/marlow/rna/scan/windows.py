"""The cheap score of every window of some stretches and of their controls, by the same steps."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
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

#: A plant's miRNA pairs with bases too far off for one window. So each second place that does not
#: code is also scored at twice the width, if that is cheap.
_WIDE = 2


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
        narrow: list[_Stack] = []
        wide: list[_Stack] = []
        records, count, tiled = [], 0, 0
        for stretch in batch:
            # Shuffling comes before tiling, so that control windows overlap as real ones do.
            versions = Versions(stretch, self.tiling.window, self.seed)
            whole = versions.cut(range(1 + self.controls), 0, stretch.codes.shape[1])
            lefts = np.array(self.tiling.starts(whole.shape[2]))
            own = self._records(stretch, lefts)
            numbers, starts = count + 2 * np.arange(len(own)), own["start"][:, 0] - stretch.start
            narrow += _cut(whole, numbers, starts, min(self.tiling.window, whole.shape[2]))
            wide += self._wide(whole, numbers, starts, own["conservation"][:, 0])
            records.append(own.ravel())
            count, tiled = count + own.size, tiled + 2 * len(lefts)
        windows, stacks = np.concatenate(records), _by_shape(narrow)
        for numbers, codes in stacks:
            changed = np.count_nonzero(codes[:, 1:] != codes[:, :1], axis=(1, 2, 3))
            bases = np.count_nonzero(codes[:, 0] != GAP_CODE, axis=(1, 2))
            windows["changed"][numbers] = changed / (bases * self.controls)
        windows["screen"] = windows["wide"] = np.nan
        random = np.random.default_rng(derive_seed(self.seed, "screen", number))
        seeds = random.integers(2**64, size=(count, 1 + self.controls), dtype=np.uint64)
        tools = self.tools[: 1 if number % self.second_every else None]
        work = [(tool, stacks, windows["screen"][:, index]) for index, tool in enumerate(tools)]
        for tool, some, column in (*work, (tools[0], _by_shape(wide), windows["wide"])):
            for numbers, codes in some:
                scores = scores_of(tool, np.concatenate(codes), seeds[numbers].ravel().tolist())
                column[numbers] = scores.reshape(len(numbers), -1)
        return ScoredBatch(windows, tiled - count)

    def _records(self, stretch: Stretch, lefts: NDArray[np.intp]) -> Windows:
        """Those of the windows that have enough bases, of shape (places, strands)."""
        codes = stretch.codes
        width = min(self.tiling.window, codes.shape[1])
        filled = filled_rows(codes, lefts, lefts + width)
        lefts = lefts[filled[:, 0] & (filled.sum(axis=1) >= self.tools[0].min_rows)]
        records = np.zeros((len(lefts), 2), window_record(len(self.tools), self.controls))
        records["sequence"] = self.sequences[stretch.sequence]
        records["start"] = stretch.start + lefts[:, None]
        records["end"], records["strand"] = records["start"] + width, (1, -1)
        records["conservation"] = conservation(codes, lefts, width, self.divergence)[:, None]
        return records

    def _wide(
        self,
        whole: Codes,
        numbers: NDArray[np.intp],
        lefts: NDArray[np.intp],
        conserved: NDArray[np.float32],
    ) -> Iterator[_Stack]:
        tool, window, columns = self.tools[0], self.tiling.window, whole.shape[2]
        width = min(_WIDE * window, columns, tool.max_columns)
        if tool.has_screen and width > window:
            starts = (lefts - (width - window) // 2).clip(0, columns - width)
            chosen = np.flatnonzero(np.isfinite(conserved))[::_WIDE]
            yield from _cut(whole, numbers[chosen], starts[chosen], width)


def _cut(
    whole: Codes, numbers: NDArray[np.intp], lefts: NDArray[np.intp], width: int
) -> Iterator[_Stack]:
    """Windows on the plus strand of all versions, each with the rows that take part in it."""
    filled = filled_rows(whole[0], lefts, lefts + width)
    views, depths = sliding_window_view(whole, width, axis=2), filled.sum(axis=1) * filled[:, 0]
    for depth in set(depths.tolist()) - {0}:
        places = np.flatnonzero(depths == depth)
        rows = filled[places].nonzero()[1].reshape(-1, depth)
        yield _Stack(numbers[places], views[:, rows, lefts[places, None]].swapaxes(0, 1))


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


def _by_shape(parts: list[_Stack]) -> list[_Stack]:
    """One stack for each shape, with the minus strand too."""
    groups, stacks = defaultdict(list), []
    for part in parts:
        groups[part.codes.shape[1:]].append(part)
    for group in groups.values():
        numbers, plus = (np.concatenate(each) for each in zip(*group, strict=True))
        both = np.concatenate([plus, other_strand(plus)])
        stacks.append(_Stack(np.concatenate([numbers, numbers + 1]), both))
    return stacks
