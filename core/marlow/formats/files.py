"""Opening inputs, and writing outputs whole or not at all."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias

from xopen import xopen

from marlow.errors import file_error

FilePath: TypeAlias = str | os.PathLike[str]

_listener: ContextVar[Callable[[Path, Path], None] | None] = ContextVar("listener", default=None)

STANDARD_INPUT = "/dev/stdin"


def is_dash(path: FilePath) -> bool:
    """Whether this name stands for standard input or output."""
    return os.fspath(path) == "-"


def input_path(path: FilePath) -> FilePath:
    """The path to open for an input, which may be `-`."""
    return STANDARD_INPUT if is_dash(path) else path


@contextmanager
def read_text(path: FilePath) -> Iterator[TextIO]:
    """Open a text file, compressed or not."""
    with reading(path), xopen(input_path(path), "rt", encoding="utf-8-sig", threads=0) as stream:
        yield stream


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """A failure to read a file in this block becomes an error naming it."""
    try:
        yield
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise file_error(path, None, getattr(error, "strerror", None) or str(error)) from error


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds."""
    target = Path(os.path.realpath(path))  # A link stays a link.
    scratch = target.with_name(f".{os.getpid()}.{target.name}")
    with writing(path):
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)  # A device or a pipe is written to, never replaced.
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if listener := _listener.get():
                listener(Path(path), scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def clear_scratch(path: FilePath) -> None:
    """Remove what killed writers of `path` left. The caller knows that none is still alive."""
    target = Path(os.path.realpath(path))
    for scratch in target.parent.glob(".*"):
        process, _, name = scratch.name[1:].partition(".")
        if process.isdigit() and name == target.name:
            scratch.unlink()


@contextmanager
def announcing_outputs(listener: Callable[[Path, Path], None]) -> Iterator[None]:
    """In this block, `listener` gets each output and its scratch file just before the renaming."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """A failure to write a file in this block becomes an error naming it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise file_error(path, None, f"cannot write: {error.strerror or error}") from error


@contextmanager
def write_text(path: FilePath) -> Iterator[TextIO]:
    """Write a text file, compressed if its name says so."""
    if is_dash(path):
        yield sys.stdout
        sys.stdout.flush()
        return
    with replacing(path) as scratch, xopen(scratch, "wt", newline="\n", threads=0) as stream:
        yield stream


@contextmanager
def write_bytes(path: FilePath) -> Iterator[BinaryIO]:
    """Write a binary file."""
    if is_dash(path):
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    with replacing(path) as scratch, scratch.open("wb") as stream:
        yield stream
