"""The built-in trainers."""

from typing import Annotated, ClassVar

from pydantic import Field, field_validator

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


class ExpectedAccuracy(ConditionalLikelihood):
    """Maximum expected accuracy: from the CML weights, raises the mean similarity to the truth."""

    name: ClassVar[str] = "mea"

    similarity: Annotated[Feature, choose(Feature)] = Field(
        "splice-accuracy", validate_default=True
    )
    #: The similarity that is worth one unit of the prior.
    scale: float = Field(2000, gt=0)
    steps: int = Field(30, ge=1)

    @field_validator("similarity")
    @classmethod
    def _measures_accuracy(cls, feature: Feature) -> Feature:
        if not isinstance(feature, Similarity):
            raise ValueError(f"the feature '{feature.name}' is not a similarity")
        return feature

    def train(self, problem: TrainingProblem) -> Vector:
        assert isinstance(self.similarity, Similarity)
        expectation = problem.expectation(self.similarity)

        def objective(weights: Vector) -> tuple[float, Vector]:
            value, gradient = expectation(weights)
            return value / self.scale, gradient / self.scale

        start = super().train(problem)
        return maximise(objective, problem, start, ridge=self.ridge, rounds=1, steps=self.steps)


@hookimpl
def marlow_trainers() -> list[type[Trainer]]:
    return [Fixed, ConditionalLikelihood, ExpectedAccuracy]
