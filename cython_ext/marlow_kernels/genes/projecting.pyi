import numpy as np
from numpy.typing import NDArray

def overlay(reference: bytes, row: bytes, cells: NDArray[np.uint16]) -> None:
    """Write `row` into the cells, one per base of `reference`, that hold no better alignment.

    From its top, a cell has 6 bits of rank, 7 for the bases inserted after it, and 3 for the
    letter. The rank grows with the logarithm of matches less mismatches, and is 0 if unaligned.
    """
