"""Files of genes carry their own checksum, as a curator's moved exon leaves no other trace."""

import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from marlow.formats.files import FilePath, read_lines, write_text

_SEAL = "#!marlow-checksum "
#: Flat files and feature tables have the checksum in place of these zeros, in their first lines.
BLANK_STAMP = "marlow-checksum-00000000"
_STAMP = re.compile(r"(COMMENT {5}|CC {3}|>Feature \S+ )marlow-checksum-([0-9a-f]{8})\n")
_STAMP_WITHIN = 1000  # Lines, as the authors come first.


@contextmanager
def write_sealed(path: FilePath) -> Iterator[TextIO]:
    """Write GFF3 or GTF, with the checksum after the directives, where tabix expects comments."""
    with _checksummed(path) as (text, stream):
        yield text
        seal = f"{_SEAL}{_checksum(_blocks(text))}\n"
        text.seek(0)
        while (line := text.readline()).startswith("#"):
            stream.write(line)
        stream.write(seal + line)


@contextmanager
def write_stamped(path: FilePath) -> Iterator[TextIO]:
    """Write a flat file or a feature table, and fill in its `BLANK_STAMP`."""
    with _checksummed(path) as (text, stream):
        yield text
        checksum = _checksum(_blocks(text))
        text.seek(0)
        while (line := text.readline()) and not _STAMP.fullmatch(line):
            stream.write(line)
        stream.write(_STAMP.sub(rf"\1marlow-checksum-{checksum}\n", line))


@contextmanager
def _checksummed(path: FilePath) -> Iterator[tuple[TextIO, TextIO]]:
    """A draft and the file. What is left unread of the draft is copied to the file."""
    with (
        write_text(path) as stream,
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as text,
    ):
        yield text, stream
        shutil.copyfileobj(text, stream)


def _blocks(text: TextIO) -> Iterator[str]:
    text.seek(0)
    return iter(lambda: text.read(1 << 20), "")


def has_intact_seal(path: Path) -> bool:
    for line in islice(read_lines(path), _STAMP_WITHIN):
        if stamp := _STAMP.fullmatch(line):
            blank = f"{stamp[1]}{BLANK_STAMP}\n"
            return stamp[2] == _checksum(blank if e == line else e for e in read_lines(path))
    line = next((e for e in read_lines(path) if e.startswith(_SEAL) or e[0] != "#"), "")
    return line.startswith(_SEAL) and (
        line == f"{_SEAL}{_checksum(e for e in read_lines(path) if e != line)}\n"
    )


def _checksum(lines: Iterable[str]) -> str:
    checksum = 0
    for line in lines:
        checksum = zlib.crc32(line.encode(), checksum)
    return f"{checksum:08x}"
