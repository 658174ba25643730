"""What the `learned` tool measures in batches of shape (pairs, 2, columns)."""

import numpy as np
from numpy.typing import NDArray

from marlow.api import GAP_CODE, UNKNOWN_CODE, Codes, consensus_energies, fold_energies
from marlow_kernels.rna.tallies import tallies

Floats = NDArray[np.float64]

#: A pair's measures are so many `energies`, the log odds of its shape, and each specialist's.
ENERGIES = 2
#: Shuffles that hardly vary would give any difference a huge z-score.
_MIN_SPREAD = 0.5


def stabilities(rows: Codes) -> Floats:
    """The minimum free energy of each of (rows, columns) in kcal/mol, with the sign reversed."""
    return fold_energies(_packed(rows, rows != GAP_CODE)) / -100


def energies(pairs: Codes) -> Floats:
    """The rows' mean stability, and that of their consensus structure."""
    # Between close relatives, many pairs have the same row twice.
    differ = (pairs[:, 0] != pairs[:, 1]).any(axis=1)
    found = stabilities(np.concatenate([pairs[:, 0], pairs[differ, 1]]))
    apart, second = np.split(found, [len(pairs)])
    apart[differ] = (apart[differ] + second) / 2
    shared = _packed(pairs, (pairs != GAP_CODE).all(axis=1, keepdims=True))
    return np.column_stack([apart, consensus_energies(shared) / -100])


def composition(pairs: Codes) -> Floats:
    """The length, conservation, bases and repetitiveness of each pair."""
    found = tallies(np.ascontiguousarray(pairs))
    columns, shared, same, words, repeated = found[:, 16:].T
    columns, counts = np.maximum(columns, 1), found[:, :16].reshape(-1, 4, 4) + 0.1
    shares = counts / counts.sum(axis=(1, 2), keepdims=True)
    a, c, g, u = shares.sum(axis=2).T
    entropy = -(shares * np.log2(shares)).sum(axis=(1, 2))
    # The chance that two dinucleotides could stack: it sets how well shuffles fold.
    stacking = shares * shares[:, ::-1, ::-1].transpose(0, 2, 1)
    strong = stacking[:, 1:3, 1:3].sum(axis=(1, 2))
    # Training has hardly a pair below a half in either, so the networks know nothing of those.
    conservation = np.maximum([same / np.maximum(shared, 1), shared / columns], 0.5)
    bases = g + c, g - c, u - a, entropy, np.sqrt(stacking.sum(axis=(1, 2))), np.sqrt(strong)
    return np.stack(
        [np.log(columns), *conservation, *bases, repeated / np.maximum(words, 1)], axis=1
    )


def against(measures: Floats, compositions: Floats, shuffled: Floats) -> Floats:
    """The descriptors for a score, from the measures of pairs and of (pairs, shuffles)."""
    stable, shaped = np.hsplit(measures, [ENERGIES])
    stabler, shapelier = np.hsplit(measures - shuffled.mean(axis=1), [ENERGIES])
    z_scores = stabler / np.maximum(shuffled[..., :ENERGIES].std(axis=1, ddof=1), _MIN_SPREAD)
    # A few shuffles give a noisy spread; the root of the length is a steady stand-in for it.
    steady = stabler / np.exp(compositions[:, :1] / 2)
    conserved = stable[:, 1] / np.maximum(stable[:, 0], 1)
    return np.column_stack([shaped, shapelier, z_scores, steady, conserved, compositions])


def unshuffled(shaped: Floats, pairs: Codes) -> Floats:
    """The descriptors for a class, from the log odds of the pairs' shapes. They need no folding."""
    return np.hstack([shaped, composition(pairs)])


def _packed(pairs: Codes, kept: NDArray[np.bool_]) -> Codes:
    """The kept letters first, then N. Without gaps, any pairs share the folding kernel's lanes."""
    order = np.argsort(~kept, axis=-1, kind="stable")
    return np.take_along_axis(np.where(kept, pairs, np.uint8(UNKNOWN_CODE)), order, axis=-1)
