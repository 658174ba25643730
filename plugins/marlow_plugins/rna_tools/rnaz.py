"""A re-implementation of the method of RNAz (Washietl, Hofacker and Stadler 2005; Gruber 2010)."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import (
    GAP_CODE,
    RNA_ALPHABET,
    Codes,
    RnaTool,
    consensus_energies,
    derive_seed,
    fold_energies,
    shuffles,
)

#: Written by scripts/train_rnaz.py.
PARAMETERS = Path(__file__).with_suffix(".json")
DESCRIPTORS = ("z", "conservation", "diversity")
#: 1 kcal/mol. Shuffles of a short row may hardly fold, which would give any hairpin a huge z.
_MIN_SPREAD = 100


class Rnaz(RnaTool):
    """A classifier of stability, structure conservation and diversity (RNAz re-implemented)."""

    name: ClassVar[str] = "rnaz"
    min_rows: ClassVar[int] = 2
    deepest: ClassVar[int | None] = 1000

    # With the row itself, the default fills the folding kernel's lanes.
    shuffles: int = Field(default=63, ge=2, le=10_000, description="Shuffles behind each z-score.")

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        return log_odds(self.describe(alignments, seeds), _weights())

    def describe(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        """The `DESCRIPTORS` of each alignment. As in RNAz, a negative z is a stable fold."""
        described = np.zeros((len(alignments), len(DESCRIPTORS)))
        for out, alignment, seed, consensus in zip(
            described, alignments, seeds, consensus_energies(alignments), strict=True
        ):
            folds = [
                self._energy_and_z(row[row != GAP_CODE], derive_seed(seed, self.name, number))
                for number, row in enumerate(alignment)
            ]
            energy, z = np.mean(folds, axis=0)
            out[:] = z, consensus / energy if energy else 0, _entropy(alignment)
        return described

    def _energy_and_z(self, bases: Codes, seed: int) -> tuple[float, float]:
        if not bases.size:
            return 0, 0
        pool = shuffles(bases[None], "single", seed, self.shuffles)[:, 0]
        energies = fold_energies(np.concatenate([[bases], pool]))
        spread = max(energies[1:].std(ddof=1), _MIN_SPREAD)
        return energies[0], (energies[0] - energies[1:].mean()) / spread


def terms(descriptors: NDArray[np.float64]) -> NDArray[np.float64]:
    """What the classifier weighs. Diversity changes what z and conservation are worth."""
    z, conservation, diversity = descriptors.T
    plain = np.stack([np.ones_like(z), z, conservation], axis=1)
    return np.hstack([plain, plain * diversity[:, None]])


def log_odds(descriptors: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    # Not a matrix product, whose rounding depends on the size of the batch.
    return np.asarray((terms(descriptors) * weights).sum(axis=1))


@cache
def _weights() -> NDArray[np.float64]:
    return np.array(json.loads(PARAMETERS.read_text())["weights"])


def _entropy(alignment: Codes) -> float:
    """The mean Shannon entropy of a column in bits, a gap being a letter."""
    shares = (alignment[:, :, None] == np.arange(len(RNA_ALPHABET))).mean(axis=0)
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum() / alignment.shape[1])
