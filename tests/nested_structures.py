"""Every secondary structure of a few columns, for checking the kernels that sum over them."""

from functools import cache


@cache
def structures(start, end):
    """Every structure of some columns, as a list of outermost (left, right, structure within)."""
    if start >= end:
        return [[]]
    return structures(start + 1, end) + [
        [(start, right, within), *rest]
        for right in range(start + 4, end)
        for within in structures(start + 1, right)
        for rest in structures(right + 1, end)
    ]
