"""Maximising an objective of the weights."""

import numpy as np
from numpy.typing import NDArray

from marlow.genes.lattice.trainer import Objective, TrainingProblem, Vector

#: Log-likelihoods closer than this are as good as each other.
TOLERANCE = 0.05


def maximise(
    objective: Objective,
    problem: TrainingProblem,
    start: Vector,
    *,
    ridge: float,
    rounds: int = 20,
    steps: int = 6,
    free: NDArray[np.bool_] | None = None,
    centre: Vector | None = None,
) -> Vector:
    """Maximise `objective(w) - ridge / 2 * |w - centre|^2` by L-BFGS.

    Feature sums differ in scale by a factor of thousands and are strongly correlated, so each
    round works in coordinates in which their covariance is the identity.
    `ridge` is multiplied by `problem.firmness`. Given `free`, only those weights move.
    `centre` is by default `problem.initial`.
    """
    from scipy.optimize import minimize

    weights, ridge = start, ridge * problem.firmness
    prior = problem.initial if centre is None else centre
    moving = np.eye(len(start))[:, slice(None) if free is None else free]
    for _ in range(rounds if moving.size else 0):
        covariance = moving.T @ problem.covariance(weights, floor=1e-4) @ moving
        variances, axes = np.linalg.eigh(covariance)
        basis = moving @ axes / np.sqrt(np.maximum(variances, 0) + max(ridge, 0.1))

        def loss(
            step: Vector, origin: Vector = weights, basis: Vector = basis
        ) -> tuple[float, Vector]:
            moved = origin + basis @ step
            value, gradient = objective(moved)
            drift = moved - prior
            return ridge / 2 * float(drift @ drift) - value, (ridge * drift - gradient) @ basis

        options = {"maxiter": steps, "maxfun": 3 * steps, "gtol": TOLERANCE, "ftol": 1e-9}
        result = minimize(loss, 0 * variances, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
        weights = weights + basis @ result.x
        if result.status == 0:
            break
    return weights


def maximum_likelihood(problem: TrainingProblem, ridge: float) -> Vector:
    """The weights of conditional maximum likelihood."""
    start = problem.initial
    if pilot := problem.pilot():  # There is one maximum, and the first steps to it need few genes.
        start = maximise(pilot.log_likelihood, pilot, start, ridge=ridge, rounds=2)
    return maximise(problem.log_likelihood, problem, start, ridge=ridge)
