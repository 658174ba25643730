"""The run file. Loading one also loads its model files, trained models and plugins."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from marlow.data.genetic_code import genetic_code
from marlow.errors import MarlowError, unknown_name
from marlow.evaluation.accuracy import DEFAULT_EVALUATORS
from marlow.evaluation.evaluator import Evaluator
from marlow.evidence.sources import KINDS, Evidence, Kind
from marlow.experiments.rna_benchmark import (
    DEFAULT_CONTROLS,
    DEFAULT_ROWS,
    MAX_CONTROLS,
    PANEL,
    RNA_EVALUATORS,
)
from marlow.experiments.sharing import share_evidence
from marlow.formats.annotation.submission import check_prefix
from marlow.genes.model.model_file import (
    ModelFile,
    is_model_name,
    load_model_file,
    unknown_model_name,
)
from marlow.genes.model.shipped import shipped_models
from marlow.genes.model.trained import Model
from marlow.plugin.base import Settings
from marlow.plugin.registry import choose
from marlow.rna.scan.scanning import DEFAULT_TOOLS
from marlow.rna.scan.scanning import MAX_CONTROLS as MAX_SCAN_CONTROLS
from marlow.rna.scan.tiling import MIN_COLUMNS, Tiling
from marlow.rna.scoring import DEFAULT_TOOL
from marlow.rna.tool import RnaTool

#: An input's path may start with this, which stands for a folder that the user gives.
DATA = "$DATA"


@dataclass(frozen=True)
class GeneModel:
    """A model to train or a trained one, under the name that its outputs get."""

    name: str
    source: ModelFile | Model
    #: None for a shipped model file.
    path: Path | None

    @property
    def config(self) -> ModelFile:
        return self.source.config if isinstance(self.source, Model) else self.source


def short_name(path: Path) -> str:
    """A file's name without its format and compression: `pairs` for `data/pairs.maf.gz`."""
    return Path(path.stem).stem if path.suffix in {".gz", ".bz2", ".xz", ".zst"} else path.stem


@contextmanager
def _blamed_on_this_line() -> Iterator[None]:
    """pydantic records where a ValueError arose, and lets other errors pass."""
    try:
        yield
    except MarlowError as error:
        raise ValueError(str(error)) from error


def _beside_run_file(path: Path, info: ValidationInfo) -> Path:
    if os.sep == "/" and "\\" in str(path):
        raise ValueError("write paths with /, not a backslash")
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / (path.expanduser() if path.parts[:1] == ("~",) else path)


def _input_file(path: Path, info: ValidationInfo) -> Path:
    if path.parts[:1] != (DATA,):
        path = _beside_run_file(path, info)
    elif info.context and info.context.get("data"):
        path = Path(info.context["data"], *path.parts[1:])
    else:
        raise ValueError(f"say which folder {DATA} is, with --data DIR")
    if path.is_dir():
        raise ValueError(f"{path} is a folder, not a file")
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _text(entry: object) -> str:
    if not isinstance(entry, str):
        raise ValueError("expected a name or a path")
    return entry


def _model_file(entry: object, info: ValidationInfo) -> GeneModel:
    name = _text(entry)
    if is_model_name(name):
        path = None
    elif name in shipped_models():
        raise ValueError(f"'{name}' is trained already, so it goes under 'trained_models'")
    elif Path(name).stem == name:
        raise ValueError(unknown_model_name(name))
    else:
        path = _input_file(Path(name), info)
    with _blamed_on_this_line():
        return GeneModel(short_name(path) if path else name, load_model_file(path or name), path)


def _trained_model(entry: object, info: ValidationInfo) -> GeneModel:
    name, shipped = _text(entry), shipped_models()
    if name in shipped:
        path = shipped[name]
    elif Path(name).stem == name and not _beside_run_file(Path(name), info).exists():
        raise ValueError(unknown_name("trained model", name, shipped))
    else:
        path = _input_file(Path(name), info)
    with _blamed_on_this_line():
        return GeneModel(short_name(path), Model.load(path), path)


def _known_code(table: int) -> int:
    with _blamed_on_this_line():
        genetic_code(table)
    return table


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]{0,99}", name):
        raise ValueError(
            "a genome's name is its folder's: use up to 100 letters, digits, spaces and _.+-, "
            "starting with a letter or digit"
        )
    return name


def _require_distinct(names: Iterable[str]) -> None:
    # Outputs are named after these, and some file systems ignore case.
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise ValueError(f"two entries are called '{name}', so their results would collide")


Entry = TypeVar("Entry")
#: A list, whose brackets may be left out around a single name.
Several = Annotated[list[Entry], BeforeValidator(_as_list)]
GenomeName = Annotated[str, AfterValidator(_folder_name)]
InputFile = Annotated[Path, AfterValidator(_input_file)]


class Sequenced(Settings):
    """A genome and the evidence about it."""

    sequence: InputFile
    alignments: Several[InputFile] = Field(default=[])
    tree: InputFile | None = None
    transcripts: Several[InputFile] = Field(default=[])
    proteins: Several[InputFile] = Field(default=[])
    tracks: dict[str, InputFile] = Field(default={})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        with _blamed_on_this_line():
            self.evidence()
        return self

    def evidence(self, kinds: Collection[Kind] = KINDS) -> Evidence:
        """The files of these kinds."""
        tree = self.tree if "alignments" in kinds else None
        return Evidence(tree=tree, **{kind: getattr(self, kind) for kind in kinds})


class Genome(Sequenced):
    """The genome to annotate, and everything that is known about it."""

    #: Known genes, for evaluation only.
    reference: InputFile | None = None
    #: Also write the genes as GTF.
    gtf: bool = False
    #: The prefix for a submission to NCBI.
    locus_tag: str | None = None

    @field_validator("locus_tag")
    @classmethod
    def _fit_for_ncbi(cls, prefix: str | None) -> str | None:
        with _blamed_on_this_line():
            check_prefix(prefix)
        return prefix

    @property
    def can_be_judged(self) -> bool:
        return bool(self.reference or self.transcripts)


class Training(Sequenced):
    """The genome to learn from."""

    annotation: InputFile
    #: Overrides the model files'.
    genetic_code: Annotated[int, AfterValidator(_known_code)] | None = None


class Rna(Settings):
    """Every tool scores every alignment."""

    alignments: Several[InputFile] = Field(min_length=1)
    tools: Several[Annotated[RnaTool, choose(RnaTool)]] = Field(
        default=[DEFAULT_TOOL], min_length=1, validate_default=True
    )

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        _require_distinct(map(short_name, self.alignments))
        _require_distinct(tool.name for tool in self.tools)
        return self


class Features(Settings):
    """Known RNAs to cut out of genomic alignments."""

    annotation: InputFile
    #: Each of these GFF3 types is a class.
    types: Several[str] = Field(min_length=1)


class RnaBenchmark(Settings):
    """The options of `marlow rna benchmark`."""

    alignment: InputFile
    classes: InputFile | None = None
    extract: Features | None = None
    tools: Several[Annotated[RnaTool, choose(RnaTool)]] = Field(
        default=list(PANEL), min_length=1, validate_default=True
    )
    evaluators: Several[Annotated[Evaluator, choose(Evaluator)]] = Field(
        default=list(RNA_EVALUATORS), validate_default=True
    )
    controls: int = Field(default=DEFAULT_CONTROLS, ge=1, le=MAX_CONTROLS)
    rows: int = Field(default=DEFAULT_ROWS, ge=2)
    sample: int | None = Field(default=None, ge=1)
    held_out: bool = False
    reference: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.extract and self.classes:
            raise ValueError("'extract' makes its own classes, so leave out 'classes'")
        _require_distinct(tool.name for tool in self.tools)
        _require_distinct(evaluator.name for evaluator in self.evaluators)
        return self

    @property
    def name(self) -> str:
        return short_name(self.alignment)


class RnaScan(Settings):
    """The options of `marlow rna scan`."""

    alignment: InputFile
    #: Without one, the genes that the run's first model predicts, if it predicts any.
    annotation: InputFile | None = None
    #: Sequences, or ranges such as `chr4:1-2000000`; empty for everything.
    within: Several[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(default=[])
    tools: Several[Annotated[RnaTool, choose(RnaTool)]] = Field(
        default=[*DEFAULT_TOOLS], min_length=1, max_length=2, validate_default=True
    )
    window: int = Field(default=Tiling().window, ge=MIN_COLUMNS)
    step: int = Field(default=Tiling().step, ge=1)
    controls: int = Field(default=1, ge=1, le=MAX_SCAN_CONTROLS)
    max_qvalue: float = Field(default=0.1, ge=0, le=1)
    reference: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.step <= self.window <= min(tool.max_columns for tool in self.tools):
            raise ValueError("'window' must be from 'step' to the tools' 'max_columns'")
        _require_distinct(tool.name for tool in self.tools)
        return self

    @property
    def name(self) -> str:
        return short_name(self.alignment)


class RunFile(Settings):
    """What to train, predict, evaluate and score. Paths are relative to the file."""

    title: str = "Marlow run"
    description: str = ""
    genome: Genome | None = None
    #: In place of `genome`: several, by name.
    genomes: dict[GenomeName, Genome] = Field(default={})
    training: Training | None = None
    models: Several[Annotated[GeneModel, PlainValidator(_model_file)]] = Field(default=[])
    trained_models: Several[Annotated[GeneModel, PlainValidator(_trained_model)]] = Field(
        default=[]
    )
    evaluators: Several[Annotated[Evaluator, choose(Evaluator)]] = Field(
        default=list(DEFAULT_EVALUATORS), validate_default=True
    )
    rna: Rna | None = None
    rna_benchmarks: list[RnaBenchmark] = Field(default=[])
    rna_scans: list[RnaScan] = Field(default=[])
    output: Annotated[Path, AfterValidator(_beside_run_file)] | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)

    @field_validator("evaluators")
    @classmethod
    def _distinct(cls, evaluators: list[Evaluator]) -> list[Evaluator]:
        _require_distinct(evaluator.name for evaluator in evaluators)
        return evaluators

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.models and not self.training:
            raise ValueError("'models' needs 'training', to train them on")
        if self.training and not self.models:
            raise ValueError("'training' needs 'models', such as [default]")
        if self.genome and self.genomes:
            raise ValueError("give 'genome' or 'genomes', not both")
        _require_distinct(self.genomes)
        if self.trained_models and not self.targets:
            raise ValueError("'trained_models' needs a 'genome' to annotate")
        if self.targets and not self.gene_models:
            raise ValueError("'genome' needs 'trained_models', or 'models' and 'training'")
        if not (self.gene_models or self.rna or self.rna_benchmarks or self.rna_scans):
            raise ValueError(
                "nothing to do: give 'models', 'trained_models', 'rna', 'rna_benchmarks' "
                "or 'rna_scans'"
            )
        _require_distinct(each.name for each in self.rna_benchmarks)
        _require_distinct(each.name for each in self.rna_scans)
        _require_distinct(model.name for model in self.gene_models)
        if self.training:
            with _blamed_on_this_line():
                configs = {model.name: model.config for model in self.models}
                share_evidence(configs, self.training.evidence().kinds)
        return self

    def genetic_code(self, model: GeneModel) -> int:
        """The code that a model will predict with."""
        override = self.training.genetic_code if self.training and model in self.models else None
        return override or model.config.grammar.genetic_code

    @property
    def targets(self) -> dict[str, Genome]:
        """The genomes to annotate. A single `genome` has the empty name."""
        return {"": self.genome} if self.genome else self.genomes

    @property
    def gene_models(self) -> list[GeneModel]:
        return [*self.models, *self.trained_models]

    @property
    def inputs(self) -> list[Path]:
        """Every file that the run reads."""
        paths: list[Path | None] = []
        for genome in self.targets.values():
            paths += [genome.sequence, genome.reference, *map(Path, genome.evidence().paths)]
        if self.training:
            paths += [self.training.sequence, self.training.annotation]
            paths += map(Path, self.training.evidence().paths)
        paths += [model.path for model in self.gene_models]
        if self.rna:
            paths += self.rna.alignments
        for each in self.rna_benchmarks:
            paths += [
                each.alignment,
                each.classes,
                each.extract.annotation if each.extract else None,
            ]
        for scan in self.rna_scans:
            paths += [scan.alignment, scan.annotation]
        return [path for path in dict.fromkeys(paths) if path]
