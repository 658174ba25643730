"""What the bases of exons, introns and intergenic sequence look like."""

from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from marlow.api import CODING, Example, Feature, Label, Learned, Lookup, Strand, Track
from marlow_plugins.features.sequence.markov import count_words, interpolate, lengthen, word_scores


class Content(Feature):
    """Interpolated Markov chains for each label, with a weight on what each few orders add."""

    name: ClassVar[str] = "content"
    cross_fit: ClassVar[bool] = True

    orders: tuple[Annotated[int, Field(ge=0, le=8)], ...] = Field((0, 2, 5), min_length=1)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        highest = max(self.orders)
        chains = interpolate(count_words(examples, highest))
        scores = np.array([word_scores(lengthen(chains[k], highest)) for k in self.orders])
        gains = np.diff(scores - scores[:, [Label.INTERGENIC]], axis=0, prepend=np.float32(0))
        return {"gains": gains[:, : Label.INTERGENIC]}

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        words = strand.kmers(max(self.orders) + 1)
        for order, tables in zip(self.orders, learned["gains"], strict=True):
            for label in CODING:
                yield Track(f"coding{order}", label, Lookup(tables[label], words))
            yield Track(f"intron{order}", Label.INTRON, Lookup(tables[Label.INTRON], words))

    def initial_weight(self, name: str) -> float:
        return 0.6
