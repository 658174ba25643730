"""The age of an LTR element, and the identity of its two repeats, from their distance."""

import math

#: Substitutions for each base and year: the rate that is usual for the LTRs of grasses.
RATE = 1.3e-8


def age_of(distance: float, rate: float = RATE) -> float:
    """In years. Both repeats have changed since they were alike."""
    return distance / (2 * rate)


def identity_at(distance: float) -> float:
    """By Jukes and Cantor's model."""
    return 0.25 + 0.75 * math.exp(-distance / 0.75)


def distance_at(identity: float) -> float:
    """The inverse of `identity_at`."""
    if not 0.25 < identity <= 1:
        raise ValueError(f"expected an identity above 0.25 and up to 1, not {identity:g}")
    return 0.75 * math.log(0.75 / (identity - 0.25))
