"""A run folder's memory: which files Marlow wrote, and which steps it finished.

The journal has a line of JSON for each event and only grows, so a kill can tear only its last line.
It is also the folder's lock, which the system releases however the process ends.
"""

import fcntl
import hashlib
import io
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import to_json

from marlow.errors import file_error
from marlow.formats.files import announcing_outputs, clear_scratch, writing

JOURNAL = "marlow.journal"
_HEADER = b'{"marlow_journal":1}\n'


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
        self._run_file: str | None = None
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

    def require_own(self, run_file: Path, outputs: Collection[Path]) -> None:
        """Stop if the folder is another run file's, or if an output would replace others' work."""
        owner = (self._folder.resolve() / (self._run_file or "")).resolve()
        if self._run_file and owner.is_file() and not owner.samefile(run_file):
            cause = f"holds the run of {owner}; choose another folder"
            raise file_error(self._folder, None, cause)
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

    def begin(self, run_file: Path) -> None:
        name = os.path.relpath(run_file.resolve(), self._folder.resolve())
        if name != self._run_file:
            self._add({"run_file": name})

    def claim(self, path: Path, scratch: Path) -> None:
        """Record a file before it takes its name, so that no kill can leave it unrecorded."""
        self._require_replaceable(path)
        with scratch.open("rb") as stream:
            os.fsync(stream.fileno())
        if (file := (self._name(path), checksum(scratch))) not in self._written:
            self._add({"file": file})

    def _require_replaceable(self, path: Path) -> None:
        if path.exists() and (self._name(path), checksum(path)) not in self._written:
            cause = "Marlow did not write this, or it was edited; move it, or choose another folder"
            raise file_error(path, None, cause)

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)

    def _note(self, event: dict[str, Any]) -> None:
        if "file" in event:
            self._written.add(tuple(event["file"]))
        elif "step" in event:
            self._steps[event["step"]] = event
        else:
            self._run_file = event["run_file"]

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
def holding(folder: Path, run_file: Path, outputs: Collection[Path]) -> Iterator[Journal]:
    """Keep other runs out of the folder, and record each file that this block writes."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        stream = (folder / JOURNAL).open("a+b", buffering=0)
    with stream:
        with writing(folder):
            _lock(folder, stream, fcntl.LOCK_EX)
            journal = Journal(folder, stream)
            journal.require_own(run_file, outputs)
            journal.begin(run_file)
            for path in outputs:
                clear_scratch(path)
        with announcing_outputs(journal.claim):
            yield journal


def _lock(folder: Path, stream: BinaryIO, mode: int) -> None:
    try:
        fcntl.flock(stream, mode | fcntl.LOCK_NB)
    except BlockingIOError as error:
        cause = "another run is using this folder; wait for it, or choose another"
        raise file_error(folder, None, cause) from error
