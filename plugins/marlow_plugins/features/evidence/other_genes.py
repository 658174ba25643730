"""Other tools' annotations, for the default model."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np

from marlow.api import (
    CODING,
    GENE_EXONS,
    GENE_INTRONS,
    GENE_SCOPE,
    GENE_STARTS,
    GENE_STOPS,
    SIGNALS,
    Feature,
    Kind,
    Learned,
    Site,
    Sites,
    Strand,
    Track,
    Values,
)
from marlow_plugins.features.evidence.support import depth, own, summed_at

#: Weights of tracks are per this many bases.
_BASES = 100

TYPICAL_WEIGHTS = {"site": 1.0, "other_site": -0.5, "frame": 0.5, "other_frame": -0.5}


class OtherGenes(Feature):
    """The share of other tools' votes for each site and reading frame, and against it."""

    name: ClassVar[str] = "other-genes"
    needs: ClassVar[Kind] = "genes"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        exons, voters = own(strand, GENE_EXONS), depth(strand, GENE_SCOPE).clip(0, 1)
        frames = (exons.start - exons.phase) % 3
        by_frame = [exons[frames == frame].depth(len(strand)) for frame in range(3)]
        for label in CODING:
            votes = np.empty(len(strand), np.float32)
            for frame, each in enumerate(by_frame):
                votes[(frame + label) % 3 :: 3] = each[(frame + label) % 3 :: 3]
            votes = np.minimum(votes, voters)
            yield Track("frame", label, votes / _BASES)
            yield Track("other_frame", label, (voters - votes) / _BASES)

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        channel = {Site.START: GENE_STARTS, Site.STOP: GENE_STOPS}.get(sites.kind, GENE_INTRONS)
        marks = own(strand, channel)
        ends = marks.start if sites.kind in (Site.START, Site.DONOR) else marks.end
        inside = sites.position - (not sites.kind.opens_exon)
        voters = depth(strand, GENE_SCOPE)[inside].clip(0, 1)
        votes = np.minimum(summed_at(ends, marks.value, sites.position), voters)
        return {"site": votes, "other_site": voters - votes}

    def initial_weight(self, name: str) -> float:
        return TYPICAL_WEIGHTS[name]

    def untrained_weights(self) -> Mapping[str, float]:
        return TYPICAL_WEIGHTS
