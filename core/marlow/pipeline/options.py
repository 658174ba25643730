"""The types of steps' options. Loading one also loads its model file or trained model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo

from marlow.data.genetic_code import genetic_code
from marlow.errors import MarlowError, unknown_name
from marlow.formats.annotation.details import checked_details
from marlow.formats.annotation.submission import check_prefix
from marlow.formats.files import FilePath
from marlow.formats.genomes import path_of
from marlow.formats.unpacking import COMPRESSED
from marlow.genes.model.model_file import (
    ModelFile,
    is_model_name,
    load_model_file,
    unknown_model_name,
)
from marlow.genes.model.shipped import model_path, shipped_models
from marlow.genes.model.trained import Model

#: An input's path may start with this, which stands for a folder that the user gives.
DATA = "$DATA"


@dataclass(frozen=True)
class GeneModel:
    """A model to train or a trained one, under the name that its outputs get."""

    name: str
    source: ModelFile | Model
    #: None for a shipped model file, and for an object.
    path: Path | None = None
    #: Its name, if it was chosen by that.
    shipped: str = ""

    @classmethod
    def load(cls, name_or_path: FilePath) -> "GeneModel":
        """A trained model."""
        path, name = model_path(name_or_path), str(name_or_path)
        return cls(short_name(path), Model.load(path), path, name * (name in shipped_models()))

    @property
    def config(self) -> ModelFile:
        return self.source.config if isinstance(self.source, Model) else self.source

    @property
    def trained(self) -> Model:
        assert isinstance(self.source, Model), "a model file is not trained"
        return self.source

    @property
    def label(self) -> str:
        return str(self.shipped or self.path or "given from Python")


def short_name(path: Path) -> str:
    """A file's name without its format and compression: `pairs` for `data/pairs.maf.gz`."""
    return Path(path.stem).stem if path.suffix in COMPRESSED else path.stem


@contextmanager
def blamed_on_this_line() -> Iterator[None]:
    """pydantic records where a ValueError arose, and lets other errors pass."""
    try:
        yield
    except MarlowError as error:
        raise ValueError(str(error)) from error


def beside_run_file(path: Path, info: ValidationInfo) -> Path:
    if os.sep == "/" and "\\" in str(path):
        raise ValueError("write paths with /, not a backslash")
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / (path.expanduser() if path.parts[:1] == ("~",) else path)


def _is_in_file(info: ValidationInfo) -> bool:
    """Python's paths are taken as they are: they may be pipes, and have no folder to be beside."""
    return bool(info.context and "folder" in info.context)


def _input(path: Path, info: ValidationInfo) -> Path:
    if not _is_in_file(info):
        return path
    if path.parts[:1] != (DATA,):
        return beside_run_file(path, info)
    if not (info.context and info.context.get("data")):
        raise ValueError(f"say which folder {DATA} is, with --data DIR")
    return Path(info.context["data"], *path.parts[1:])


def input_file(path: Path, info: ValidationInfo) -> Path:
    if (path := _input(path, info)).is_dir():
        raise ValueError(f"{path} is a folder, not a file")
    if _is_in_file(info) and not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _input_folder(path: Path, info: ValidationInfo) -> Path:
    if not (path := _input(path, info)).is_dir():
        raise ValueError(f"there is no folder {path}")
    return path


def _input_path(path: Path, info: ValidationInfo) -> Path:
    if not (path := _input(path, info)).exists():
        raise ValueError(f"there is no file or folder {path}")
    return path


def _text(entry: object) -> str:
    if (path := path_of(entry)) is None:
        raise ValueError("expected a name or a path")
    return os.fspath(path)


def _model_file(entry: object, info: ValidationInfo) -> GeneModel:
    if isinstance(entry, GeneModel | ModelFile):
        return entry if isinstance(entry, GeneModel) else GeneModel("given", entry)
    name = _text(entry)
    with blamed_on_this_line():
        if is_model_name(name):
            return GeneModel(name, load_model_file(name), shipped=name)
        if name in shipped_models():
            raise ValueError(f"'{name}' is trained already, so it goes under 'trained_models'")
        if Path(name).stem == name and not _input(Path(name), info).is_file():
            raise ValueError(unknown_model_name(name))
        path = input_file(Path(name), info)
        return GeneModel(short_name(path), load_model_file(path), path)


def _trained_model(entry: object, info: ValidationInfo) -> GeneModel:
    if isinstance(entry, GeneModel | Model):
        return entry if isinstance(entry, GeneModel) else GeneModel("given", entry)
    name, shipped = _text(entry), shipped_models()
    if not _is_in_file(info) or name in shipped:
        source: FilePath = name
    elif Path(name).stem == name and not _input(Path(name), info).exists():
        raise ValueError(unknown_name("trained model", name, shipped))
    else:
        source = input_file(Path(name), info)
        source = source.absolute() if str(source) in shipped else source
    # Each of a file's many genomes would otherwise hold a copy.
    loaded: dict[FilePath, GeneModel] = (info.context or {}).setdefault("models", {})
    if source not in loaded:
        with blamed_on_this_line():
            loaded[source] = GeneModel.load(source)
    return loaded[source]


def _known_code(table: int) -> int:
    with blamed_on_this_line():
        genetic_code(table)
    return table


def _fit_for_ncbi(prefix: str) -> str:
    with blamed_on_this_line():
        check_prefix(prefix)
    return prefix


def _submission_details(given: object) -> object:
    with blamed_on_this_line():
        return checked_details(given) if isinstance(given, Mapping) else given


def _as_list(value: object) -> object:
    return value if path_of(value) is None else [value]


Entry = TypeVar("Entry")
#: A list, whose brackets may be left out around a single name.
Several = Annotated[list[Entry], BeforeValidator(_as_list)]
InputFile = Annotated[Path, AfterValidator(input_file)]
InputFolder = Annotated[Path, AfterValidator(_input_folder)]
InputPath = Annotated[Path, AfterValidator(_input_path)]
ModelOption = Annotated[GeneModel, PlainValidator(_trained_model)]
ModelFileOption = Annotated[GeneModel, PlainValidator(_model_file)]
GeneticCodeOption = Annotated[int, AfterValidator(_known_code)]
SubmissionOption = Annotated[dict[str, Any], BeforeValidator(_submission_details)]
LocusTagOption = Annotated[str, AfterValidator(_fit_for_ncbi)]
