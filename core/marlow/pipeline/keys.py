"""Keys, which change whenever a step's results could."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

from marlow.formats.files import input_path, reading
from marlow.genes.model.trained import Model
from marlow.journal import checksum
from marlow.pipeline.options import GeneModel
from marlow.pipeline.step import Step
from marlow.plugin.base import Plugin, Settings
from marlow.plugin.registry import version_of


def paths_in(value: object, *, models: bool = True) -> Iterator[Path]:
    """The files that some options name."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, GeneModel):
        yield from [value.path] if value.path and models else []
    elif isinstance(value, list | tuple):
        for each in value:
            yield from paths_in(each, models=models)
    elif isinstance(value, Mapping) or _has_inputs(value):
        yield from paths_in(list(dict(value).values()), models=models)  # type: ignore[call-overload]


class Keys:
    """Makes keys, reading each input once."""

    def __init__(self) -> None:
        self._version = version("marlow")
        self._checksums: dict[Path, str | None] = {}

    def checksum(self, path: Path) -> str | None:
        """None for a pipe. A folder's covers its files."""
        if path not in self._checksums:
            with reading(path):
                Path(input_path(path)).stat()
            walk = os.walk(path, followlinks=True)
            files = sorted(Path(folder, name) for folder, _, names in walk for name in names)
            inside = [(str(f.relative_to(path).parent), f) for f in files if f.is_file()]
            self._checksums[path] = self.of(inside) if inside else checksum(path)
        return self._checksums[path]

    def of(self, *ingredients: object) -> str:
        text = json.dumps([self._version, *ingredients], default=self._described)
        # A default of 0 comes back from a written run file as 0.0.
        text = json.dumps(json.loads(text, parse_float=_plain_number))
        return hashlib.sha256(text.encode()).hexdigest()

    def _described(self, value: object) -> object:
        """A pipe or a model in memory cannot be known again, so it gets a key of its own."""
        if isinstance(value, Path):
            # The name counts too, as it can give a format or a species.
            return value.name, self.checksum(value) or uuid.uuid4().hex
        if isinstance(value, GeneModel):
            known = value.path or uuid.uuid4().hex if isinstance(value.source, Model) else None
            return known, value.config
        if isinstance(value, Plugin):
            options = dict(value) if isinstance(value, Step) else value.model_dump(mode="json")
            return value.name, version_of(value), options
        if isinstance(value, Settings):
            return dict(value)
        return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)


def _plain_number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number


def _has_inputs(value: object) -> bool:
    return isinstance(value, Step) or (
        isinstance(value, Settings) and not isinstance(value, Plugin)
    )
