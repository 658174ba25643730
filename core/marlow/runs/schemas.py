"""JSON Schema of model files and run files, with the installed plugins and their options."""

import logging
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from marlow.errors import MarlowError, unknown_name
from marlow.genes.model.model_file import Extension, ModelFile
from marlow.plugin.base import Settings
from marlow.plugin.registry import find_plugin, list_plugins
from marlow.runs.common_keys import Genome, GenomeName
from marlow.runs.run_file import Rna, RunFile
from marlow.runs.step_file import StepFile

log = logging.getLogger(__name__)


def _run_file() -> type[Settings]:
    """The keys of all forms, and the options of the steps."""
    steps = [
        find_plugin("step", each.name) for each in list_plugins().plugins if each.kind == "step"
    ]
    genome: Any = create_model("Genome", __base__=Genome, **_keys(steps, Genome))
    keys = _keys([*steps, StepFile], RunFile)
    keys |= {"genome": (genome | None, None), "genomes": (dict[GenomeName, genome], {})}
    return create_model("RunFile", __base__=RunFile, **keys, rna=(Rna | bool | None, None))


def _keys(forms: Sequence[type[Settings]], beside: type[Settings]) -> dict[str, Any]:
    return {
        name: (field.rebuild_annotation(), None)
        for each in forms
        for name, field in each.model_fields.items()
        if name not in beside.model_fields
    }


_FILES = {
    "model": lambda: create_model("ModelFile", __base__=(ModelFile, Extension)),
    "run": _run_file,
}


def json_schema(file: str) -> dict[str, Any]:
    """The schema of a "model" file or a "run" file, for editors."""
    if file not in _FILES:
        raise MarlowError(unknown_name("kind of file", file, _FILES))
    for problem in list_plugins().problems:
        log.warning("%s", problem)
    schema = _FILES[file]().model_json_schema(schema_generator=_AsWritten)
    if file == "model":
        schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["extends"]}]
    return {"$schema": _AsWritten.schema_dialect, **schema}


class _AsWritten(GenerateJsonSchema):
    """Describes what a user types, where a validator turns that into something else."""

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        """A list's brackets may be left out around a single name."""
        inner = super().function_before_schema(schema)
        if inner.get("type") != "array":
            return inner
        return {"anyOf": [inner, {"allOf": [{"type": "string"}, inner["items"]]}]}

    def function_plain_schema(
        self, schema: core_schema.PlainValidatorFunctionSchema
    ) -> JsonSchemaValue:
        """A plugin, or else the name or path of a model."""
        if not (kind := schema.get("metadata", {}).get("plugin_kind")):
            return {"type": "string"}
        options, bare = {}, []
        for info in list_plugins().plugins:
            if info.kind != kind:
                continue
            try:
                plugin = find_plugin(kind, info.name)
            except MarlowError:
                continue  # Two packages claim the name, and a warning has said so.
            forms = [self.generate_inner(TypeAdapter(plugin).core_schema)]
            if not any(field.is_required() for field in plugin.model_fields.values()):
                bare.append(info.name)
                forms.append({"type": "null"})
            options[info.name] = {"description": info.description, "anyOf": forms}
        one = {"additionalProperties": False, "minProperties": 1, "maxProperties": 1}
        return {"anyOf": [{"enum": bare}, {"type": "object", "properties": options, **one}]}
