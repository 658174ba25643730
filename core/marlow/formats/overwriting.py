"""Keeping outputs off inputs, off each other, and off files that are not Marlow's."""

import os
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from marlow.errors import file_error
from marlow.formats.authorship import is_marlows
from marlow.formats.files import STANDARD_INPUT, FilePath, fingerprint, input_path, is_dash
from marlow.formats.staging import Batch, current_batch, writing

NOT_OURS = "Marlow did not write this, or it was edited"


def check_outputs(
    outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None], force: bool
) -> None:
    """Stop unless these files may be written. `force` gives up what others wrote in them.

    In a batch they are checked again at its end, as the work may take hours.
    """
    paths, batch = list(filter(None, outputs)), current_batch.get()
    refuse_overwrite(paths, inputs)
    for path in paths:
        require_writable(path)
        if not (force or is_dash(path) or (batch and batch.journaled)):
            _require_ours(Path(path), None)
            if batch:
                batch.checks.append(partial(_require_ours, Path(path), batch))


def _require_ours(path: Path, batch: Batch | None) -> None:
    if not path.is_file():
        return
    if not is_marlows(path):
        raise file_error(path, None, f"{NOT_OURS}; choose another name, or use --force")
    if batch and batch.piped and path.stat().st_size and fingerprint(path) in batch.piped.values():
        raise file_error(path, None, "is also the piped input; choose another name for the output")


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
    with writing(path):
        if Path(path).is_dir():
            raise file_error(path, None, "cannot write: it is a folder")
        if Path(path).exists() and not Path(path).is_file():
            return  # A device or a pipe.
        folder = next(each for each in Path(os.path.realpath(path)).parents if each.exists())
        for each, name in (Path(path), "it"), (folder, "its folder"):
            # The system would let root write anywhere, and anyone rename over a read-only file.
            if each.exists() and not (each.stat().st_mode & 0o222 and os.access(each, os.W_OK)):
                raise file_error(path, None, f"cannot write: {name} is read-only")
        tempfile.TemporaryFile(dir=folder).close()


def _identity(path: FilePath) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
