"""Conrad's transition feature."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from marlow.api import Example, Feature, Learned, Site, Sites, Strand, Values


class Transitions(Feature):
    """The log-probability of each change of state, from the mean number of exons per gene."""

    name: ClassVar[str] = "transitions"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        donors, stops = (
            1 + sum(len(example.sites[kind]) for example in examples)
            for kind in (Site.DONOR, Site.STOP)
        )
        return {"exons_per_gene": np.array((donors + stops) / stops)}

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        ends_gene = 1 / float(learned["exons_per_gene"])
        # Either strand is as likely. The 13 states are equally likely where a sequence begins.
        chance = {Site.START: 0.5, Site.DONOR: 1 - ends_gene, Site.STOP: ends_gene}
        return {"all": float(np.log(chance.get(sites.kind, 1.0)))}
