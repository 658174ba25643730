"""Keeping outputs off inputs, and off each other."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from marlow.errors import file_error
from marlow.formats.files import STANDARD_INPUT, FilePath, input_path, is_dash


def refuse_overwrite(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Stop if an output is an input or another output, under any name. None is skipped."""
    sources = [os.fspath(input_path(path)) for path in inputs if path]
    if sources.count(STANDARD_INPUT) > 1:
        raise file_error("-", None, "only one input can come from standard input")
    taken = {_identity(path): "an input" for path in sources}
    for path in filter(None, outputs):
        if role := taken.get(identity := _identity("/dev/stdout" if is_dash(path) else path)):
            raise file_error(path, None, f"is also {role}; choose another name for the output")
        taken[identity] = "another output"


def require_writable(path: FilePath) -> None:
    """Stop now if an output could not be written once the work is done. Nothing is left behind."""
    if is_dash(path):
        return
    if Path(path).is_dir():
        raise file_error(path, None, "cannot write: it is a folder")
    if Path(path).exists() and not Path(path).is_file():
        return  # A device or a pipe.
    try:
        folder = next(each for each in Path(os.path.realpath(path)).parents if each.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise file_error(path, None, f"cannot write: {error.strerror}") from error


def _identity(path: FilePath) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
