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
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, ParamSpec, TypeVar

from marlow.errors import file_error
from marlow.formats.files import fingerprint, is_dash, paths_of
from marlow.formats.json_values import plain_values
from marlow.formats.overwriting import check_outputs, require_writable
from marlow.formats.staging import (
    Batch,
    clear_scratch,
    current_batch,
    replacing,
    staged,
    together,
    writing,
)

JOURNAL = "marlow.journal"
#: Holds, by checksum, the files of finished steps until their run succeeds.
WAITING = ".marlow-waiting"
#: Holds, by checksum, the results that are too long for a line, such as predicted genes.
RESULTS = ".marlow-results"
_LONGEST_RESULT = 20_000
_HEADER = b'{"marlow_journal":1}\n'

_log = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Owner(NamedTuple):
    """Whose results a folder holds: a command's, on its main input."""

    command: str
    source: Path
    #: A checksum of the input. A pipe has none until it is read, and older journals state none.
    content: str | None = None

    def is_same(self, given: "Owner") -> bool:
        """Whether the results of `given` may take the place of this one's."""
        if self.command != given.command:
            return False
        in_place = self.source == given.source.resolve() and self.source.is_file()
        if self.command == "run" and in_place:  # A run follows changes to its file and inputs.
            return True
        if self.content:
            return given.content in (self.content, None)
        moved = self.source.name == given.source.name and not self.source.exists()
        return given.source.is_file() and (in_place or moved)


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

    def __init__(self, folder: Path, stream: BinaryIO, force: bool = False) -> None:
        self._folder, self._stream, self._force = folder, stream, force
        self._written: set[tuple[str, str]] = set()
        self._steps: dict[str, dict[str, Any]] = {}
        self._has_published = False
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

    def require_own(
        self, owner: Owner, outputs: Iterable[Path], inputs: Iterable[Path] = ()
    ) -> None:
        """Stop if the folder has another owner, or if an output may not be written."""
        has_results = any((self._folder / name).exists() for name, _ in self._written)
        if self._owner and has_results and not (self._force or self._owner.is_same(owner)):
            command, source, _ = self._owner
            cause = f"holds the results of `marlow {command}` on {source}"
            if command == owner.command:
                cause += ", and this input is not known to be the same"
            raise file_error(self._folder, None, f"{cause}; choose another folder, or use --force")
        check_outputs(outputs, inputs, self._force, self.wrote)

    @contextmanager
    def publishing(self, owner: Owner, keep: Collection[Path] = ()) -> Iterator[None]:
        """What this block writes appears together.

        With a command's first such block, the folder's earlier outputs go, but those in `keep`.
        Inside another, it joins that one.
        """
        with together() as batch:
            if batch.journaled:
                yield
                return
            batch.journaled = True
            batch.checks.append(functools.partial(self._claim, batch, owner, keep))
            yield
        self._has_published |= bool(batch.files)
        for path in batch.stale:
            for folder in Path(self._name(path)).parents[:-1]:
                with suppress(OSError):  # It stays unless it is empty.
                    (self._folder / folder).rmdir()

    def has_finished(self, step: str, key: str) -> bool:
        """Whether the step was done with this key, and its outputs are as it left them."""
        event = self._steps.get(step)
        if not event or event["key"] != key:
            return False
        if (stored := event.get("stored")) and checksum(self._folder / RESULTS / stored) != stored:
            return False
        return all(self._copy_of(name, sha) for name, sha in event["outputs"].items())

    def outputs(self, step: str) -> list[Path]:
        return [self._folder / name for name in self._steps[step]["outputs"]]

    def finish(self, step: str, key: str, outputs: Collection[Path], result: object) -> None:
        """Remember a step whose outputs have not yet appeared, so that a kill does not lose it."""
        sums = {self._name(path): checksum(staged(path)) for path in outputs}
        for path, sha in zip(outputs, sums.values(), strict=True):
            with writing(path):
                (self._folder / WAITING).mkdir(exist_ok=True)
                shutil.copyfile(staged(path), self._folder / WAITING / str(sha))
        self._add({"step": step, "key": key, "outputs": sums, **self._kept(result)})

    def _kept(self, result: object) -> dict[str, object]:
        """A short result itself, or else the checksum under which it is now stored."""
        if len(text := _encoded(result)) <= _LONGEST_RESULT:
            return {"result": result}
        sha = hashlib.sha256(text).hexdigest()
        with writing(self._folder / RESULTS):
            (self._folder / RESULTS).mkdir(exist_ok=True)
            (self._folder / RESULTS / sha).write_bytes(text)
        return {"stored": sha}

    def tidy(self) -> None:
        """After a success, remove what no later run can resume from."""
        shutil.rmtree(self._folder / WAITING, ignore_errors=True)
        current = {event.get("stored") for event in self._steps.values()}
        for path in (self._folder / RESULTS).glob("*"):
            if path.name not in current:
                with suppress(OSError):
                    path.unlink()

    def resume(self, step: str) -> Any:
        """Bring back a finished step's outputs. Returns its result, as JSON's values."""
        for name, sha in self._steps[step]["outputs"].items():
            if (copy := self._copy_of(name, sha)) and copy != self._folder / name:
                with replacing(self._folder / name) as scratch:
                    shutil.copyfile(copy, scratch)
        if stored := self._steps[step].get("stored"):
            return json.loads((self._folder / RESULTS / stored).read_bytes())
        return self._steps[step]["result"]

    def _copy_of(self, name: str, sha: str) -> Path | None:
        places = self._folder / name, self._folder / WAITING / sha
        return next((path for path in places if checksum(path) == sha), None)

    @property
    def is_blank(self) -> bool:
        return not (self._written or self._steps)

    def _claim(self, batch: Batch, owner: Owner, keep: Collection[Path]) -> None:
        """Record files before they take their names, so that no kill can leave one unrecorded."""
        if not batch.files:
            return
        if not owner.content:
            owner = owner._replace(content=fingerprint(owner.source))
        self.require_own(owner, batch.files)
        if not self._has_published:
            batch.stale = self._stale([*keep, *batch.files])
        for path in batch.stale:
            require_writable(path)
        if (owner := owner._replace(source=owner.source.resolve())) != self._owner:
            name = os.path.relpath(owner.source, self._folder.resolve())
            self._add({"command": owner.command, "source": name, "content": owner.content})
        for path, scratch in batch.files.items():
            with writing(path), scratch.open("rb") as stream:
                os.fsync(stream.fileno())
            if (file := (self._name(path), checksum(scratch))) not in self._written:
                self._add({"file": file})

    def _stale(self, current: Collection[Path]) -> list[Path]:
        """The other outputs in the folder. One that was edited is its editor's, and stays."""
        kept = {path.resolve() for path in current}
        stale = []
        for name in sorted({name for name, _ in self._written}):
            path = self._folder / name
            if path.resolve() in kept or not path.is_file() or name.startswith(("/", "..")):
                continue
            if self.wrote(path):
                stale.append(path)
            else:
                _log.warning("%s was edited, so it stays; it is no part of the new results", path)
        return stale

    def wrote(self, path: Path) -> bool:
        """Whether this file is as a command in this folder left it."""
        return (self._name(path), checksum(path)) in self._written

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)

    def _note(self, event: dict[str, Any]) -> None:
        if "file" in event:
            self._written.add(tuple(event["file"]))
        elif "step" in event:
            self._steps[event["step"]] = event
        else:
            source = (self._folder / event["source"]).resolve()
            self._owner = Owner(event["command"], source, event.get("content"))

    def _add(self, event: dict[str, Any]) -> None:
        line = _encoded(event)
        text = (b"" if self._length else _HEADER) + line + b"\n"
        with writing(self._folder / JOURNAL):
            self._stream.truncate(self._length)  # Drops a torn line.
            done = 0
            while done < len(text):  # On a full disk, a short write comes before the error.
                done += self._stream.write(text[done:])
            os.fsync(self._stream.fileno())
        self._length += len(text)
        self._note(json.loads(line))


def read_journal(folder: Path, force: bool = False) -> Journal:
    """The journal as it stands, with nothing written."""
    if not (folder / JOURNAL).exists():
        return Journal(folder, io.BytesIO(), force)
    with writing(folder), (folder / JOURNAL).open("rb") as stream:
        _lock(folder, stream, fcntl.LOCK_SH)
        return Journal(folder, stream, force)


@contextmanager
def holding(
    folder: Path,
    owner: Owner,
    outputs: Collection[Path],
    force: bool = False,
    inputs: Collection[Path] = (),
) -> Iterator[Journal]:
    """Keep other runs out of the folder, once it is clear that `outputs` may be written there."""
    if is_dash(folder):
        raise file_error(folder, None, f"`{owner.command}` writes a folder, not standard output")
    if folder.is_file():
        raise file_error(folder, None, "cannot write: it is a file, and the output is a folder")
    require_writable(folder / JOURNAL)
    with writing(folder):
        new = [each for each in (folder, *folder.parents) if not each.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        stream = (folder / JOURNAL).open("a+b", buffering=0)
    with stream:
        with writing(folder):
            _lock(folder, stream, fcntl.LOCK_EX)
            journal = Journal(folder, stream, force)
        try:
            with writing(folder):
                journal.require_own(owner, outputs, inputs)
                for path in outputs:
                    clear_scratch(path)
            yield journal
            journal.tidy()
        finally:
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
            if (batch := current_batch.get()) and batch.journaled:
                return function(*args, **options)
            given = inspect.signature(function).bind(*args, **options).arguments
            source, folder = paths_of(next(iter(given.values())))[0], Path(given["output"])
            owner = Owner(command, source, fingerprint(source))
            # Any argument may be an input that lies in the folder.
            named = [each if isinstance(each, list | tuple) else [each] for each in given.values()]
            named.append(getattr(given.get("evidence"), "paths", ()))
            inputs = [Path(each) for each in chain(*named) if isinstance(each, str | os.PathLike)]
            outputs, force = [folder / name for name in names], given.get("force", False)
            with (
                holding(folder, owner, outputs, force, inputs) as journal,
                journal.publishing(owner, inputs),
            ):
                return function(*args, **options)

        return held

    return decorate


def _encoded(value: object) -> bytes:
    return json.dumps(plain_values(value), separators=(",", ":")).encode()


def _lock(folder: Path, stream: BinaryIO, mode: int) -> None:
    try:
        fcntl.flock(stream, mode | fcntl.LOCK_NB)
    except BlockingIOError as error:
        cause = "another run is using this folder; wait for it, or choose another"
        raise file_error(folder, None, cause) from error
