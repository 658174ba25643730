"""How a table's cell reads, in the report and on the terminal."""

import math
from numbers import Integral


def format_cell(cell: str | float) -> str:
    """Text as it is, counts with separators, and other numbers to two decimals or two digits."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Integral):
        return f"{cell:,}"
    if math.isnan(cell):
        return "-"
    return f"{cell:.2g}" if 0 < abs(cell) < 0.1 else f"{cell:,.2f}"


class Estimate(str):
    """A mean and its spread as text, which is aligned like a number."""

    __slots__ = ()
