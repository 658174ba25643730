"""The built-in trainers."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field

from marlow.api import (
    Feature,
    Similarity,
    Trainer,
    TrainingProblem,
    Vector,
    choose,
    hookimpl,
    maximise,
    maximum_likelihood,
)


class Fixed(Trainer):
    """Keeps the initial weights: a generalised hidden Markov model, if all are 1."""

    name: ClassVar[str] = "fixed"

    def train(self, problem: TrainingProblem) -> Vector:
        return problem.initial


class ConditionalLikelihood(Trainer):
    """Conditional maximum likelihood: makes the true parse as probable as it can."""

    name: ClassVar[str] = "cml"

    #: The precision of a Gaussian prior around the initial weights.
    ridge: float = Field(1.0, gt=0)

    def train(self, problem: TrainingProblem) -> Vector:
        return maximum_likelihood(problem, self.ridge)


def _calibrated(problem: TrainingProblem, weights: Vector) -> Vector:
    """Scaled to the greatest likelihood: the same best parse, but probabilities that hold."""
    from scipy.optimize import minimize_scalar

    best = minimize_scalar(
        lambda scale: -problem.log_likelihood(scale * weights)[0],
        bounds=(0.05, 1),
        options={"xatol": 0.005},
    )
    return float(best.x) * weights


def _measures_accuracy(feature: Feature) -> Feature:
    if not isinstance(feature, Similarity):
        raise ValueError(f"the feature '{feature.name}' is not a similarity")
    return feature


SimilarityOption = Annotated[
    Similarity, choose(Feature), AfterValidator(_measures_accuracy), Field(validate_default=True)
]


class ExpectedAccuracy(ConditionalLikelihood):
    """Maximum expected accuracy: from the CML weights, raises the mean similarity to the truth."""

    name: ClassVar[str] = "mea"

    similarity: SimilarityOption = Field(default="splice-accuracy")  # type: ignore[assignment]
    #: The similarity that is worth one unit of the prior.
    scale: float = Field(2000, gt=0)
    steps: int = Field(30, ge=1)

    def train(self, problem: TrainingProblem) -> Vector:
        expectation = problem.expectation(self.similarity)

        def objective(weights: Vector) -> tuple[float, Vector]:
            value, gradient = expectation(weights)
            return value / self.scale, gradient / self.scale

        start = super().train(problem)
        # A prior around the initial weights would undo what the likelihood has learned wherever
        # the similarity is nearly flat.
        weights = maximise(
            objective, problem, start, ridge=self.ridge, rounds=1, steps=self.steps, centre=start
        )
        return _calibrated(problem, weights)


class SoftmaxMargin(ConditionalLikelihood):
    """Makes the true parse beat each other one by a margin that grows with its errors."""

    name: ClassVar[str] = "margin"

    similarity: SimilarityOption = Field(default="site-accuracy")  # type: ignore[assignment]
    margin: float = Field(1.5, ge=0)

    def train(self, problem: TrainingProblem) -> Vector:
        objective = problem.margin_likelihood(self.similarity, self.margin)
        weights = maximise(objective, problem, super().train(problem), ridge=self.ridge, rounds=5)
        return _calibrated(problem, weights)


@hookimpl
def marlow_trainers() -> list[type[Trainer]]:
    return [Fixed, ConditionalLikelihood, ExpectedAccuracy, SoftmaxMargin]
