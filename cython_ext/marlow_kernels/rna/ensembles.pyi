import numpy as np
from numpy.typing import NDArray

#: How many sets of weights are summed at once.
HEADS: int
#: For each role, how far its motif reaches. Weights beyond that are not read.
ROLE_REACH: tuple[int, ...]
#: The parts of a set of weights, in their order.
WEIGHT_SHAPES: dict[str, tuple[int, ...]]

def kernel_weights(weights: NDArray[np.floating]) -> NDArray[np.float32]:
    """A copy of the type, and at a place in memory, that the kernel reads fastest."""

def ensemble_sums(pairs: NDArray[np.uint8], weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """For (pairs, 2, columns) of codes, the summed weight of all rows of one or more hairpins.

    A sum too large for its type is infinite or NaN, and so is the gradient of its set of weights.

    `weights` has a column for each of `HEADS` sets, and so has the result. Its rows are the
    parts of `WEIGHT_SHAPES`, flattened. A kind of column, or a dinucleotide, is 6 times its first
    code plus its second. Columns of two gaps are dropped, so a batch may be padded with them.

    - `pairs`: by the kinds of two paired columns.
    - `stacks`: for each row, by the dinucleotides on the two sides of stacked pairs.
    - `motifs`: by the offset from a column (-8 to 8), the kind there, and the column's role. These
      are left and right of a pair that closes a hairpin, that is in no loop, that closes an
      interior loop, and that such a loop encloses; and unpaired in an interior loop.
    - `hairpins`, `spans`: by j - i, for a pair that closes a hairpin and for one in no loop.
    """

def ensemble_gradient(
    pairs: NDArray[np.uint8], weights: NDArray[np.float32], slopes: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The gradient of the sum of `slopes` times the log of `ensemble_sums`, by log `weights`."""
