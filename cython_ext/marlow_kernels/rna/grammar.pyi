from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def structure_log_sum(
    kinds: NDArray[np.intp], odds: NDArray[np.float64], weights: Mapping[str, float]
) -> float:
    """The log of the summed weight of all nested structures of some columns; NaN on overflow.

    Pairing columns i < j weighs `odds[kinds[i], kinds[j]]`, times one of these `weights`:
    `stack` if it encloses only a pair; `hairpin` for three unpaired columns, and `hairpin_column`
    for each further one; `interior` for one stem and some unpaired columns; `multiple` for more
    stems, and `branch` for each after the first. An unpaired column in the last two weighs
    `loop_column`. Outside all pairs, a stem weighs `stem` and a column 1 - `stem`.
    """
