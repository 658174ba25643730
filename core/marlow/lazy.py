"""Names that a module imports only on first use, so that commands start quickly."""

import ast
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from pathlib import Path


def on_first_use(module: str, file: str, names: Collection[str]) -> Callable[[str], object]:
    """The `__getattr__` of a module, which imports some of its `names` under `TYPE_CHECKING`.

    Their homes are read from there, so what a type checker has passed cannot be missing.
    """

    def attribute(name: str) -> object:
        if name not in names:
            raise AttributeError(f"module '{module}' has no attribute '{name}'")
        home, own_name = _imports(file)[name]
        return getattr(import_module(home), own_name)

    return attribute


@cache
def _imports(file: str) -> dict[str, tuple[str, str]]:
    blocks = (each for each in ast.parse(Path(file).read_bytes()).body if isinstance(each, ast.If))
    return {
        alias.asname or alias.name: (str(line.module), alias.name)
        for block in blocks
        for line in block.body
        if isinstance(line, ast.ImportFrom)
        for alias in line.names
    }
