"""Shuffled controls, and the seeds that make them repeatable."""

from collections.abc import Callable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError, unknown_name
from marlow.rna.encoding import GAP_CODE, UNKNOWN_CODE, Codes, pair_rows
from marlow_kernels.shuffle import map_alphabets, shuffle_columns, shuffle_pair, shuffle_rows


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


def _column_shuffles(alignment: Codes, seed: int, count: int, first: int) -> Codes:
    """Permute the columns that have the same gaps and, to a tenth, the same identity."""
    counts = np.stack([(alignment == base).sum(axis=0) for base in range(UNKNOWN_CODE)])
    bases = counts.sum(axis=0)
    identity = (counts * (counts - 1)).sum(axis=0) / np.maximum(bases * (bases - 1), 1)
    tenths = np.rint(10 * identity).astype(np.uint8)
    traits = np.vstack([np.packbits(alignment == GAP_CODE, axis=0), tenths]).T.copy()
    _, kinds = np.unique(traits.view(f"V{traits.shape[1]}").ravel(), return_inverse=True)
    # A column with an unknown base is one of a kind, and so stays where it is.
    unknown = np.flatnonzero((alignment == UNKNOWN_CODE).any(axis=0))
    kinds[unknown] = -1 - unknown
    return shuffle_columns(alignment, kinds, seed, first, count)


def _single_shuffles(alignment: Codes, seed: int, count: int, first: int) -> Codes:
    return shuffle_rows(alignment, seed, first, count)


def _alphabet_maps(alignment: Codes, seed: int, count: int, first: int) -> Codes:
    return map_alphabets(alignment, seed, first, count)


def _all_rows(alignment: Codes) -> list[int]:
    return list(range(len(alignment)))


class Method(NamedTuple):
    """A way to make controls. Gaps and unknown bases must stay where they are."""

    #: Takes the alignment, the seed, the number of replicates and the first of them.
    shuffle: Callable[[Codes, int, int, int], Codes]
    #: Chooses the rows to keep, for a method that cannot take them all.
    rows: Callable[[Codes], list[int]] = _all_rows


METHODS = {
    "pair": Method(pair_shuffles, pair_rows),
    "column": Method(_column_shuffles),
    "single": Method(_single_shuffles),
    "alphabet": Method(_alphabet_maps),
}


def shuffle_method(name: str) -> Method:
    if name not in METHODS:
        raise MarlowError(unknown_name("shuffle method", name, METHODS))
    return METHODS[name]


def shuffles(alignment: Codes, method: str, seed: int, count: int, first: int = 0) -> Codes:
    """Controls of shape (count, rows, columns), from replicate `first` on.

    A replicate depends only on the alignment, the method, the seed and its own number.
    """
    shuffle = shuffle_method(method).shuffle
    return shuffle(np.ascontiguousarray(alignment), seed % 2**64, count, first)


def changed_fraction(alignment: Codes, shuffles: Codes) -> NDArray[np.float64]:
    """The fraction of an alignment's bases that each of its shuffles changed."""
    changed: NDArray[np.float64] = (shuffles != alignment).sum(axis=(1, 2), dtype=np.float64)
    return changed / max(int(np.count_nonzero(alignment != GAP_CODE)), 1)
