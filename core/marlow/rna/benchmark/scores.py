"""The scores of real alignments and of their controls, as evaluators get them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow.rna.shuffle.controls import derive_seed

RESAMPLES = 500


@dataclass(frozen=True)
class Controls:
    """One shuffle's controls. Arrays start with the axes (blocks, replicates)."""

    #: By tool.
    scores: Mapping[str, NDArray[np.float64]]
    #: The fraction of bases changed.
    changed: NDArray[np.float64]
    #: The reference row's counts of AA, AC, AG, AU, CA and so on.
    dinucleotides: NDArray[Any]


@dataclass(frozen=True)
class BenchmarkScores:
    """Arrays have an entry for each block. What a tool could not score is -inf, below all else."""

    classes: NDArray[np.str_]
    #: Numbered from 0, with no number unused.
    families: NDArray[np.intp]
    #: Matches as a fraction of the columns, gaps included; the mean over pairs of rows.
    identity: NDArray[np.float64]
    dinucleotides: NDArray[Any]
    #: By tool.
    real: Mapping[str, NDArray[np.float64]]
    #: By shuffle: `method`, and then `column`.
    controls: Mapping[str, Controls]
    seed: int = 0

    @property
    def method(self) -> str:
        """The shuffle that keeps dinucleotides: `pair`, `multi`, or `auto` for some of each."""
        return next(iter(self.controls))

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """How often each block counts: once in row 0, and then in each resample of the families.

        Blocks of one family are not independent, so they are drawn together.
        """
        count = int(self.families.max()) + 1
        random = np.random.default_rng(derive_seed(self.seed, "resample"))
        draws = random.multinomial(count, np.full(count, 1 / count), RESAMPLES)
        return np.vstack([np.ones(count), draws])[:, self.families]
