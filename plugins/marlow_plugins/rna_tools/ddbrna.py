"""A re-implementation of the method of ddbRNA (di Bernardo, Down and Hubbard 2003)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import Codes, RnaTool, derive_seed, shuffles
from marlow_kernels.rna.covariation import compensatory_counts

_MIN_LOOP = 3


class DdbRna(RnaTool):
    """Compensatory mutations in shared stems, against column shuffles (ddbRNA re-implemented)."""

    name: ClassVar[str] = "ddbrna"
    min_rows: ClassVar[int] = 2

    shuffles: int = Field(default=100, ge=2, le=10_000, description="Shuffles behind each z-score.")
    min_stem: int = Field(default=4, ge=1, le=50, description="Base pairs in the shortest stem.")

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        return np.array([self._z_score(*job) for job in zip(alignments, seeds, strict=True)])

    def _z_score(self, alignment: Codes, seed: int) -> float:
        pool = shuffles(alignment, "column", derive_seed(seed, self.name), self.shuffles)
        batch = np.ascontiguousarray(np.concatenate([[alignment], pool]))
        counts = compensatory_counts(batch, self.min_stem, _MIN_LOOP)
        # Shuffles that all agree get the spread that they would have if one differed by one.
        spread = max(counts[1:].std(ddof=1), self.shuffles**-0.5)
        return float((counts[0] - counts[1:].mean()) / spread)
