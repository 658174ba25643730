"""Soft-masked sequence."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from marlow.api import CODING, Feature, Label, Learned, Lookup, Strand, Track

#: A shorter masked run is most likely a simple repeat, which real exons often hold.
SHORTEST_TRANSPOSON = 200
#: Weights are in units of this cost per base.
_COST = -0.015


class Repeats(Feature):
    """Lower-case bases, in short and in long runs.

    If training saw no masking, long runs keep their initial weight: a transposon's open reading
    frame then loses to intergenic sequence, and a simple repeat in an exon costs nothing.
    """

    name: ClassVar[str] = "repeats"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        edges = np.flatnonzero(np.diff(strand.masked, prepend=False, append=False))
        if not len(edges):
            yield Track("long", Label.CODON1, 0.0)
            return
        lengths = np.diff(edges, prepend=0, append=len(strand))
        kinds = np.arange(len(lengths)) % 2 * (1 + (lengths >= SHORTEST_TRANSPOSON))
        runs = kinds.astype(np.int32).repeat(lengths)
        for label in CODING:
            yield Track("short", label, Lookup(np.array([0, _COST, 0]), runs))
            yield Track("long", label, Lookup(np.array([0, 0, _COST]), runs))

    def initial_weight(self, name: str) -> float:
        return float(name == "long")
