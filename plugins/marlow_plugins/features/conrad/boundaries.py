"""Conrad's eight boundary features."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from marlow.api import (
    SIGNALS,
    Example,
    Feature,
    Learned,
    Site,
    Sites,
    Strand,
    Values,
    matrix_scores,
)
from marlow_plugins.features.sequence.markov import word_scores

Reach = Annotated[int, Field(ge=0, le=32)]


class Windowed(Feature):
    """Has options for the bases, before and after each kind of site, that belong to the site."""

    start: tuple[Reach, Reach] = (9, 6)
    stop: tuple[Reach, Reach] = (3, 3)
    donor: tuple[Reach, Reach] = (3, 6)
    acceptor: tuple[Reach, Reach] = (24, 3)

    def window(self, kind: Site) -> tuple[int, int]:
        before, after = getattr(self, kind.name.lower())
        return before, after


class Boundaries(Windowed):
    """Weight matrices for starts, stops, and donors and acceptors in each phase, as in Conrad."""

    name: ClassVar[str] = "boundaries"
    # Matrices flatter the sites that they were fitted on, which would set the floors too high.
    cross_fit: ClassVar[bool] = True

    #: How many earlier bases each column depends on. Conrad's matrices have 0.
    order: int = Field(1, ge=0, le=2)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        learned = {}
        for kind in SIGNALS:
            before, after = self.window(kind)
            offsets = np.arange(-before, after)
            words = np.concatenate(
                [
                    e.strand.kmers(self.order + 1)[e.sites[kind].position[:, None] + offsets]
                    for e in examples
                ]
            )
            phases = np.concatenate([e.sites[kind].phases for e in examples])
            matrices = []
            for phase in range(3 if kind in (Site.DONOR, Site.ACCEPTOR) else 1):
                seen = words[phases[:, phase], :, None] == np.arange(4 ** (self.order + 1))
                counts = 1 + seen.sum(axis=0).reshape(len(offsets), 4**self.order, 4)
                matrices.append(word_scores(counts / counts.sum(axis=2, keepdims=True)))
            learned[kind.name.lower()] = np.array(matrices)
        return learned

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        name = sites.kind.name.lower()
        words, first = strand.kmers(self.order + 1), sites.position - self.window(sites.kind)[0]
        if len(learned[name]) == 1:
            return {name: matrix_scores(words, first, learned[name][0])}
        values = np.zeros((3, len(sites), 3), np.float32)
        for phase, matrix in enumerate(learned[name]):
            values[phase, :, phase] = matrix_scores(words, first, matrix)
        return {f"{name}{phase}": values[phase] for phase in range(3)}
