"""Outputs wait under scratch names, and take their own together once the work has succeeded."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from marlow.errors import file_error


@dataclass
class Batch:
    """The changes that are waiting."""

    #: The scratch file of each output.
    files: dict[Path, Path] = field(default_factory=dict)
    #: Earlier outputs that go as these come.
    stale: list[Path] = field(default_factory=list)
    #: Called before anything changes. An error in one drops the batch.
    checks: list[Callable[[], None]] = field(default_factory=list)
    #: Whether a folder's journal decides what may be replaced.
    journaled: bool = False
    #: The SHA-256 of what came through each pipe, which cannot be read again.
    piped: dict[str, str] = field(default_factory=dict)
    new_folders: list[Path] = field(default_factory=list)

    def add(self, path: Path) -> Path:
        """An empty scratch file for this output, with the permissions of the file it replaces."""
        target = _real(path)
        self.new_folders += [each for each in target.parents if not each.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = self.files[path] = target.with_name(f".{os.getpid()}.{target.name}")
        scratch.write_bytes(b"")
        if target.exists():
            status = target.stat()
            for user in (-1, status.st_uid):  # Only root may give a file away.
                with suppress(OSError):
                    os.chown(scratch, user, status.st_gid)
            with suppress(PermissionError):  # Some file systems have no permissions.
                shutil.copystat(target, scratch)
                scratch.touch()
        return scratch

    def publish(self) -> None:
        for check in self.checks:
            check()
        for path in self.stale:
            with writing(path):
                path.unlink(missing_ok=True)
        for path, scratch in self.files.items():
            with writing(path):
                scratch.replace(_real(path))

    def clear(self) -> None:
        for scratch in self.files.values():
            with suppress(OSError):
                scratch.unlink()
        for folder in sorted(self.new_folders, reverse=True):
            with suppress(OSError):  # It stays unless it is empty.
                folder.rmdir()


current_batch: ContextVar[Batch | None] = ContextVar("batch", default=None)


@contextmanager
def together() -> Iterator[Batch]:
    """What this block or function writes appears when it ends, and not at all if it fails.

    Inside another such block, it joins that one.
    """
    if batch := current_batch.get():
        yield batch
        return
    token = current_batch.set(batch := Batch())
    try:
        yield batch
        batch.publish()
    finally:
        current_batch.reset(token)
        batch.clear()


@contextmanager
def apart() -> Iterator[None]:
    """What this block writes does not wait for the work around it."""
    token = current_batch.set(None)
    try:
        yield
    finally:
        current_batch.reset(token)


def staged(path: Path) -> Path:
    """Where the newest content of a file is, so that a step can read an earlier step's output."""
    batch = current_batch.get()
    return batch.files.get(path, path) if batch else path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block and its batch succeed."""
    with together() as batch, writing(path):
        # A device or a pipe is written to, never replaced.
        yield path if path.exists() and not path.is_file() else batch.add(path)


def clear_scratch(path: Path) -> None:
    """Remove what killed writers of `path` left. The caller knows that none is still alive."""
    target = _real(path)
    for scratch in target.parent.glob(".*"):
        process, _, name = scratch.name[1:].partition(".")
        if process.isdigit() and name == target.name:
            scratch.unlink()


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """A failure to write a file in this block becomes an error naming it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise file_error(path, None, f"cannot write: {error.strerror or error}") from error


def _real(path: Path) -> Path:
    """A link stays a link."""
    return Path(os.path.realpath(path))
