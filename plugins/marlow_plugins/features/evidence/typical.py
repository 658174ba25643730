"""Weights for a model that was not trained with its evidence. See fit_evidence_weights.py."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from marlow.api import Chain, Feature, Learned, Offer, Strand, WholeGene

#: Lower log-odds change nothing.
_SLIGHT = -2


@cache
def typical(group: str) -> Mapping[str, float]:
    """Those of a feature, or of the open frames that it offers."""
    every = json.loads((files(__package__) / "typical.json").read_bytes())
    prefix = f"{group}."
    return {name.removeprefix(prefix): w for name, w in every.items() if name.startswith(prefix)}


class SplicedAlignments(Feature):
    """A feature that has typical weights, and offers the open frames of whole alignments."""

    def frames(self, strand: Strand) -> Iterable[Chain]:
        raise NotImplementedError

    def offers(self, strand: Strand, learned: Learned) -> Iterable[Offer]:
        """A frame's traits give the odds of its gene that come on top of those of its parts."""
        weights = typical(f"{self.needs}-frames")
        for frame in self.frames(strand):
            log_odds = sum(weight * frame.traits[name] for name, weight in weights.items())
            if log_odds > _SLIGHT:
                yield WholeGene(frame.exons, float(np.logaddexp(0, log_odds)))

    def initial_weight(self, name: str) -> float:
        return typical(str(self.needs)).get(name, 0.0)

    def untrained_weights(self) -> Mapping[str, float]:
        return {**typical(str(self.needs)), "offers": 1}
