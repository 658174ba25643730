"""Reading model files and run files: YAML checked against a schema, with errors by line."""

from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError

from marlow.errors import file_error
from marlow.formats.files import FilePath, read_text
from marlow.plugin.base import Settings
from marlow.plugin.validation import first_problem

#: A scalar, sequence or mapping node of ruamel.yaml, told apart by `id`.
Node: TypeAlias = Any
Schema = TypeVar("Schema", bound=Settings)

MAX_CHARACTERS = 500_000
#: Counted with aliases written out, which is how a small file can fill the memory.
MAX_VALUES = 100_000


def load_yaml(path: FilePath, schema: type[Schema], **context: object) -> Schema:
    """Read and check a YAML file. Validators get `context`, and in it the file's `folder`."""
    root, data = _parse(path)
    try:
        return schema.model_validate(data, context={"folder": Path(path).parent, **context})
    except ValidationError as error:
        problem = first_problem(error, schema)
        raise file_error(path, _line_of(root, problem.location), str(problem)) from error


def _parse(path: FilePath) -> tuple[Node, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    with read_text(path) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise file_error(path, None, f"over {MAX_CHARACTERS:,} characters; is this a YAML file?")
    yaml = YAML(typ="safe", pure=True)
    try:
        root = yaml.compose(text)
        if root is None:
            raise file_error(path, None, "the file is empty")
        _check_nodes(path, root)
        return root, yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in cause:
            cause = "indent with spaces, not tabs"
        raise file_error(path, mark.line + 1, f"invalid YAML: {cause}") from error
    except RecursionError as error:
        raise file_error(path, None, "invalid YAML: nested too deeply") from error
    except (YAMLError, ValueError, KeyError) as error:  # Or a value that is not of its type.
        raise file_error(path, None, f"invalid YAML: {str(error).splitlines()[0]}") from error


def _check_nodes(path: FilePath, root: Node) -> None:
    """Refuse repeated keys and runaway aliases, before anything is built from the nodes."""
    nodes = [root]
    for node in nodes:  # Grows as it is read.
        if node.id == "sequence":
            nodes += node.value
        elif node.id == "mapping":
            lines: dict[str, int] = {}
            for key, value in node.value:
                if key.id != "scalar":
                    raise file_error(path, _line(key), "a key must be a plain name")
                if key.value in lines:
                    cause = f"the key '{key.value}' is already set on line {lines[key.value]}"
                    raise file_error(path, _line(key), cause)
                lines[key.value] = _line(key)
                nodes.append(value)
        if len(nodes) > MAX_VALUES:
            raise file_error(path, None, f"over {MAX_VALUES:,} values, with aliases written out")


def _line_of(node: Node, location: tuple[str | int, ...]) -> int:
    """The line of the deepest part of a location that the file has."""
    line = _line(node)
    for step in location:
        if node.id == "sequence" and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = _line(node)
        elif node.id == "mapping":
            for key, value in node.value:
                if key.value == str(step):
                    node, line = value, _line(key)
    return line


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
