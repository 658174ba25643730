import numpy as np
from numpy.typing import NDArray

def shuffle_pair(pair: NDArray[np.uint8], seed: int, first: int, count: int) -> NDArray[np.uint8]:
    """Replicates `first` to `first + count` of a pair, in an array of shape (count, 2, columns).

    `pair` is contiguous, of shape (2, columns): 0 to 3 are bases, 4 is unknown and 5 is a gap.
    A replicate depends only on the pair, the 64-bit `seed` and its own number.
    """

def shuffle_columns(
    alignment: NDArray[np.uint8], kinds: NDArray[np.int64], seed: int, first: int, count: int
) -> NDArray[np.uint8]:
    """Uniform permutations of the columns, each within its kind. The rest is as `shuffle_pair`."""

def shuffle_rows(
    alignment: NDArray[np.uint8], seed: int, first: int, count: int
) -> NDArray[np.uint8]:
    """Altschul-Erickson shuffles of each row: across its gaps, but not across an unknown base."""

def map_alphabets(
    alignment: NDArray[np.uint8], seed: int, first: int, count: int
) -> NDArray[np.uint8]:
    """Copies in which the four bases are renamed at random, afresh in each column."""

def shuffle_multi(
    alignment: NDArray[np.uint8],
    kinds: NDArray[np.int64],
    limits: NDArray[np.int64],
    seed: int,
    first: int,
    count: int,
) -> NDArray[np.uint8]:
    """Swaps of columns of one kind, and renamings of a column's bases.

    Columns of one kind must have their gaps and unknown bases in the same rows. Each row loses at
    most its entry in `limits` of its dinucleotides.
    """
