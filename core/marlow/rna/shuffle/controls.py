"""Shuffled controls, and the seeds that make them repeatable."""

from collections.abc import Callable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError, unknown_name
from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE, Codes, pair_rows
from marlow_kernels.rna.shuffle import (
    map_alphabets,
    shuffle_columns,
    shuffle_multi,
    shuffle_pair,
    shuffle_rows,
)

#: The most that `dinucleotide_drift` can be in any row of a `multi` shuffle.
DRIFT_LIMIT = 0.1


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


def _multi_shuffles(alignment: Codes, seed: int, count: int, first: int) -> Codes:
    """Each column keeps its gaps and which of its rows agree; each row, most dinucleotides."""
    # A base stands for the first row that has it. Unknown bases and gaps stand for themselves.
    leaders = np.full((GAP_CODE + 1, alignment.shape[1]), -1)
    leaders[:UNKNOWN_CODE] = [(alignment == base).argmax(axis=0) for base in range(UNKNOWN_CODE)]
    leaders[GAP_CODE] = -2
    kinds = _kinds(np.take_along_axis(leaders, alignment, axis=0))
    totals = dinucleotide_counts(alignment[None])[0].sum(axis=1)
    limits = (DRIFT_LIMIT * totals).astype(np.int64)
    return shuffle_multi(alignment, kinds, limits, seed, first, count)


def automatic_method(rows: int) -> str:
    """The method that `auto` stands for. Only up to two rows can keep dinucleotides exactly."""
    return "pair" if rows <= 2 else "multi"


def _auto_shuffles(alignment: Codes, seed: int, count: int, first: int) -> Codes:
    return shuffles(alignment, automatic_method(len(alignment)), seed, count, first)


def _kinds(traits: NDArray[np.integer]) -> NDArray[np.int64]:
    """A number for each column, shared by those that are equal."""
    columns = traits.T.copy()
    whole = columns.view(f"V{len(traits) * traits.itemsize}").ravel()
    return np.unique(whole, return_inverse=True)[1].astype(np.int64)


def _column_shuffles(alignment: Codes, seed: int, count: int, first: int) -> Codes:
    """Permute the columns that have the same gaps and, to a tenth, the same identity."""
    counts = np.stack([(alignment == base).sum(axis=0) for base in range(UNKNOWN_CODE)])
    bases = counts.sum(axis=0)
    identity = (counts * (counts - 1)).sum(axis=0) / np.maximum(bases * (bases - 1), 1)
    tenths = np.rint(10 * identity).astype(np.uint8)
    kinds = _kinds(np.vstack([np.packbits(alignment == GAP_CODE, axis=0), tenths]))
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
    "auto": Method(_auto_shuffles),
    "pair": Method(pair_shuffles, pair_rows),
    "multi": Method(_multi_shuffles),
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
    if alignment.max(initial=0) > GAP_CODE:
        raise ValueError("expected letter codes, which index RNA_ALPHABET")
    return shuffle(np.ascontiguousarray(alignment), seed % 2**64, count, first)


def changed_fraction(alignment: Codes, shuffles: Codes) -> NDArray[np.float64]:
    """The fraction of an alignment's bases that each of its shuffles changed."""
    changed: NDArray[np.float64] = (shuffles != alignment).sum(axis=(1, 2), dtype=np.float64)
    return changed / max(int(np.count_nonzero(alignment != GAP_CODE)), 1)


def dinucleotide_counts(batch: Codes) -> NDArray[np.int64]:
    """Counts of AA, AC, AG and so on, of shape (alignments, rows, 16). Gaps must be shared."""
    size, rows = batch.shape[:2]
    counts = np.empty((size, rows, 16), np.int64)
    for row in range(rows):
        bases = batch[:, row].compress(batch[0, row] != GAP_CODE, axis=1)
        words = 5 * bases[:, :-1] + bases[:, 1:] + 25 * np.arange(size)[:, None]
        seen = np.bincount(words.ravel(), minlength=25 * size).reshape(size, 5, 5)
        counts[:, row] = seen[:, :4, :4].reshape(size, 16)
    return counts


def dinucleotide_drift(alignment: Codes, shuffles: Codes) -> NDArray[np.float64]:
    """For each shuffle, the largest fraction of its dinucleotides that any row has lost."""
    counts = dinucleotide_counts(np.concatenate([[alignment], shuffles]))
    lost = np.maximum(counts[0] - counts[1:], 0).sum(axis=2)
    return np.asarray((lost / np.maximum(counts[0].sum(axis=1), 1)).max(axis=1))
