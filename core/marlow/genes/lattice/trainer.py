"""The trainer plugin kind, and the problem that it is given."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.genes.lattice.feature import Similarity
from marlow.genes.lattice.graph import Lattice
from marlow.genes.lattice.scoring import Fitted, LatticeTerms, Weights
from marlow.genes.lattice.truth import Truth
from marlow.parallel import ordered_map
from marlow.plugin.base import Plugin
from marlow_kernels.genes import paths

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Vector: TypeAlias = NDArray[np.float64]
#: From weights to a value and its gradient.
Objective: TypeAlias = Callable[[Vector], tuple[float, Vector]]
#: How much more a trained model's weights are trusted than the features' initial ones.
TRAINED_FIRMNESS = 10.0


@dataclass(frozen=True)
class _Block:
    """One chunk's lattice, with a row of feature values for each of its parts."""

    lattice: Lattice
    truth: Truth
    values: "csr_array"
    true_sums: Vector

    def marginals(
        self, weights: Vector, bonus: Vector | None = None
    ) -> tuple[float, Vector, Vector]:
        scores = self.values @ weights
        if bonus is not None:
            scores += bonus
        return paths.marginals(self.lattice.first_edge, self.lattice.source, scores)

    def log_likelihood(self, weights: Vector, bonus: Vector | None = None) -> tuple[float, Vector]:
        log_z, marginal, _ = self.marginals(weights, bonus)
        return float(self.true_sums @ weights) - log_z, self.true_sums - marginal @ self.values

    def covariance(self, marginal: Vector, arrival: Vector, direction: Vector) -> Vector:
        """Cov(each feature's sum, the sum of `direction`) over parses."""
        graph = self.lattice.first_edge, self.lattice.source
        change = paths.marginal_derivative(*graph, marginal, arrival, direction)
        return np.asarray(change @ self.values)


class TrainingProblem:
    """The training lattices, as functions of the weights."""

    def __init__(
        self,
        chunks: Sequence[tuple[Sequence[Fitted], Lattice, Truth]],
        threads: int | None = None,
        start: Weights | None = None,
    ) -> None:
        self._threads = threads
        columns = list(ordered_map(lambda chunk: _columns(*chunk[:2]), chunks, threads))
        features = {each.feature.name: each.feature for each in chunks[0][0]}
        owners = {name: name.partition(".") for chunk in columns for name in chunk}
        order = list(features)
        #: The weights' names, in the order of every vector here.
        self.names = sorted(owners, key=lambda name: (order.index(owners[name][0]), name))
        initial = {name: features[own].initial_weight(of) for name, (own, _, of) in owners.items()}
        initial.update(start or {})
        #: Where training starts, and the centre of its prior.
        self.initial: Vector = np.array([initial[name] for name in self.names])
        known = {name.partition(".")[0] for name in start or ()}
        #: Multiplies the prior's precision. Features that the start lacks must be free to move.
        self.firmness = TRAINED_FIRMNESS if known >= {own for own, _, _ in owners.values()} else 1.0

        def block(number: int) -> _Block:
            _, lattice, truth = chunks[number]
            values = _matrix(columns[number], self.names, lattice.parts)
            columns[number].clear()
            on_path = np.flatnonzero(truth.parts(lattice) > 0)
            return _Block(lattice, truth, values, values[on_path].sum(axis=0))

        self._blocks = list(ordered_map(block, range(len(chunks)), threads))

    def pilot(self) -> "TrainingProblem | None":
        """The same on a quarter of the chunks, if they are many."""
        if len(self._blocks) < 8:
            return None
        pilot = copy(self)
        pilot._blocks = self._blocks[: len(self._blocks) // 8 * 2]  # Even, for two threads.
        return pilot

    def log_likelihood(self, weights: Vector) -> tuple[float, Vector]:
        """log P(true parse | genome), and its gradient: true less expected feature sums."""
        return self._total(lambda block: block.log_likelihood(weights), self._blocks)

    def margin_likelihood(self, similarity: Similarity, margin: float) -> Objective:
        """`log_likelihood`, less a constant, if each parse gains `margin` per unit of error."""
        jobs = [(b, -margin * b.truth.scores(similarity, b.lattice)) for b in self._blocks]
        return lambda weights: self._total(lambda job: job[0].log_likelihood(weights, job[1]), jobs)

    def expectation(self, similarity: Similarity) -> Objective:
        """The expected similarity E[S], less a constant, and its gradient Cov(S, F)."""
        per_part = [block.truth.scores(similarity, block.lattice) for block in self._blocks]

        def objective(weights: Vector) -> tuple[float, Vector]:
            def of_block(job: tuple[_Block, Vector]) -> tuple[float, Vector]:
                block, score = job
                _, marginal, arrival = block.marginals(weights)
                return float(marginal @ score), block.covariance(marginal, arrival, score)

            return self._total(of_block, list(zip(self._blocks, per_part, strict=True)))

        return objective

    def covariance(self, weights: Vector, floor: float = 0.0) -> NDArray[np.float64]:
        """The covariance matrix of the feature sums: minus the Hessian of `log_likelihood`.

        It is quicker, and approximate, if edges no likelier than `floor` are left out.
        """

        def of_block(block: _Block) -> NDArray[np.float64]:
            _, marginal, arrival = block.marginals(weights)
            graph, values = (block.lattice.first_edge, block.lattice.source), block.values
            matrix = values.indptr, values.indices, values.data
            rows = paths.deviations(*graph, marginal, arrival, matrix, len(weights), floor)
            return rows.T @ rows

        return np.asarray(sum(ordered_map(of_block, self._blocks, self._threads)))

    def _total(
        self, work: Callable[[Any], tuple[float, Vector]], jobs: Sequence[Any]
    ) -> tuple[float, Vector]:
        values, gradients = zip(*ordered_map(work, jobs, self._threads), strict=True)
        return float(np.sum(values)), np.sum(gradients, axis=0)


def _columns(
    features: Sequence[Fitted], lattice: Lattice
) -> dict[str, tuple[NDArray[np.int32], Vector]]:
    """For each weight, the parts on which it has a value, and those values."""
    terms = LatticeTerms(features, lattice)
    columns = {name: terms.column(name) for name in terms.names}
    lattice.candidates.chunk.forget()
    return columns


def _matrix(
    columns: dict[str, tuple[NDArray[np.int32], Vector]], names: Sequence[str], parts: int
) -> "csr_array":
    from scipy.sparse import csc_array

    empty = np.zeros(0, np.int32), np.zeros(0)
    rows, values = zip(empty, *(columns.get(name, empty) for name in names), strict=True)
    starts = np.cumsum([len(each) for each in rows], dtype=np.int32)
    matrix = csc_array((np.concatenate(values), np.concatenate(rows), starts), (parts, len(names)))
    return matrix.tocsr()


class Trainer(Plugin):
    """Chooses the weights."""

    kind: ClassVar[str] = "trainer"

    def train(self, problem: TrainingProblem) -> Vector:
        """A weight for each of `problem.names`."""
        raise NotImplementedError
