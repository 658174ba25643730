"""Measures of a parse's accuracy, for trainers. The nucleotide and splice ones are Conrad's."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from marlow.api import (
    SIGNALS,
    Example,
    Label,
    Learned,
    Similarity,
    Site,
    Sites,
    Strand,
    Track,
    Values,
)

_SPLICE_SITES = (Site.DONOR, Site.ACCEPTOR)


class NucleotideAccuracy(Similarity):
    """For the mea trainer: the number of bases that get the right label."""

    name: ClassVar[str] = "nucleotide-accuracy"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        return {"labels": np.array([example.labels for example in examples])}

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        for label in Label:
            yield Track("bases", label, learned["labels"][int(strand.reverse)] == label)


class SiteAccuracy(Similarity):
    """For the margin and mea trainers: right less wrong sites, a splice site counting a half."""

    name: ClassVar[str] = "site-accuracy"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        learned = {kind.name: np.zeros((2, len(examples[0].strand), 3), bool) for kind in SIGNALS}
        for kind in SIGNALS:
            for true, example in zip(learned[kind.name], examples, strict=True):
                true[example.sites[kind].position] = example.sites[kind].phases
        return learned

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        true = learned[sites.kind.name][int(strand.reverse), sites.position]
        return {"sites": np.where(true, *self._right_and_wrong(sites.kind))}

    def _right_and_wrong(self, kind: Site) -> tuple[float, float]:
        return (0.5, -0.5) if kind in _SPLICE_SITES else (1, -1)


class SpliceAccuracy(NucleotideAccuracy, SiteAccuracy):
    """For the mea trainer: bases with the right label, and 200 per right call on a splice."""

    name: ClassVar[str] = "splice-accuracy"

    bonus: float = Field(200, ge=0)
    #: For each false splice site. Without it, spurious short exons and introns are nearly free.
    penalty: float = Field(200, ge=0)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        return {
            **NucleotideAccuracy.fit(self, examples, rng),
            **SiteAccuracy.fit(self, examples, rng),
        }

    def _right_and_wrong(self, kind: Site) -> tuple[float, float]:
        return (self.bonus, -self.penalty) if kind in _SPLICE_SITES else (0, 0)
