"""Model files: which features a model has, and how their weights are trained."""

import zipfile
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from marlow.data.genetic_code import genetic_code
from marlow.errors import MarlowError, file_error, unknown_name
from marlow.evidence.kinds import KINDS, Kind
from marlow.formats.files import FilePath
from marlow.formats.yaml_file import load_yaml
from marlow.genes.lattice.feature import Feature, Similarity
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.sieve import Pruning
from marlow.genes.lattice.trainer import Trainer
from marlow.plugin.base import Settings
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import choose, find_plugin, offered_model_file
from marlow.plugin.validation import first_problem, located_under

DEFAULT_CONFIG = "default"
_MOST_EXTENSIONS = 10


class Extension(Settings):
    """The keys by which a model file changes another. Its other keys replace the other's."""

    #: A model file's name, or its path from this one.
    extends: str = ""
    #: The names of features to leave out.
    remove: tuple[str, ...] | str = ()
    #: Each is added, or takes the place of the feature of its name.
    features: tuple[Annotated[Feature, choose(Feature)], ...] = ()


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
    withheld: dict[Kind, Annotated[float, Field(ge=0, lt=1)]] = Field(
        default=dict.fromkeys(KINDS, 0.1)
    )

    @model_validator(mode="before")
    @classmethod
    def _extended(cls, keys: Any, info: ValidationInfo) -> Any:
        # A trained model's file is read without a context, and must be whole.
        if not (isinstance(keys, dict) and "extends" in keys and info.context):
            return keys
        own = Extension.model_validate({k: keys[k] for k in Extension.model_fields if k in keys})
        name, depth = own.extends, info.context.get("depth", 0) + 1
        try:
            if depth > _MOST_EXTENSIONS:
                raise MarlowError("these files extend each other")
            beside = info.context["folder"] / name
            is_name = is_model_name(name) or (Path(name).stem == name and not beside.exists())
            base = load_model_file(name if is_name else beside, depth)
        except MarlowError as error:
            raise located_under(("extends",), str(error)) from error
        features = {each.name: each for each in base.features}
        for each in [own.remove] if isinstance(own.remove, str) else own.remove:
            if not features.pop(each, None):
                raise located_under(("remove",), unknown_name("feature", each, features))
        features |= {each.name: each for each in cls._distinct(own.features)}
        inherited = {key: getattr(base, key) for key in base.model_fields_set}
        others = {key: value for key, value in keys.items() if key not in Extension.model_fields}
        return {**inherited, **others, "features": tuple(features.values())}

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

    @property
    def reads(self) -> frozenset[Kind]:
        """The kinds of evidence that its features read."""
        return frozenset(feature.needs for feature in self.features if feature.needs)

    def reading(self, kind: Kind) -> "ModelFile":
        """Every model can use other tools' genes, even one whose file has no feature for them."""
        if kind in self.reads or kind != "genes":
            return self
        added = [
            find_plugin(Feature.kind, name)() for name in default_plugins("features_for_genes")
        ]
        return self.model_copy(update={"features": (*self.features, *added)})

    @property
    def stated_code(self) -> int | None:
        """Its genetic code, unless that is only the default."""
        return (
            self.grammar.genetic_code if "genetic_code" in self.grammar.model_fields_set else None
        )

    def with_genetic_code(self, table: int) -> "ModelFile":
        genetic_code(table)  # A copy is not validated.
        grammar = self.grammar.model_copy(update={"genetic_code": table})
        return self.model_copy(update={"grammar": grammar})


def shipped_model_files() -> dict[str, Path]:
    """The model files that come with Marlow, by name."""
    return {path.stem: path for path in Path(str(files("marlow") / "configs")).glob("*.yaml")}


def is_model_name(text: str) -> bool:
    """Whether this names a shipped model file or one that a plugin offers, and so is no path."""
    return text in shipped_model_files() or bool(_offered(text))


def load_model_file(name_or_path: FilePath, depth: int = 0) -> ModelFile:
    """Read a model file by its name or its path. `depth` counts the files that extend it."""
    shipped, name, path = shipped_model_files(), str(name_or_path), Path(name_or_path)
    if name in shipped:
        path = shipped[name]
    elif keys := _offered(name):
        try:
            return ModelFile.model_validate(keys, context={"folder": Path(), "depth": depth})
        except ValidationError as error:
            raise MarlowError(f"{name}: {first_problem(error, ModelFile)}") from error
    elif path.name == path.stem == name and not path.exists():
        raise MarlowError(unknown_model_name(name))
    elif path.is_file() and zipfile.is_zipfile(path):
        cause = "a trained model, not a model file; it goes after `predict -m` or 'trained_models:'"
        raise file_error(path, None, cause)
    return load_yaml(path, ModelFile, depth=depth)


def unknown_model_name(name: str) -> str:
    """What to say about a name that is none of Marlow's."""
    return unknown_name("model file", name, shipped_model_files())


def _offered(name: str) -> dict[str, Any] | None:
    """A plugin may explain a name that is nearly one of its own, unless a file has that name."""
    try:
        return offered_model_file(name) if Path(name).stem == name else None
    except MarlowError:
        if Path(name).is_file():
            return None
        raise
