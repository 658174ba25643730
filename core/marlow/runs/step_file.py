"""The run files that annotate one genome, or each of several, by a list of steps."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, ValidationInfo, model_validator

from marlow.errors import unknown_name
from marlow.formats.files import write_text
from marlow.formats.json_values import plain_values
from marlow.formats.yaml_file import read_yaml
from marlow.pipeline.options import GeneModel, Several
from marlow.pipeline.step import Step
from marlow.plugin.base import Plugin, Settings
from marlow.plugin.registry import choose, find_plugin
from marlow.plugin.validation import first_problem, located_under
from marlow.pretraining.plan import Stretch
from marlow.runs.common_keys import Common, GenomeName, Sequenced, require_distinct
from marlow.runs.manifest import ORTHOLOGUES, OWN_FILES

STEPS = Path(__file__).parents[1] / "configs" / "annotate" / "run.yaml"
#: What stands in a written run file for an object that was given from Python.
NO_FILE = "(given from Python)"
#: Options that cannot hold for several genomes.
OF_ONE_GENOME = (
    "locus_tag",
    "id_prefix",
    "keep",
    "function",
    "repeats",
    "extend_kept",
    "ids_from",
    "diff",
    "delete",
    "reference",
    "draw",
)


class StepFile(Common):
    """A genome and its steps. Any other key, here or in `genome`, is an option of some steps."""

    genome: Sequenced
    steps: Several[Annotated[Step, choose(Step)]] = Field(min_length=1)
    skip: Several[str] = Field(default=[])

    @model_validator(mode="before")
    @classmethod
    def _share_out(cls, keys: Any) -> Any:
        """Hand each option to the steps that have it: by default those listed in `STEPS`."""
        if not isinstance(keys, dict):
            return keys
        own = {key: value for key, value in keys.items() if key in cls.model_fields}
        options = {key: value for key, value in keys.items() if key not in own}
        if isinstance(genome := own.get("genome"), dict):
            own["genome"] = {k: each for k, each in genome.items() if k in Sequenced.model_fields}
            for key in [key for key in genome if key not in own["genome"]]:
                # Genomes share a submission's project and authors, but not its sample.
                are_tables = all(isinstance(each.get(key), dict) for each in (options, genome))
                options[key] = options[key] | genome[key] if are_tables else genome[key]
        entries = own["steps"] if "steps" in own else read_yaml(STEPS)["steps"]
        if not isinstance(entries, list):
            entries = [entries]
        known: set[str] = set()
        own["steps"] = [_with_options(entry, options, known) for entry in entries]
        if "" not in known and (unknown := [key for key in options if key not in known]):
            key, at_top = str(unknown[0]), unknown[0] in keys
            cause = unknown_name("key", key, {*known, *(cls if at_top else Sequenced).model_fields})
            if key in cls.model_fields:
                cause = "this key holds for the whole run, so it goes at the top"
            raise located_under((key,) if at_top else ("genome", key), cause)
        return own

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_distinct(names := [step.name for step in self.steps])
        for name in self.skip:
            if name not in names:
                raise located_under(("skip",), unknown_name("step", name, names))
        return self

    @property
    def chosen(self) -> list[Step]:
        return [step for step in self.steps if step.name not in self.skip]

    @property
    def options(self) -> dict[str, Any]:
        """Those of the chosen steps."""
        return {key: value for step in self.chosen for key, value in step}

    def with_options(self, options: dict[str, Any]) -> Self:
        """Each goes to the steps that have it, if any do."""
        own = {key: getattr(self, key) for key in self.model_fields_set}
        known = {key for step in self.steps for key, _ in step}
        return self.model_validate(own | {key: options[key] for key in known & options.keys()})

    @property
    def in_full(self) -> dict[str, Any]:
        """With every option, and with whole paths."""
        genome = {key: each for key, each in _as_typed(self.genome).items() if each}
        return {"genome": genome, "steps": _as_typed(self.steps), "skip": self.skip}

    def write(self, path: Path, seed: int) -> None:
        """Save it, to run again in its own folder."""
        from ruamel.yaml import YAML

        keys = {"title": self.title, "description": self.description}
        keys = {key: each for key, each in keys.items() if key in self.model_fields_set}
        yaml, text = YAML(typ="safe", pure=True), io.StringIO()
        yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
        yaml.default_flow_style, yaml.width = False, 10_000
        yaml.dump({**keys, **self.in_full, "seed": seed, "output": "."}, text)
        with write_text(path) as stream:
            stream.write("# Edit this, and give it to `marlow run`.\n" + text.getvalue())


class GenomesFile(Common):
    """Several genomes. Each gets the other keys, as if it were a `StepFile`'s."""

    genomes: dict[GenomeName, StepFile] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _one_for_each(cls, keys: Any, info: ValidationInfo) -> Any:
        own = {key: value for key, value in keys.items() if key in cls.model_fields}
        shared = {key: value for key, value in keys.items() if key not in own}
        if "genome" in shared:
            raise ValueError("give 'genome' or 'genomes', not both")
        if isinstance(genomes := own["genomes"], dict):
            own["genomes"] = {name: _plan_of(name, genomes[name], shared, info) for name in genomes}
        return own

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        require_distinct([*self.genomes, *OWN_FILES, ORTHOLOGUES])
        holders: dict[tuple[str, str], str] = {}
        for name, plan in self.genomes.items():
            if plan.options.get("pretrain"):
                cause = "with several genomes, pretrain in a run of its own, and start from that"
                raise located_under(("pretrain",), cause)
            own = {"locus_tag": plan.options.get("locus_tag")}
            own["id_prefix"] = plan.options.get("id_prefix") or id_prefix_of(name)
            for key, prefix in own.items():
                if prefix and (other := holders.setdefault((key, prefix.casefold()), name)) != name:
                    cause = f"has the {key} '{prefix}', as {other} does; give each genome its own"
                    raise located_under(("genomes", name), cause)
        return self

    @property
    def in_full(self) -> dict[str, Any]:
        return {"genomes": {name: plan.in_full for name, plan in self.genomes.items()}}

    @property
    def plugins(self) -> list[Plugin]:
        return [step for plan in self.genomes.values() for step in plan.chosen]


def id_prefix_of(name: str) -> str:
    """For the IDs of the genome of this name."""
    return name.replace(" ", "_")


def _plan_of(name: str, genome: Any, shared: dict[str, Any], info: ValidationInfo) -> StepFile:
    """A mistake is blamed on the line where it was typed."""
    try:
        return StepFile.model_validate({**shared, "genome": genome}, context=info.context)
    except ValidationError as error:
        where, cause = first_problem(error, StepFile)
        if where[:1] == ("genome",):
            where = ("genomes", name, *where[1:])
        elif isinstance(genome, dict) and (own := [key for key in where if key in genome]):
            where = ("genomes", name, own[-1])
        raise located_under(where, cause) from error


def _with_options(entry: object, options: dict[str, Any], known: set[str]) -> object:
    """An entry of `steps`, with those options that are its own. `known` gains their names.

    A faulty entry is left for its own check to report, and `known` gains the empty name.
    """
    if isinstance(entry, Step):
        entry = {entry.name: dict(entry)}
    try:
        [(name, own)] = ({entry: None} if isinstance(entry, str) else entry).items()  # type: ignore[attr-defined]
        fields: Iterable[str] = find_plugin(Step.kind, name).model_fields
        known.update(fields)
        return {name: {**(own or {}), **{key: options[key] for key in fields if key in options}}}
    except Exception:
        known.add("")
        return entry


def _as_typed(value: Any) -> Any:
    if isinstance(value, Path):
        return NO_FILE if value.name == NO_FILE else str(value.absolute())
    if isinstance(value, GeneModel):
        return value.shipped or _as_typed(value.path or Path(NO_FILE))
    if isinstance(value, Plugin):
        options = _as_typed(dict(value))
        return {value.name: options} if options else value.name
    if isinstance(value, Settings | dict):
        return {key: _as_typed(each) for key, each in dict(value).items()}
    if isinstance(value, Stretch):
        return str(value)
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_typed(each) for each in value]
    return value if value is None or type(value) in (str, int, float, bool) else plain_values(value)
