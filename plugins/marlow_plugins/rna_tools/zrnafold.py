"""Thermodynamic z-scores: re-implementations of those that Babak et al. (2007) compared."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import (
    GAP_CODE,
    Codes,
    RnaTool,
    best_rows,
    consensus_energies,
    fold_energies,
    pair_rows,
    shuffles,
)

#: Pairs folded together: enough to fill the kernel's lanes, and few enough to keep memory flat.
_PAIRS_AT_ONCE = 32


class _ZScore(RnaTool):
    """Compares the energy of some rows, by default a pair, with those of their shuffles."""

    shuffles: int = Field(default=100, ge=2, le=10_000, description="Shuffles behind each z-score.")

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        scores = np.empty(len(alignments))
        for start in range(0, len(alignments), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            pools = []
            for alignment, seed in zip(alignments[part], seeds[part], strict=True):
                rows = alignment[self._rows(alignment)]
                pools.append(np.concatenate([[rows], shuffles(rows, "auto", seed, self.shuffles)]))
            scores[part] = _z_scores(self._energies(np.array(pools))).sum(axis=1)
        return scores

    def _rows(self, alignment: Codes) -> list[int]:
        return pair_rows(alignment)

    @abstractmethod
    def _energies(self, pools: Codes) -> NDArray[np.float64]:
        """From (pairs, real + shuffles, rows, columns) to (pairs, z-scores, real + shuffles)."""


class ZRnaFold(_ZScore):
    """Standard deviations by which the reference row folds more stably than its pair shuffles."""

    name: ClassVar[str] = "zrnafold"
    #: How many rows are folded, from the top. The whole pair constrains the shuffles either way.
    min_rows: ClassVar[int] = 1
    energy_model: ClassVar[Literal["turner2004", "turner1999"]] = "turner2004"

    def _energies(self, pools: Codes) -> NDArray[np.float64]:
        pairs, size = pools.shape[:2]
        by_length: dict[int, dict[tuple[int, int], Codes]] = defaultdict(dict)
        for pair, row in np.ndindex(pairs, self.min_rows):
            rows = pools[pair, :, row]
            sequences = rows[:, rows[0] != GAP_CODE]
            by_length[sequences.shape[1]][pair, row] = sequences
        energies = np.empty((pairs, self.min_rows, size))
        for group in by_length.values():
            folded = fold_energies(np.concatenate(list(group.values())), self.energy_model)
            for place, values in zip(group, folded.reshape(-1, size), strict=True):
                energies[place] = values
        return energies


class ZRnaFoldDual(ZRnaFold):
    """The sum of the zrnafold scores of both rows of a pair, over the same shuffles."""

    name: ClassVar[str] = "zrnafold-dual"
    min_rows: ClassVar[int] = 2


class ZMfold(ZRnaFold):
    """The zrnafold score with mfold's energies, Turner 1999."""

    name: ClassVar[str] = "zmfold"
    energy_model: ClassVar[Literal["turner2004", "turner1999"]] = "turner1999"


class Alifoldz(_ZScore):
    """Standard deviations by which the consensus structure is more stable than shuffles'."""

    name: ClassVar[str] = "alifoldz"
    min_rows: ClassVar[int] = 2

    max_rows: int = Field(default=6, ge=2, le=8, description="Of more rows, only these many count.")

    def _rows(self, alignment: Codes) -> list[int]:
        return best_rows(alignment, self.max_rows)

    def _energies(self, pools: Codes) -> NDArray[np.float64]:
        return consensus_energies(np.concatenate(pools)).reshape(len(pools), 1, -1)


def _z_scores(energies: NDArray[np.float64]) -> NDArray[np.float64]:
    """Along the last axis, the first energy against the rest; NaN if those are all the same."""
    real, pool = energies[..., 0], energies[..., 1:]
    spread = pool.std(axis=-1, ddof=1)
    return np.asarray((pool.mean(axis=-1) - real) / np.where(spread, spread, np.nan))
