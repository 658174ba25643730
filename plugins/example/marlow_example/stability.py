from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.api import Codes, RnaTool, consensus_energies


class Stability(RnaTool):
    """Minus the consensus folding energy, in kcal/mol per 100 columns."""

    name = "stability"

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        return -consensus_energies(alignments) / int(alignments.shape[2])
