"""Conrad's eight boundary features."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from marlow.api import Example, Feature, Label, Learned, Site, Sites, Strand, Values, matrix_scores
from marlow_plugins.features.markov import markov_scores

#: The bases before and after each site that its matrix covers.
WINDOWS = {Site.START: (9, 6), Site.STOP: (3, 6), Site.DONOR: (3, 6), Site.ACCEPTOR: (9, 3)}
#: The label before and after each site; None where it is coding.
SIDES = {
    Site.START: (Label.INTERGENIC, None),
    Site.STOP: (None, Label.INTERGENIC),
    Site.DONOR: (None, Label.INTRON),
    Site.ACCEPTOR: (Label.INTRON, None),
}


class Boundaries(Feature):
    """Weight matrices for starts, stops, and donors and acceptors in each phase, as in Conrad.

    A matrix takes over its bases from the `reference` feature: the value is the matrix's
    log-probability less that which the reference gives the same bases.
    """

    name: ClassVar[str] = "boundaries"

    #: The order of the `reference` feature.
    order: int = Field(3, ge=0, le=8)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        reference = markov_scores(examples, self.order)
        # The last base of each word, or 4 for the unknown word.
        last_base = np.append(np.arange(4 ** (self.order + 1)) % 4, 4)
        learned = {}
        for kind, (before, after) in WINDOWS.items():
            offsets = np.arange(-before, after)
            windows = np.concatenate(
                [e.strand.bases[e.sites[kind].position[:, None] + offsets] for e in examples]
            )
            phases = np.concatenate([e.sites[kind].phases for e in examples])
            matrices = []
            for phase in range(3 if kind in (Site.DONOR, Site.ACCEPTOR) else 1):
                counts = 1 + (windows[phases[:, phase], :, None] == np.arange(4)).sum(axis=0)
                matrix = np.pad(np.log(4 * counts / counts.sum(1, keepdims=True)), [(0, 0), (0, 1)])
                sides = [SIDES[kind][int(offset >= 0)] for offset in offsets]
                labels = [
                    (phase + offset) % 3 if side is None else side
                    for offset, side in zip(offsets, sides, strict=True)
                ]
                matrices.append(matrix[:, last_base] - reference[labels])
            learned[kind.name.lower()] = np.array(matrices, np.float32)
        return learned

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in WINDOWS:
            return {}
        name = sites.kind.name.lower()
        words, first = strand.kmers(self.order + 1), sites.position - WINDOWS[sites.kind][0]
        if len(learned[name]) == 1:
            return {name: matrix_scores(words, first, learned[name][0])}
        values = np.zeros((3, len(sites), 3), np.float32)
        for phase, matrix in enumerate(learned[name]):
            values[phase, :, phase] = matrix_scores(words, first, matrix)
        return {f"{name}{phase}": values[phase] for phase in range(3)}
