"""A re-implementation of the method of MSARI (Coventry, Kleitman and Berger 2004)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import GAP_CODE, RNA_ALPHABET, Codes, RnaTool
from marlow_kernels.rna.covariation import window_surprises


class Msari(RnaTool):
    """Significance of complementary changes around predicted base pairs (MSARI re-implemented)."""

    name: ClassVar[str] = "msari"
    min_rows: ClassVar[int] = 2
    deepest: ClassVar[int | None] = 200

    flank: int = Field(default=3, ge=0, le=10, description="Pairs on each side of a predicted one.")

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        return np.array([self._total_surprise(np.ascontiguousarray(each)) for each in alignments])

    def _total_surprise(self, alignment: Codes) -> float:
        """The sum over windows that fit in one structure, taken from the most significant down."""
        pairs = sorted({pair for row in alignment for pair in _predicted_pairs(row)})
        centres = np.array(pairs, np.int64).reshape(-1, 2)
        # Rounded, so that the last bit of a logarithm never settles a tie.
        surprises = window_surprises(alignment, centres, self.flank).round(9)
        total = 0.0
        while surprises.any():
            best = surprises.argmax()
            total += surprises[best]
            left, right = centres[best]
            overlaps = (abs(centres[:, :, None] - centres[best]) <= 2 * self.flank).any(axis=(1, 2))
            crosses = ((left < centres) & (centres < right)).sum(axis=1) == 1
            surprises[overlaps | crosses] = 0
        return total


def _predicted_pairs(row: Codes) -> list[tuple[int, int]]:
    """The columns that pair in the row's own most stable structure."""
    import RNA

    columns = np.flatnonzero(row != GAP_CODE)
    if not columns.size:
        return []
    structure, _ = RNA.fold(np.frombuffer(RNA_ALPHABET, np.uint8)[row[columns]].tobytes().decode())
    partners = np.array(RNA.ptable(structure)[1:]) - 1
    opens = partners > np.arange(len(partners))
    return list(zip(columns[opens].tolist(), columns[partners[opens]].tolist(), strict=True))
