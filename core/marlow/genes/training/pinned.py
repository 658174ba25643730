"""The trainer of self-training, which keeps the weights that it is given."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from marlow.genes.lattice.optimisation import maximise
from marlow.genes.lattice.scoring import Fitted
from marlow.genes.lattice.sieve import Sieve
from marlow.genes.lattice.trainer import Trainer, TrainingProblem, Vector


class Pinned(Trainer):
    """Conditional maximum likelihood for the features that have no weight among those given."""

    name: ClassVar[str] = "pinned"

    weights: dict[str, float]
    #: It serves wherever the weights do. One trained on predictions would bar every correction.
    sieve: Sieve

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
