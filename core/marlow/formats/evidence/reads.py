"""Streaming reads or assembled transcripts from FASTA, FASTQ and unaligned BAM."""

import re
from collections.abc import Iterator
from itertools import chain, starmap
from typing import NamedTuple

from marlow.errors import file_error
from marlow.formats.evidence.bam import unaligned_reads
from marlow.formats.evidence.fasta_records import COMMENT_MARKS, Molecule, fasta_records
from marlow.formats.evidence.forms import Form, file_of, form_of
from marlow.formats.fasta import NUCLEOTIDES
from marlow.formats.files import FilePath, read_lines

#: How Illumina's programs and the read archives mark a second mate.
_SECOND_MATE = re.compile(r"\S+/2(\s|$)|\S+\s(\S+/2$|2:[YN]:)")
#: Titin's has 110,000 bases.
_TRANSCRIPT = Molecule("transcript", "a nucleotide", NUCLEOTIDES + b"*.", 1_000_000)

_Lines = Iterator[tuple[int, str]]


class Read(NamedTuple):
    name: str
    letters: str
    second_mate: bool


def read_reads(path: FilePath) -> Iterator[Read]:
    """Of two reads in a row with one name, the later is a second mate too."""
    if form_of(path) is Form.UNALIGNED_BAM:
        for read in starmap(Read, unaligned_reads(file_of(path), path)):
            if len(read.letters) > _TRANSCRIPT.longest:
                raise file_error(path, None, f"'{read.name}': {_TRANSCRIPT.too_long}")
            yield read
        return
    # Joined files have a byte-order mark each.
    lines: _Lines = enumerate((line.lstrip("\ufeff").strip() for line in read_lines(path)), 1)
    filled = (each for each in lines if each[1] and not each[1].startswith(COMMENT_MARKS))
    if not (first := next(filled, None)):
        return
    records, previous = _fasta if first[1][0] == ">" else _fastq, None
    for header, letters in records(chain([first], lines), path):
        name = header.split(maxsplit=1)[:1]
        second_mate = name == previous or bool(_SECOND_MATE.match(header))
        yield Read("".join(name), letters, second_mate)
        previous = name


def _fasta(lines: _Lines, path: FilePath) -> Iterator[tuple[str, str]]:
    return ((header, bases.decode()) for header, bases in fasta_records(lines, path, _TRANSCRIPT))


def _fastq(lines: _Lines, path: FilePath) -> Iterator[tuple[str, str]]:
    for number, header in lines:
        if not header:
            continue
        letters, line = "", ""
        for _, line in lines:
            if line.startswith("+"):
                break
            letters += line
            if len(letters) > _TRANSCRIPT.longest:
                raise file_error(path, number, _TRANSCRIPT.too_long)
        missing = len(letters)
        while missing > 0 and (qualities := next(lines, None)):
            missing -= len(qualities[1])
        if missing or header[0] != "@" or not line.startswith("+"):
            raise file_error(path, number, "this is not a whole FASTQ record; is the file damaged?")
        yield header[1:], letters
