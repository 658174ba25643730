import numpy as np
from numpy.typing import NDArray

def aligned(
    query: NDArray[np.uint8],
    target: NDArray[np.uint8],
    low: NDArray[np.int64],
    high: NDArray[np.int64],
    scores: NDArray[np.int8],
) -> tuple[int, NDArray[np.int64]]:
    """The best series of local alignments: its score, and each query letter's place, or -1.

    Letter i may lie from `low[i]` to before `high[i]`, and neither may fall. A gap of n letters
    costs 6 + 2n, and each of the local alignments 40. Time and memory follow the band's area.
    """
