"""Conrad's five reference features."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from marlow.api import Example, Feature, Label, Learned, Strand, Track
from marlow_plugins.features.markov import markov_scores


class Reference(Feature):
    """Markov models of intergenic bases, introns and the three codon positions, as in Conrad."""

    name: ClassVar[str] = "reference"

    order: int = Field(3, ge=0, le=8)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        return {"scores": markov_scores(examples, self.order)}

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        words = strand.kmers(self.order + 1).astype(np.intp)
        for label in Label:
            yield Track(label.name.lower(), label, learned["scores"][label].take(words))
