"""The run file that compares models and tools. Its keys stand for the steps in `comparing`."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from marlow.evaluation.accuracy import DEFAULT_EVALUATORS
from marlow.evaluation.evaluator import Evaluator
from marlow.experiments.rna_benchmark import (
    DEFAULT_CONTROLS,
    DEFAULT_ROWS,
    MAX_CONTROLS,
    PANEL,
    RNA_EVALUATORS,
)
from marlow.experiments.sharing import share_evidence
from marlow.pipeline.options import (
    GeneModel,
    GeneticCodeOption,
    InputFile,
    ModelFileOption,
    ModelOption,
    Several,
    blamed_on_this_line,
    short_name,
)
from marlow.plugin.base import Plugin, Settings
from marlow.plugin.registry import choose
from marlow.pretraining.plan import PlanOption
from marlow.pretraining.step import NAME
from marlow.rna.scan.scanning import DEFAULT_TOOLS, MAX_QVALUE
from marlow.rna.scan.scanning import MAX_CONTROLS as MAX_SCAN_CONTROLS
from marlow.rna.scan.tiling import MIN_COLUMNS, STEP, WINDOW
from marlow.rna.scoring import DEFAULT_TOOL
from marlow.rna.tool import RnaTool
from marlow.runs.common_keys import Common, Genome, GenomeName, Sequenced, require_distinct


class Training(Sequenced):
    """The genome to learn from."""

    annotation: InputFile
    #: Overrides the model files'.
    genetic_code: GeneticCodeOption | None = None


class Crossval(Settings):
    """The options of `marlow crossval`."""

    #: Numbers of training genes.
    sizes: list[int] = Field(default=[])
    replicates: int = Field(default=10, ge=1)
    padded: bool = False


class Rna(Settings):
    """Every tool scores every alignment."""

    alignments: Several[InputFile] = Field(min_length=1)
    tools: Several[Annotated[RnaTool, choose(RnaTool)]] = Field(
        default=[DEFAULT_TOOL], min_length=1, validate_default=True
    )

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        require_distinct(map(short_name, self.alignments))
        require_distinct(tool.name for tool in self.tools)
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
        require_distinct(tool.name for tool in self.tools)
        require_distinct(evaluator.name for evaluator in self.evaluators)
        return self

    @property
    def name(self) -> str:
        return short_name(self.alignment)


class RnaScan(Settings):
    """The options of `marlow rna scan`."""

    alignment: Several[InputFile] = Field(min_length=1)
    #: Without one, the genes that the run's first model predicts, if it predicts any.
    annotation: InputFile | None = None
    #: Sequences, or ranges such as `chr4:1-2000000`; empty for everything.
    within: Several[Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(default=[])
    tools: Several[Annotated[RnaTool, choose(RnaTool)]] = Field(
        default=[*DEFAULT_TOOLS], min_length=1, max_length=2, validate_default=True
    )
    window: int = Field(default=WINDOW, ge=MIN_COLUMNS)
    step: int = Field(default=STEP, ge=1)
    controls: int = Field(default=1, ge=1, le=MAX_SCAN_CONTROLS)
    max_qvalue: float = Field(default=MAX_QVALUE, ge=0, le=1)
    reference: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.step <= self.window <= min(tool.max_columns for tool in self.tools):
            raise ValueError("'window' must be from 'step' to the tools' 'max_columns'")
        require_distinct(tool.name for tool in self.tools)
        return self

    @property
    def name(self) -> str:
        return short_name(self.alignment[0]) + "-joined" * (len(self.alignment) > 1)


class RunFile(Common):
    """What to train, predict, evaluate and score. Paths are relative to the file."""

    genome: Genome | None = None
    #: In place of `genome`: several, by name.
    genomes: dict[GenomeName, Genome] = Field(default={})
    training: Training | None = None
    models: Several[ModelFileOption] = Field(default=[])
    #: Test `models` on random splits of `training`, in place of training them on all of it.
    crossval: Crossval | None = None
    trained_models: Several[ModelOption] = Field(default=[])
    #: The file of `marlow pretrain`, or its keys. The model is called `pretrained`.
    pretrain: PlanOption | None = None
    #: The model whose network `pretrain` trains further.
    start_from: ModelOption | None = None
    evaluators: Several[Annotated[Evaluator, choose(Evaluator)]] = Field(
        default=list(DEFAULT_EVALUATORS), validate_default=True
    )
    rna: Rna | None = None
    rna_benchmarks: list[RnaBenchmark] = Field(default=[])
    rna_scans: list[RnaScan] = Field(default=[])

    @field_validator("evaluators")
    @classmethod
    def _distinct(cls, evaluators: list[Evaluator]) -> list[Evaluator]:
        require_distinct(evaluator.name for evaluator in evaluators)
        return evaluators

    @field_validator("crossval", mode="before")
    @classmethod
    def _bare_key_means_defaults(cls, options: object) -> object:
        return {} if options is None else options

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.crossval and not self.models:
            raise ValueError("'crossval' needs 'models' and 'training'")
        if self.crossval and (self.targets or self.trained_models or self.pretrain):
            raise ValueError(
                "'crossval' tests on the genes of 'training', so leave out 'genome', 'genomes', "
                "'pretrain' and 'trained_models'"
            )
        if self.start_from and not self.pretrain:
            raise ValueError("where models are compared, 'start_from' needs 'pretrain'")
        if self.models and not self.training:
            raise ValueError("'models' needs 'training', to train them on")
        if self.training and not self.models:
            raise ValueError("'training' needs 'models', such as [default]")
        if self.genome and self.genomes:
            raise ValueError("give 'genome' or 'genomes', not both")
        require_distinct(self.genomes)
        if self.trained_models and not self.targets:
            raise ValueError("'trained_models' needs a 'genome' to annotate")
        if self.targets and not self.gene_models:
            raise ValueError("'genome' needs 'trained_models', or 'models' and 'training'")
        if not (self._every_model or self.rna or self.rna_benchmarks or self.rna_scans):
            raise ValueError(
                "nothing to do: give 'models', 'trained_models', 'pretrain', 'rna', "
                "'rna_benchmarks' or 'rna_scans'"
            )
        require_distinct(each.name for each in self.rna_benchmarks)
        require_distinct(each.name for each in self.rna_scans)
        require_distinct(model.name for model in self._every_model)
        if self.training:
            with blamed_on_this_line():
                configs = {model.name: model.config for model in self.models}
                share_evidence(configs, self.training.evidence().kinds)
        return self

    def code_of(self, model: GeneModel) -> int:
        """The code that a model will predict with."""
        override = self.training.genetic_code if self.training and model in self.models else None
        return override or model.config.grammar.genetic_code

    @property
    def in_full(self) -> dict[str, Any]:
        """For the manifest, with every default filled in."""
        config = self.model_dump(
            mode="json", exclude={"models", "trained_models", "start_from", "output", "seed"}
        )
        config["start_from"] = self.start_from and self.start_from.label
        for key, models in [("models", self.models), ("trained_models", self.trained_models)]:
            config[key] = {model.name: model.config.model_dump(mode="json") for model in models}
        return config

    @property
    def plugins(self) -> list[Plugin]:
        plugins: list[Plugin] = []
        for model in self._every_model:
            plugins += [*model.config.features, model.config.trainer]
        if any(genome.can_be_judged for genome in self.targets.values()):
            plugins += self.evaluators
        for each in self.rna_benchmarks:
            plugins += [*each.tools, *each.evaluators]
        plugins += [tool for scan in self.rna_scans for tool in scan.tools]
        return [*plugins, *(self.rna.tools if self.rna else [])]

    @property
    def targets(self) -> dict[str, Genome]:
        """The genomes to annotate. A single `genome` has the empty name."""
        return {"": self.genome} if self.genome else self.genomes

    @property
    def gene_models(self) -> list[GeneModel]:
        """Those that the run ends up with. A cross-validation keeps none."""
        return [] if self.crossval else self._every_model

    @property
    def _every_model(self) -> list[GeneModel]:
        pretrained = [GeneModel(NAME, self.pretrain.configuration)] if self.pretrain else []
        return [*self.models, *pretrained, *self.trained_models]
