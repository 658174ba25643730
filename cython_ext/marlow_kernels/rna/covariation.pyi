import numpy as np
from numpy.typing import NDArray

def compensatory_counts(
    alignments: NDArray[np.uint8], min_stem: int, min_loop: int
) -> NDArray[np.int64]:
    """For each of a contiguous batch (alignments, rows, columns), its compensating column pairs.

    Such a pair differs at both ends between some two rows, and lies in a run of `min_stem` or more
    stacked pairs that every row can form, each enclosing at least `min_loop` columns.
    """

def window_surprises(
    alignment: NDArray[np.uint8], centres: NDArray[np.int64], flank: int
) -> NDArray[np.float64]:
    """For each column pair in `centres` (n, 2), -log10 P(as many complementary bases by chance).

    The window is the pair and `flank` stacked pairs on each side of it. By chance, the two columns
    of a pair draw their bases independently, each from its own frequencies. Rows without a known
    base in both are left out. The result is at most 300.
    """
