"""Conrad's two measures of accuracy, for MEA training."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from marlow.api import Example, Label, Learned, Similarity, Site, Sites, Strand, Track, Values

_SPLICE_SITES = (Site.DONOR, Site.ACCEPTOR)


class NucleotideAccuracy(Similarity):
    """For the mea trainer: the number of bases that get the right label."""

    name: ClassVar[str] = "nucleotide-accuracy"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        return {"labels": np.array([example.labels for example in examples])}

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        for label in Label:
            yield Track("bases", label, learned["labels"][int(strand.reverse)] == label)


class SpliceAccuracy(NucleotideAccuracy):
    """For the mea trainer: bases with the right label, and 200 per right call on a splice."""

    name: ClassVar[str] = "splice-accuracy"

    bonus: float = Field(200, ge=0)
    #: For each false splice site. Without it, spurious short exons and introns are nearly free.
    penalty: float = Field(200, ge=0)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        learned = dict(super().fit(examples, rng))
        for kind in _SPLICE_SITES:
            true = learned[kind.name] = np.zeros((2, len(examples[0].strand), 3), bool)
            for on_strand, example in zip(true, examples, strict=True):
                on_strand[example.sites[kind].position] = example.sites[kind].phases
        return learned

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in _SPLICE_SITES:
            return {}
        true = learned[sites.kind.name][int(strand.reverse), sites.position]
        return {"splices": np.where(true, self.bonus, -self.penalty)}
