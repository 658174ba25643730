from pydantic import Field

from marlow.api import Trainer, TrainingProblem, Vector, maximum_likelihood


class Shrunk(Trainer):
    """Goes only part of the way from the initial weights to the likeliest ones."""

    name = "shrunk"
    share: float = Field(0.9, gt=0, le=1)

    def train(self, problem: TrainingProblem) -> Vector:
        likeliest = maximum_likelihood(problem, ridge=1.0)
        return problem.initial + self.share * (likeliest - problem.initial)
