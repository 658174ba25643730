"""The factor on a model's scores that makes it as sure as it should be, from a single trial."""

from collections.abc import Callable

import numpy as np

#: Near enough to 1 for a line to hold, and far enough to outweigh noise.
TRIED = 1.3


def factor_for(
    wanted: float, change_by: Callable[[float], float], bounds: tuple[float, float]
) -> float:
    """That which makes the `wanted` change, on a line in its logarithm through 1 and `TRIED`.

    `bounds` are powers of `TRIED`. If that makes no change upwards, the answer is 1.
    """
    change = change_by(TRIED)
    steps = wanted / change if change > 0 else 0
    return float(TRIED ** float(np.clip(steps, *bounds)))
