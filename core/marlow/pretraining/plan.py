"""The YAML file of `marlow pretrain`: which genomes, and how long to train."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from marlow.formats.files import FilePath, as_text
from marlow.formats.genomes import path_of
from marlow.formats.yaml_file import load_yaml
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.model.model_file import ModelFile, load_model_file
from marlow.genes.model.shipped import DEFAULT_MODEL
from marlow.pipeline.options import GeneticCodeOption, InputFile, blamed_on_this_line, input_file
from marlow.plugin.base import Settings
from marlow.pretraining.shapes import Shape

_PLANS = Path(__file__).parents[1] / "configs" / "pretraining"


class Stretch(NamedTuple):
    seqid: str
    start: int = 0
    end: int | None = None

    def __str__(self) -> str:
        return self.seqid if self.end is None else f"{self.seqid}:{self.start + 1}-{self.end}"


def _stretch(text: object) -> Stretch:
    """`NAME`, or `NAME:FIRST-LAST` as genome browsers write it."""
    if not (found := re.fullmatch(r"(.+):(\d[\d,]{0,19})-(\d[\d,]{0,19})", str(text))):
        return Stretch(str(text))
    first, last = (int(number.replace(",", "")) for number in found.groups()[1:])
    if not 0 < first <= last:
        raise ValueError(f"{text} must run from a base, counted from 1, to a later one")
    return Stretch(found[1], first - 1, last)


def _stretches(given: object) -> object:
    """A sequence's name may be a number."""
    entries = given if isinstance(given, list) else [given]
    for entry, after in pairwise(map(str, entries)):
        if re.search(r":(\d+-)?\d{1,3}$", entry) and re.fullmatch(r"\d{3}(-\d+)?", after):
            raise ValueError(f"between [ and ], a comma ends '{entry}': put each stretch in quotes")
    return [] if given is None else entries


class AnnotatedGenome(Settings):
    """One entry of `genomes`."""

    sequence: InputFile
    annotation: InputFile
    #: What the log calls it, in place of its sequence's path.
    name: str = Field("", pattern=r"^[^\t\r\n]*$")
    #: How often it is drawn, beside the others.
    share: float = Field(1.0, gt=0, le=1e12)
    genetic_code: GeneticCodeOption = 1
    #: Never trained on, and what accuracy is measured on.
    validation: Annotated[
        list[Annotated[Stretch, PlainValidator(_stretch), PlainSerializer(str)]],
        BeforeValidator(_stretches),
    ] = []  # noqa: RUF012
    #: If the annotation lacks genes: only so many bases beside each one are known to have none.
    flank: int | None = Field(None, ge=0)
    #: BED or GFF3 of places where the annotation lacks genes.
    unannotated: InputFile | None = None
    #: A gene with an attribute of this value, such as SGD's `Dubious`, is learned as no gene.
    doubted: str | None = None

    @property
    def label(self) -> str:
        return self.name or as_text(str(self.sequence))

    @property
    def files(self) -> list[Path]:
        return [self.sequence, self.annotation, *filter(None, [self.unannotated])]


class Plan(Settings):
    """The checked contents of the file."""

    description: str = ""
    genomes: list[AnnotatedGenome] = Field(min_length=1, max_length=10_000)
    steps: int = Field(20_000, ge=0, le=10**9)
    #: Windows of 15 kb in each step. A GPU needs 64 or more to be busy.
    windows: int = Field(6, ge=1, le=4096)
    learning_rate: float = Field(0.002, gt=0, le=0.1)
    #: By default that of the network that training starts from.
    shape: Shape | None = None
    #: The most that a window is mutated, per base that is free to change.
    mutation: float = Field(0.3, ge=0, le=0.75)
    #: 0 keeps a window's composition as it mutates, and 1 moves it towards any GC content.
    drift: float = Field(1.0, ge=0, le=1)
    #: Introns up to this length are scored as wholes, which pays where most are long.
    explicit_intron: int = Field(1000, ge=100, le=100_000)
    #: How many genes the weights are trained on, once the network is.
    weight_genes: int = Field(2000, ge=20, le=20_000)
    #: As in `Model`. It suits genomes in which genes are missed or fused; in others it splits them.
    gene_bonus: float = Field(0.0, ge=0, le=10)

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, keys: Any) -> Any:
        return {"genomes": keys} if isinstance(keys, list) else keys

    @field_validator("genomes")
    @classmethod
    def _distinct(cls, genomes: list[AnnotatedGenome]) -> list[AnnotatedGenome]:
        [(name, count)] = Counter(each.label for each in genomes).most_common(1)
        if count > 1:
            raise ValueError(f"two genomes are called '{name}': give each a `name`")
        return genomes

    @property
    def named(self) -> dict[str, AnnotatedGenome]:
        return {each.label: each for each in self.genomes}

    @property
    def for_weights(self) -> dict[str, AnnotatedGenome]:
        """The genomes that are annotated throughout, if any are, and have the usual code."""
        whole = {name: e for name, e in self.named.items() if e.flank is None} or self.named
        codes = [each.genetic_code for each in whole.values()]
        table = max(codes, key=codes.count)
        return {name: each for name, each in whole.items() if each.genetic_code == table}

    @property
    def configuration(self) -> ModelFile:
        """That of the model which it makes."""
        table = next(iter(self.for_weights.values())).genetic_code
        grammar = Grammar(genetic_code=table, explicit_intron=self.explicit_intron)
        changes = {"description": self.description, "grammar": grammar}
        return load_model_file(DEFAULT_MODEL).model_copy(update=changes)


def plan_path(name_or_path: FilePath) -> Path:
    """Where a plan is. Those of the shipped networks go by their names, unless a file has one."""
    path = Path(name_or_path)
    return path if path.is_file() else _shipped().get(str(name_or_path), path)


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in _PLANS.glob("*.yaml")}


def load_plan(path: FilePath, data: FilePath | None = None) -> Plan:
    """`data` is the folder that it calls $DATA."""
    return load_yaml(path, Plan, data=data)


def _from_file(given: object, info: ValidationInfo) -> object:
    if (name := path_of(given)) is None:
        return given
    path = _shipped().get(str(name), Path(name))
    with blamed_on_this_line():
        return load_plan(input_file(path, info), (info.context or {}).get("data"))


#: In a run file: a plan's file or name, or its keys.
PlanOption = Annotated[
    Plan, BeforeValidator(_from_file), WithJsonSchema({"type": ["string", "array", "object"]})
]
