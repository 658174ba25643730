"""Markov chains of the bases under each label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.api import Example, Label


def count_words(examples: Sequence[Example], order: int) -> NDArray[np.float64]:
    """Shape (labels, contexts, 4): how often each base with each label follows each context."""
    words = 4 ** (order + 1) + 1
    counts = np.zeros((len(Label) + 1) * words)
    for example in examples:
        keys = example.labels.astype(np.intp) * words + example.strand.kmers(order + 1)
        counts += np.bincount(keys, minlength=len(counts))
    return counts.reshape(-1, words)[: len(Label), :-1].reshape(len(Label), -1, 4)


def word_scores(probabilities: NDArray[np.float64]) -> NDArray[np.float32]:
    """log(4 P(base | context)) by label and `Strand.kmers` index, and 0 for unknown words.

    Every parse emits every base once, so the factor of 4 changes no probability.
    """
    scores = np.log(4 * probabilities).reshape(len(probabilities), 4 * probabilities.shape[1])
    return np.pad(scores, [(0, 0), (0, 1)]).astype(np.float32)


def interpolate(counts: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """From counts of shape (chains, contexts, 4), P(base | context) for each order from 0 up.

    Each order is shrunk towards the one below, by the amount that best predicts every count from
    the others. So the order in effect grows with the data.
    """
    by_order = [counts]
    while by_order[0].shape[1] > 1:
        by_order.insert(0, by_order[0].reshape(len(counts), 4, -1, 4).sum(axis=1))
    strengths = 2.0 ** np.arange(0, 14)
    orders, lower = [], np.full((len(counts), 1, 4), 0.25)
    for seen in by_order:
        lower = np.tile(lower, (1, seen.shape[1] // lower.shape[1], 1))
        total = seen.sum(axis=2, keepdims=True)
        others, other_total = np.maximum(seen - 1, 0), np.maximum(total - 1, 0)
        fits = [
            (seen * np.log((others + strength * lower) / (other_total + strength))).sum(axis=(1, 2))
            for strength in strengths
        ]
        best = strengths[np.argmax(fits, axis=0), None, None]
        orders.append(lower := (seen + best * lower) / (total + best))
    return orders


def lengthen(probabilities: NDArray[np.float64], order: int) -> NDArray[np.float64]:
    """The same chains, indexed by the longer contexts of `order`."""
    return np.tile(probabilities, (1, 4**order // probabilities.shape[1], 1))
