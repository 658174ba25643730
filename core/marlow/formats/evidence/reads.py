"""Streaming reads or assembled transcripts from FASTA and FASTQ."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from marlow.errors import file_error
from marlow.formats.files import FilePath, read_lines

#: How Illumina's programs and the read archives mark a second mate.
_SECOND_MATE = re.compile(r"\S+/2(\s|$)|\S+\s(\S+/2$|2:[YN]:)")

_Lines = Iterator[tuple[int, str]]


class Read(NamedTuple):
    letters: str
    second_mate: bool


def read_reads(path: FilePath) -> Iterator[Read]:
    """Of two reads in a row with one name, the later is a second mate too."""
    lines: _Lines = enumerate(map(str.strip, read_lines(path)), 1)
    if not (first := next((each for each in lines if each[1]), None)):
        return
    lines, previous = chain([first], lines), ""
    for header, letters in _fasta(lines) if first[1][0] == ">" else _fastq(lines, path):
        name = header.split(maxsplit=1)[0]
        yield Read(letters, name == previous or bool(_SECOND_MATE.match(header)))
        previous = name


def _fasta(lines: _Lines) -> Iterator[tuple[str, str]]:
    header, parts = next(lines)[1], list[str]()
    for _, line in lines:
        if line.startswith(">"):
            yield header, "".join(parts)
            header, parts = line, []
        else:
            parts += line.split()
    yield header, "".join(parts)


def _fastq(lines: _Lines, path: FilePath) -> Iterator[tuple[str, str]]:
    for number, header in lines:
        if not header:
            continue
        letters, line = "", ""
        for _, line in lines:
            if line.startswith("+"):
                break
            letters += line
        missing = len(letters)
        while missing > 0 and (qualities := next(lines, None)):
            missing -= len(qualities[1])
        if missing or header[0] != "@" or not line.startswith("+"):
            raise file_error(path, number, "this is not a whole FASTQ record; is the file damaged?")
        yield header, letters
