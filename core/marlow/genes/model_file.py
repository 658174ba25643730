"""Model files: which features a model has, and how their weights are trained."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from marlow.errors import MarlowError, unknown_name
from marlow.formats.files import FilePath
from marlow.formats.yaml_file import load_yaml
from marlow.genes.feature import Feature, Similarity
from marlow.genes.grammar import Grammar
from marlow.genes.sieve import Pruning
from marlow.genes.trainer import Trainer
from marlow.plugin.base import Settings
from marlow.plugin.registry import choose

DEFAULT_CONFIG = "default"


class ModelFile(Settings):
    """The checked contents of a model file."""

    description: str = ""
    features: tuple[Annotated[Feature, choose(Feature)], ...] = Field(min_length=1)
    trainer: Annotated[Trainer, choose(Trainer)]
    grammar: Grammar = Grammar()
    #: `null` keeps every site, which is exact but some fifty times as slow.
    pruning: Pruning | None = Pruning()
    #: Into how many parts the training data is split for features that are cross-fitted.
    folds: int = Field(4, ge=2, le=20)
    #: Whether features are left out when their evidence is not given, or that is an error.
    optional_evidence: bool = False
    #: The share of the training sequence from which each kind of evidence is withheld.
    withheld: float = Field(0.2, ge=0, lt=1)

    @field_validator("features")
    @classmethod
    def _distinct(cls, features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        names = [feature.name for feature in features]
        for feature in features:
            if names.count(feature.name) > 1:
                raise ValueError(f"the feature '{feature.name}' is listed twice")
            if isinstance(feature, Similarity):
                raise ValueError(f"'{feature.name}' is a similarity: give it to a trainer")
        return features


def shipped_model_files() -> dict[str, Path]:
    """The model files that come with Marlow, by name."""
    return {path.stem: path for path in Path(str(files("marlow") / "configs")).glob("*.yaml")}


def load_model_file(name_or_path: FilePath) -> ModelFile:
    """Read a shipped model file by its name, or any other by its path."""
    shipped, path = shipped_model_files(), Path(name_or_path)
    if str(name_or_path) in shipped:
        path = shipped[str(name_or_path)]
    elif path.name == path.stem == str(name_or_path) and not path.exists():
        raise MarlowError(unknown_name("model file", path.name, shipped))
    return load_yaml(path, ModelFile)
