"""Opening inputs, and writing outputs whole or not at all."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias

from xopen import xopen

from marlow.errors import file_error

FilePath: TypeAlias = str | os.PathLike[str]

_listener: ContextVar[Callable[[Path, Path], None] | None] = ContextVar("listener", default=None)

STANDARD_INPUT = "/dev/stdin"
#: In characters. It keeps a file without line ends from filling the memory.
LONGEST_LINE = 10_000_000

_NOT_UTF8 = "is not UTF-8 text; save it as plain text with the encoding UTF-8"
#: What users give in place of a text file, by its first bytes.
_BINARY = {
    b"BAM\1": "BAM, which is read only as transcripts (--transcripts)",
    b"CRAM\3": "CRAM, which is read only as transcripts (--transcripts)",
    b"\x26\xfc\x8f\x88": "bigWig; convert it with bigWigToBedGraph",
    b"\xeb\xf2\x89\x87": "bigBed; convert it with bigBedToBed",
    b"\x43\x27\x41\x1a": "2bit; convert it with twoBitToFa",
    b"PK\3\4": "a zip archive or a workbook; unpack it, or save it as tab-delimited text",
    b"\xd0\xcf\x11\xe0": "an Office document; save it as plain or tab-delimited text",
}


def is_dash(path: FilePath) -> bool:
    """Whether this name stands for standard input or output."""
    return os.fspath(path) == "-"


def input_path(path: FilePath) -> FilePath:
    """The path to open for an input, which may be `-`."""
    return STANDARD_INPUT if is_dash(path) else path


class _Unpacked(io.BufferedIOBase):
    """The bytes of a file. It shows the first few ahead, and knows the line that it has reached."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.head = self._unread = self._unpack(512)
        #: Where the latest block starts.
        self.line = 1
        self._latest = b""

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        self.line += self._latest.count(b"\n")
        self._latest, self._unread = self._unread + self._unpack(size or -1), b""
        return self._latest

    read1 = read

    def _unpack(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has an error class of its own.
            raise OSError(f"damaged or cut short: {error}") from error


def first_bytes(path: FilePath) -> bytes:
    """The start of a file, unpacked."""
    with xopen(path, "rb", threads=0) as stream:
        return _Unpacked(stream).head


@contextmanager
def read_text(path: FilePath) -> Iterator[TextIO]:
    """Open a text file, compressed or not."""
    with reading(path), xopen(input_path(path), "rb", threads=0) as stream:
        data = _Unpacked(stream)
        for magic, kind in _BINARY.items():
            if data.head.startswith(magic):
                raise file_error(path, None, f"this is {kind}")
        if b"\0" in data.head:
            raise file_error(path, None, _NOT_UTF8)
        try:
            yield io.TextIOWrapper(data, "utf-8-sig")  # type: ignore[type-var]
        except UnicodeDecodeError as error:
            line = data.line + error.object.count(b"\n", 0, error.start)
            raise file_error(path, line, _NOT_UTF8) from error


def read_lines(path: FilePath) -> Iterator[str]:
    """The lines of a text file in a format whose lines are short."""
    with read_text(path) as stream:
        for number, line in enumerate(iter(partial(stream.readline, LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise file_error(path, number, f"is longer than {LONGEST_LINE:,} characters")
            yield line


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """A failure to read a file in this block becomes an error naming it."""
    try:
        yield
    except OSError as error:
        raise file_error(path, None, error.strerror or str(error)) from error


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
