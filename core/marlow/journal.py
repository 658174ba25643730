"""An output folder's memory: whose it is, which files Marlow wrote, and which steps it finished.

The journal has a line of JSON for each event and only grows, so a kill can tear only its last line.
It is also the folder's lock, which the system releases however the process ends.
"""

import fcntl
import functools
import hashlib
import inspect
import io
import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, ParamSpec, TypeVar

from pydantic_core import to_json

from marlow.errors import file_error
from marlow.formats.files import announcing_outputs, clear_scratch, is_dash, writing
from marlow.formats.overwriting import refuse_overwrite

JOURNAL = "marlow.journal"
_HEADER = b'{"marlow_journal":1}\n'
_held = ContextVar("held", default=False)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Owner(NamedTuple):
    """Whose results a folder holds: a command's, on its main input."""

    command: str
    source: Path


def checksum(path: Path) -> str | None:
    """A file's SHA-256, or None if there is no such file to read."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


class Journal:
    """The events so far. Paths are kept relative to the folder, so that it can be moved."""

    def __init__(self, folder: Path, stream: BinaryIO) -> None:
        self._folder, self._stream = folder, stream
        self._written: set[tuple[str, str]] = set()
        self._steps: dict[str, dict[str, Any]] = {}
        self._owner: Owner | None = None
        stream.seek(0)
        text = stream.read()
        self._length = text.rfind(b"\n") + 1
        try:
            if not _HEADER.startswith(text[: len(_HEADER)]):
                raise ValueError
            for line in text[len(_HEADER) : self._length].splitlines():
                self._note(json.loads(line))
        except (ValueError, KeyError, TypeError) as error:
            cause = "is not a journal that this version of Marlow wrote; choose another folder"
            raise file_error(folder / JOURNAL, None, cause) from error

    def require_own(self, owner: Owner, outputs: Collection[Path]) -> None:
        """Stop if the folder has another owner, or if an output would replace others' work."""
        if self._owner and any((self._folder / name).exists() for name, _ in self._written):
            (command, source), given = self._owner, owner.source.resolve()
            # An input that has moved is known by its name. Pipes cannot be told apart.
            renamed = given.is_file() and source.name != given.name
            if command != owner.command or (source != given if source.is_file() else renamed):
                cause = f"holds the results of `marlow {command}` on {source}"
                raise file_error(self._folder, None, f"{cause}; choose another, or delete them")
        for path in outputs:
            self._require_replaceable(path)

    def has_finished(self, step: str, key: str) -> bool:
        """Whether the step was done with this key, and its outputs are as it left them."""
        event = self._steps.get(step)
        if not event or event["key"] != key:
            return False
        return all(checksum(self._folder / name) == sha for name, sha in event["outputs"].items())

    def result(self, step: str) -> Any:
        """What a finished step returned, as JSON's values."""
        return self._steps[step]["result"]

    def finish(self, step: str, key: str, outputs: Collection[Path], result: object) -> None:
        sums = {self._name(path): checksum(path) for path in outputs}
        self._add({"step": step, "key": key, "outputs": sums, "result": result})

    def begin(self, owner: Owner) -> None:
        source = owner.source.resolve()
        if (owner.command, source) != self._owner:
            name = os.path.relpath(source, self._folder.resolve())
            self._add({"command": owner.command, "source": name})

    @property
    def is_blank(self) -> bool:
        return not (self._written or self._steps)

    def claim(self, path: Path, scratch: Path) -> None:
        """Record a file before it takes its name, so that no kill can leave it unrecorded."""
        self._require_replaceable(path)
        with scratch.open("rb") as stream:
            os.fsync(stream.fileno())
        if (file := (self._name(path), checksum(scratch))) not in self._written:
            self._add({"file": file})

    def wrote(self, path: Path) -> bool:
        """Whether this file is as a command in this folder left it."""
        return (self._name(path), checksum(path)) in self._written

    def _require_replaceable(self, path: Path) -> None:
        if path.exists() and not self.wrote(path):
            cause = "this command did not write this, or it was edited"
            raise file_error(path, None, f"{cause}; move it, or choose another folder")

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)

    def _note(self, event: dict[str, Any]) -> None:
        if "file" in event:
            self._written.add(tuple(event["file"]))
        elif "step" in event:
            self._steps[event["step"]] = event
        else:
            self._owner = Owner(event["command"], (self._folder / event["source"]).resolve())

    def _add(self, event: dict[str, Any]) -> None:
        line = to_json(event, inf_nan_mode="constants", fallback=lambda array: array.tolist())
        text = (b"" if self._length else _HEADER) + line + b"\n"
        with writing(self._folder / JOURNAL):
            self._stream.truncate(self._length)  # Drops a torn line.
            done = 0
            while done < len(text):  # On a full disk, a short write comes before the error.
                done += self._stream.write(text[done:])
            os.fsync(self._stream.fileno())
        self._length += len(text)
        self._note(json.loads(line))


def read_journal(folder: Path) -> Journal:
    """The journal as it stands, with nothing written."""
    if not (folder / JOURNAL).exists():
        return Journal(folder, io.BytesIO())
    with writing(folder), (folder / JOURNAL).open("rb") as stream:
        _lock(folder, stream, fcntl.LOCK_SH)
        return Journal(folder, stream)


@contextmanager
def holding(folder: Path, owner: Owner, outputs: Collection[Path]) -> Iterator[Journal]:
    """Keep other runs out of the folder, and record each file that this block writes."""
    if is_dash(folder):
        raise file_error(folder, None, f"`{owner.command}` writes a folder, not standard output")
    if folder.is_file():
        raise file_error(folder, None, "cannot write: it is a file, and the output is a folder")
    with writing(folder):
        new = [each for each in (folder, *folder.parents) if not each.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        stream = (folder / JOURNAL).open("a+b", buffering=0)
    with stream:
        with writing(folder):
            _lock(folder, stream, fcntl.LOCK_EX)
            journal = Journal(folder, stream)
        token = _held.set(True)
        try:
            with writing(folder):
                journal.require_own(owner, outputs)
                journal.begin(owner)
                for path in outputs:
                    clear_scratch(path)
            with announcing_outputs(journal.claim):
                yield journal
        finally:
            _held.reset(token)
            if journal.is_blank:  # A command that wrote nothing leaves nothing.
                with suppress(OSError):
                    (folder / JOURNAL).unlink()
                    for each in new:
                        each.rmdir()


def holding_output(
    command: str, names: Collection[str]
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Make a function hold its folder `output`, where it writes `names`, for its first argument.

    As a step of a larger command, it is covered by that command's journal.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @functools.wraps(function)
        def held(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
            if _held.get():
                return function(*args, **options)
            given = inspect.signature(function).bind(*args, **options).arguments
            source, folder = Path(next(iter(given.values()))), Path(given["output"])
            outputs = [folder / name for name in names]
            refuse_overwrite(outputs, [source])
            with holding(folder, Owner(command, source), outputs):
                return function(*args, **options)

        return held

    return decorate


def _lock(folder: Path, stream: BinaryIO, mode: int) -> None:
    try:
        fcntl.flock(stream, mode | fcntl.LOCK_NB)
    except BlockingIOError as error:
        cause = "another run is using this folder; wait for it, or choose another"
        raise file_error(folder, None, cause) from error
