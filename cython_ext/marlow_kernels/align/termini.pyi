import numpy as np
from numpy.typing import NDArray

def likeliest_ends(
    codes: NDArray[np.uint8], pairs: NDArray[np.int64], least_bits: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each pair of repeats: the start and end of each, and the length of the target site.

    A row of `pairs` has a base near the start of the first repeat and its partner in the second,
    and then the same near their ends. From these the repeats are aligned outwards, for up to 200
    bases, at 2 bits for a match, -3 for a mismatch and -7 for each base of a gap.

    An end loses what the alignment up to it lacks of the best. Each of the eight letters of the
    two TG..CA earns 1 or -2. Each base of a target site of 4 to 6 earns 2 or -4, and a length
    other than 5 costs 1. The row is zero if no ends reach the pair's `least_bits`.
    """
