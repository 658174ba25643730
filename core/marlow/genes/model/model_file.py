"""Model files: which features a model has, and how their weights are trained."""

import re
import zipfile
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from marlow.data.genetic_code import genetic_code
from marlow.errors import MarlowError, file_error, unknown_name
from marlow.evidence.sources import KINDS, Kind
from marlow.formats.files import FilePath
from marlow.formats.yaml_file import load_yaml
from marlow.genes.lattice.feature import Feature, Similarity
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.sieve import Pruning
from marlow.genes.lattice.trainer import Trainer
from marlow.plugin.base import Settings
from marlow.plugin.registry import choose

DEFAULT_CONFIG = "default"
_CONRAD = re.compile(r"conrad-([gcns])(f?g?e?)(?:-([1-9][0-9]{0,3}))?")
_COMPARATIVE = {"f": "footprints", "g": "gaps"}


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

    def with_genetic_code(self, table: int) -> "ModelFile":
        genetic_code(table)  # A copy is not validated.
        grammar = self.grammar.model_copy(update={"genetic_code": table})
        return self.model_copy(update={"grammar": grammar})


def shipped_model_files() -> dict[str, Path]:
    """The model files that come with Marlow, by name."""
    return {path.stem: path for path in Path(str(files("marlow") / "configs")).glob("*.yaml")}


def is_model_name(text: str) -> bool:
    """Whether this names a shipped model file or a member of Conrad's family, and so is no path."""
    return text in shipped_model_files() or bool(_CONRAD.fullmatch(text))


def load_model_file(name_or_path: FilePath) -> ModelFile:
    """Read a shipped model file by its name, or any other by its path."""
    shipped, name, path = shipped_model_files(), str(name_or_path), Path(name_or_path)
    if name in shipped:
        path = shipped[name]
    elif member := _CONRAD.fullmatch(name):
        return _conrad(member)
    elif path.name == path.stem == name and not path.exists():
        raise MarlowError(unknown_model_name(name))
    elif path.is_file() and zipfile.is_zipfile(path):
        cause = "a trained model, not a model file; it goes after `predict -m` or 'trained_models:'"
        raise file_error(path, None, cause)
    return load_yaml(path, ModelFile)


def unknown_model_name(name: str) -> str:
    """What to say about a name that is none of Marlow's."""
    family = " Conrad's are conrad-{g,c,n,s}[f][g][e][-N], as in conrad-sfg-2."
    hint = family if name.lower().startswith("conrad") else ""
    return unknown_name("model file", name, shipped_model_files()) + hint


def _conrad(member: re.Match[str]) -> ModelFile:
    """A model of Conrad's Table 1: the shipped file of its trainer, with more features."""
    name, trainer, letters, species = member[0], *member.groups()
    comparative = [plugin for letter, plugin in _COMPARATIVE.items() if letter in letters]
    if letters and trainer == "g":
        raise MarlowError(f"{name}: f, g and e need trained weights, and conrad-g's are fixed at 1")
    if comparative and species == "1":
        raise MarlowError(f"{name}: f and g need two species or more, the reference included")
    fields = load_model_file(f"conrad-{trainer}").model_dump(mode="json")
    if comparative or species not in (None, "1"):
        options = {"species": int(species) - 1} if species else {}
        fields["features"] += [{plugin: options} for plugin in ["phylogeny", *comparative]]
    if "e" in letters:
        fields["features"].append("ests")
    fields["withheld"] = {"transcripts": 0.5}
    title = f"Conrad{(trainer + letters).upper()}-{species or ('n' if comparative else 1)}"
    fields["description"] = f"A re-implementation of {title} (DeCaprio et al. 2007)."
    return ModelFile.model_validate(fields)
