"""Letting the trainer shape a score: a weight for each stretch of a piecewise-linear curve."""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow.api import Lookup

#: Real numbers are rounded to steps this fine.
_STEPS_PER_UNIT = 16


def curve(name: str, x: NDArray[Any], knots: tuple[int, ...]) -> dict[str, Lookup]:
    """One ramp from 0 to 1 between each two knots. The curve is flat outside them.

    A prior around 0 on the ramps' weights keeps it smooth.
    """
    steps = _STEPS_PER_UNIT if x.dtype.kind == "f" else 1
    index = ((np.clip(x, knots[0], knots[-1]) - knots[0]) * steps + 0.5).astype(np.intp)
    return {f"{name}_{knot}": Lookup(ramp, index) for knot, ramp in _ramps(knots, steps).items()}


@cache
def _ramps(knots: tuple[int, ...], steps: int) -> dict[int, NDArray[np.float64]]:
    grid = np.linspace(knots[0], knots[-1], (knots[-1] - knots[0]) * steps + 1)
    return {high: np.clip((grid - low) / (high - low), 0, 1) for low, high in pairwise(knots)}
