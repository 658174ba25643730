"""What a run found. `marlow.run` returns it, and the JSON report holds the same fields."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from marlow.evaluator import Evaluation


@dataclass
class Seconds:
    """How long a step took: on the clock, and summed over threads."""

    wall: float = 0.0
    cpu: float = 0.0


@dataclass(frozen=True)
class Prediction:
    """One model's genes on the run's genome."""

    genes: int
    seconds: Seconds
    #: By evaluator; empty without a reference.
    evaluations: dict[str, Evaluation]


@dataclass(frozen=True)
class ModelResults:
    """One gene model, and how it did."""

    name: str
    config: dict[str, Any]
    genetic_code: int
    weights: dict[str, float]
    #: The counts of genes used and masked in training, by reason.
    training: dict[str, int]
    #: None for a model that was trained before this run.
    training_seconds: Seconds | None
    prediction: Prediction | None


@dataclass(frozen=True)
class RnaResults:
    """One tool's scores on one alignment."""

    alignment: str
    tool: str
    blocks: int
    scored: int
    median: float
    highest: float
    #: A histogram of the scores.
    bin_edges: list[float]
    bin_counts: list[int]
    seconds: Seconds


@dataclass(frozen=True)
class RunResults:
    """A whole run."""

    title: str
    description: str
    version: str
    seed: int
    threads: int
    inputs: list[Path]
    folder: Path
    #: Relative to `folder`.
    outputs: list[Path]
    #: The package and version behind each plugin, by kind and name.
    plugins: dict[str, str]
    models: list[ModelResults]
    rna: list[RnaResults]


def as_json(value: object) -> str:
    """Strict JSON, so NaN becomes null. Evaluators may hand over NumPy's numbers and arrays."""
    encoded = to_json(value, indent=2, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return encoded.decode()
