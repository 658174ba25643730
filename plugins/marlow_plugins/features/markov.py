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
