import numpy as np
from numpy.typing import NDArray

def best_matches(
    words: NDArray[np.int32],
    sites: NDArray[np.intp],
    bins: NDArray[np.int32],
    tables: NDArray[np.float32],
    best_at: NDArray[np.int32] | None = None,
) -> NDArray[np.float32]:
    """Shape (sites, bins * 32): each filter's best match in each bin, or 0 if that is greater.

    `words` are `Strand.kmers(4)`. A row of `sites` is a position and the two ends of its piece,
    and `bins` are the edges of the bins, as offsets from it. `tables` has the shape (2, 257, 32).
    `best_at`, if given, is filled with where each best match is centred.
    """

def table_gradient(
    words: NDArray[np.int32], best_at: NDArray[np.int32], best_gradient: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The gradient by `tables`, from the gradient by the best matches."""
