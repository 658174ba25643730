"""Keeping outputs off inputs, and off each other."""

import os
from collections.abc import Iterable
from pathlib import Path

from marlow.errors import file_error
from marlow.formats.files import FilePath


def refuse_overwrite(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Stop if an output is an input or another output, under any name. None is skipped."""
    taken = {_identity(path): "an input" for path in inputs if path}
    for path in filter(None, outputs):
        if role := taken.get(identity := _identity(path)):
            raise file_error(path, None, f"is also {role}; choose another name for the output")
        taken[identity] = "another output"


def _identity(path: FilePath) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
