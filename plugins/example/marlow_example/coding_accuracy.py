from collections.abc import Iterable, Sequence

import numpy as np

from marlow.api import CODING, Example, Learned, Similarity, Strand, Track


class CodingAccuracy(Similarity):
    """For the mea trainer: right less wrong coding bases, whatever their frame."""

    name = "coding-accuracy"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        return {"coding": np.array([np.isin(each.labels, CODING) for each in examples])}

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        reward = np.where(learned["coding"][int(strand.reverse)], 1.0, -1.0)
        return [Track("bases", label, reward) for label in CODING]
