"""Opening inputs, and writing outputs whole or not at all."""

import hashlib
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias

from xopen import xopen

from marlow.errors import MarlowError, file_error
from marlow.formats.staging import current_batch, replacing, staged
from marlow.formats.unpacking import Unpacked, unpacking

FilePath: TypeAlias = str | os.PathLike[str]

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


def as_text(name: str) -> str:
    """A file's name as a label that charts and models can hold, even if it is not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def input_path(path: FilePath) -> FilePath:
    """The path to open for an input, which may be `-`."""
    return STANDARD_INPUT if is_dash(path) else path


@contextmanager
def _read_bytes(path: FilePath) -> Iterator[Unpacked]:
    file, batch = staged(Path(input_path(path))), current_batch.get()
    digest = None if file.is_file() else hashlib.sha256()
    with unpacking(file, digest) as data:
        yield data
    if batch and digest:
        batch.piped[os.fspath(file)] = digest.hexdigest()


def first_bytes(path: FilePath) -> bytes:
    """The start of a file, unpacked."""
    with _read_bytes(path) as data:
        return data.head


def paths_of(files: FilePath | Iterable[FilePath]) -> list[Path]:
    """From one file or several."""
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise MarlowError("at least one input file is needed")
    return paths


def fingerprint(path: FilePath) -> str | None:
    """The SHA-256 of a file's unpacked content. A pipe has one once this batch has read it."""
    file, batch = Path(input_path(path)), current_batch.get()
    if not file.is_file():
        return batch.piped.get(os.fspath(file)) if batch else None
    with reading(path), unpacking(file, digest := hashlib.sha256()) as data:
        while data.read(1 << 20):
            pass
    return digest.hexdigest()


@contextmanager
def read_text(path: FilePath) -> Iterator[TextIO]:
    """Open a text file, compressed or not."""
    with reading(path), _read_bytes(path) as data:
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


def read_whole(path: FilePath, until: str | None) -> bytes:
    """Such a file as UTF-8 with Unix line ends. Reading stops soon after the text `until`."""
    text, sequences = io.BytesIO(), False
    with read_text(path) as stream:
        while block := stream.read(1 << 20):
            block += stream.readline(LONGEST_LINE + 1)
            # A chromosome may be on one line.
            sequences = sequences or (not until and ">" in block and "\n>" in f"\n{block}")
            if not sequences and len(block) - block.rfind("\n", 0, -1) - 1 > LONGEST_LINE:
                number = text.getvalue().count(b"\n") + block.count("\n", 0, -1) + 1
                raise file_error(path, number, f"is longer than {LONGEST_LINE:,} characters")
            text.write(block.encode())
            if until and until in block:
                break
    return text.getvalue()


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """A failure to read a file in this block becomes an error naming it."""
    try:
        yield
    except OSError as error:
        raise file_error(path, None, error.strerror or str(error)) from error


@contextmanager
def write_text(path: FilePath) -> Iterator[TextIO]:
    """Write a text file, compressed if its name says so."""
    if is_dash(path):
        yield sys.stdout
        sys.stdout.flush()
        return
    with (
        replacing(Path(path)) as scratch,
        # A report may quote a file name that is not UTF-8.
        xopen(scratch, "wt", errors="backslashreplace", newline="\n", threads=0) as stream,
    ):
        yield stream


@contextmanager
def write_bytes(path: FilePath) -> Iterator[BinaryIO]:
    """Write a binary file."""
    if is_dash(path):
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    with replacing(Path(path)) as scratch, scratch.open("wb") as stream:
        yield stream
