"""The weights of self-training: given ones that are kept, and a bonus for introns."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

import numpy as np

from marlow.genes.lattice.feature import Feature, Values
from marlow.genes.lattice.optimisation import maximise
from marlow.genes.lattice.scoring import Fitted
from marlow.genes.lattice.states import Site, Sites
from marlow.genes.lattice.strand import Strand
from marlow.genes.lattice.trainer import Trainer, TrainingProblem, Vector
from marlow.genes.model.trained import Model
from marlow.plugin.base import Learned


class Pinned(Trainer):
    """Conditional maximum likelihood for the features that have no weight among those given."""

    name: ClassVar[str] = "pinned"

    weights: dict[str, float]

    def knows(self, features: Iterable[Fitted]) -> bool:
        """Whether there is nothing to train."""
        return all(each.feature.name in self._features for each in features)

    def train(self, problem: TrainingProblem) -> Vector:
        free = np.array([name.partition(".")[0] not in self._features for name in problem.names])
        given = np.array([self.weights.get(name, 0.0) for name in problem.names])
        problem.initial = np.where(free, problem.initial, given)
        return maximise(problem.log_likelihood, problem, problem.initial, ridge=3, free=free)

    @property
    def _features(self) -> set[str]:
        return {name.partition(".")[0] for name in self.weights}


class _IntronBonus(Feature):
    name: ClassVar[str] = "bonus"

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        # A gene's first intron is paid for, or any two motifs would make a gene.
        return {"intron": {Site.DONOR: 1.0, Site.START: -1.0}.get(sites.kind, 0.0)}


def favouring_introns(model: Model, amount: float) -> Model:
    bonus = {"bonus.intron": amount}
    config = model.config.model_copy(update={"features": (*model.config.features, _IntronBonus())})
    sieve = model.sieve.with_weights(bonus) if model.sieve else None
    return replace(model, config=config, weights=model.weights | bonus, sieve=sieve)
