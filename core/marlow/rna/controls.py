"""Shuffled controls, and the seeds that make them repeatable."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from marlow.rna.encoding import GAP_CODE, Codes
from marlow_kernels.shuffle import shuffle_pair


def derive_seed(seed: int, purpose: str, *indices: int) -> int:
    """A 64-bit seed for one use on one item, unrelated to that of any other."""
    path = " ".join(map(str, (seed, purpose, *indices)))
    return int.from_bytes(blake2b(path.encode(), digest_size=8).digest(), "little")


def pair_shuffles(alignment: Codes, seed: int, count: int, first: int = 0) -> Codes:
    """Shuffles of one or two rows, of shape (count, rows, columns), from replicate `first` on.

    Each row keeps its dinucleotides, and each column its gaps and its match or mismatch.
    """
    rows, columns = alignment.shape
    if rows > 2:
        raise ValueError("the pair shuffle takes at most two rows; choose them with pair_rows")
    pair = np.full((2, columns), GAP_CODE, np.uint8)
    pair[:rows] = alignment
    return shuffle_pair(pair, seed % 2**64, first, count)[:, :rows]


def changed_fraction(alignment: Codes, shuffles: Codes) -> NDArray[np.float64]:
    """The fraction of an alignment's bases that each of its shuffles changed."""
    changed: NDArray[np.float64] = (shuffles != alignment).sum(axis=(1, 2), dtype=np.float64)
    return changed / max(int(np.count_nonzero(alignment != GAP_CODE)), 1)
