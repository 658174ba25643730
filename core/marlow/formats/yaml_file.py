"""Reading model files and run files: YAML checked against a schema, with errors by line."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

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

_CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e"
#: In double quotes, the `\t` of `data\test.fa` is a tab.
_ESCAPE_IN_PATH = re.compile(r'"[^\s\\]+\\[0abefnrtvLNP_]\S*"')
_BACKSLASH = "in double quotes a backslash starts an escape; write paths with /"
#: What ruamel.yaml lets out for a value that is not of its type, or an unknown version of YAML.
_BAD_VALUE = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)


def load_yaml(
    path: FilePath, schema: type[Schema] | Callable[[object], type[Schema]], **context: object
) -> Schema:
    """Read and check a YAML file. Validators get `context`, and in it the file's `folder`.

    `schema` may be a function that chooses one by the content.
    """
    root, data = _parse(path)
    form = cast(type[Schema], schema if isinstance(schema, type) else schema(data))
    try:
        return form.model_validate(data, context={"folder": Path(path).parent, **context})
    except ValidationError as error:
        problem = first_problem(error, form)
        raise file_error(path, _line_of(root, problem.location), str(problem)) from error
    except OSError as error:  # A path in it is too long, or leads through a closed folder.
        raise file_error(path, None, f"{error.filename!s:.200}: {error.strerror}") from error


def read_yaml(path: FilePath) -> Any:
    """The content, unchecked."""
    return _parse(path)[1]


def _parse(path: FilePath) -> tuple[Node, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    with read_text(path) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise file_error(path, None, f"over {MAX_CHARACTERS:,} characters; is this a YAML file?")
    text = text.replace("\xa0", " ")  # As text copied from a web page has them.
    yaml = YAML(typ="safe", pure=True)
    try:
        root = yaml.compose(text)
        if root is None:
            raise file_error(path, None, "the file is empty")
        _check_nodes(path, root, text)
        return root, yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in cause:
            cause = "indent with spaces, not tabs"
        elif "escape" in cause:
            cause = _BACKSLASH
        raise file_error(path, mark.line + 1, f"invalid YAML: {cause}") from error
    except RecursionError as error:
        raise file_error(path, None, "invalid YAML: nested too deeply") from error
    except (YAMLError, *_BAD_VALUE) as error:
        cause = str(error).partition("\n")[0]
        raise file_error(path, None, f"invalid YAML: {cause}") from error


def _check_nodes(path: FilePath, root: Node, text: str) -> None:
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
    for node in dict.fromkeys(nodes):
        if node.id == "scalar":
            _check_scalar(path, node, text)


def _check_scalar(path: FilePath, node: Node, text: str) -> None:
    """Catch what YAML would silently read as something that was not meant."""
    if node.style == '"':
        if _ESCAPE_IN_PATH.fullmatch(text, node.start_mark.index, node.end_mark.index):
            raise file_error(path, _line(node), _BACKSLASH)
    elif not node.style and node.value:
        if node.value[0] in _CURLY_QUOTES:
            raise file_error(path, _line(node), 'use "straight quotes", not curly ones')
        # A folder 2024-01-05 or a sequence 01 keeps its name. A field for a number still reads it.
        if node.tag.endswith(":timestamp") or re.fullmatch(r"0\d+", node.value):
            node.tag = "tag:yaml.org,2002:str"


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
