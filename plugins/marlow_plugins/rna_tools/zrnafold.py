"""Thermodynamic z-scores: re-implementations of the zRNAfold tools of Babak et al. (2007)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import GAP_CODE, Codes, RnaTool, fold_energies, pair_rows, pair_shuffles


class ZRnaFold(RnaTool):
    """Standard deviations by which the reference row folds more stably than its pair shuffles."""

    name: ClassVar[str] = "zrnafold"
    #: How many rows are folded, from the top. The whole pair constrains the shuffles either way.
    min_rows: ClassVar[int] = 1

    shuffles: int = Field(default=100, ge=2, le=10_000, description="Shuffles behind each z-score.")

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        scores = np.empty(len(alignments))
        for index, (alignment, seed) in enumerate(zip(alignments, seeds, strict=True)):
            pair = alignment[pair_rows(alignment)]
            batch = np.concatenate([[pair], pair_shuffles(pair, seed, self.shuffles)])
            scores[index] = sum(_z_score(batch[:, row]) for row in range(self.min_rows))
        return scores


class ZRnaFoldDual(ZRnaFold):
    """The sum of the zrnafold scores of both rows of a pair, over the same shuffles."""

    name: ClassVar[str] = "zrnafold-dual"
    min_rows: ClassVar[int] = 2


def _z_score(rows: Codes) -> float:
    """The first row against the rest, which are its shuffles and so have its gaps."""
    energies = fold_energies(rows[:, rows[0] != GAP_CODE])
    real, pool = energies[0], energies[1:]
    spread = pool.std(ddof=1)
    return float((pool.mean() - real) / spread) if spread else np.nan
