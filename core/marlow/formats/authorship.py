"""Telling by its content whether a file is as Marlow wrote it.

Genes are what people curate, and a moved exon leaves no other trace, so their files carry a
checksum in a comment. Other files, and genes without one, are known by the form of each line.
"""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from marlow.errors import MarlowError
from marlow.formats.files import FilePath, read_lines, write_text

_SEAL = "#!marlow-checksum "
#: Flat files and feature tables have the checksum in place of these zeros, in their first lines.
BLANK_STAMP = "marlow-checksum-00000000"
_STAMP = re.compile(r"(COMMENT {5}|CC {3}|>Feature \S+ )marlow-checksum-([0-9a-f]{8})\n")
_STAMP_WITHIN = 50
_ROW = r"[^\t]+\tMarlow\t\w+\t\d+\t\d+\t[-\d.e]+\t[-+.]\t[.012]\t"
_TAG = (
    r"((ID|Parent|partial|start_range|end_range|locus_tag|transcript_id|protein_id|qvalue|windows"
    r"|best_window|structure|ncRNA_class|known_family|known_gene)=[^;]*"
    r"|product=(hypothetical protein|predicted structured RNA))"
)
_GTF = rf'{_ROW}gene_id "[^"]*"; transcript_id "[^"]*";'
_NAME = r">\S+\.g\d+\.t\d+( \[locus_tag=\w+\])?"
#: The first line and every other line: of GFF3, GTF, FASTA, MAF and a table of scores.
_FORMS = [
    (r"##gff-version 3\.1\.26", rf"##sequence-region .*|{_ROW}{_TAG}(;{_TAG})*"),
    (_GTF, _GTF),
    (_NAME, rf"{_NAME}|[A-Za-z*]{{1,60}}"),
    ("##maf version=1", r"|s .*|a .* (aligned|changed)=[\d.e-]+( \w+=\S+)*"),
    ("block\tname\tstart\tend\tstrand\trows\tcolumns\tscore\tnote", r"\d+(\t[^\t]*){7}\t[a-z ]*"),
]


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


def is_marlows(path: Path) -> bool:
    """Whether nobody's work is lost with this file: it is empty, or an output, unedited."""
    try:
        if not path.stat().st_size:
            return True
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                others = [name for name in archive.namelist() if not name.endswith(".npy")]
                return others == ["model.json"]
        for line in islice(read_lines(path), _STAMP_WITHIN):
            if stamp := _STAMP.fullmatch(line):
                blank = f"{stamp[1]}{BLANK_STAMP}\n"
                return stamp[2] == _checksum(blank if e == line else e for e in read_lines(path))
        for line in read_lines(path):
            if line.startswith(_SEAL):
                return line == f"{_SEAL}{_checksum(e for e in read_lines(path) if e != line)}\n"
            if not line.startswith("#"):
                break
        return _has_our_form(line.removesuffix("\n") for line in read_lines(path))
    except (MarlowError, OSError, zipfile.BadZipFile):
        return False


def _checksum(lines: Iterable[str]) -> str:
    checksum = 0
    for line in lines:
        checksum = zlib.crc32(line.encode(), checksum)
    return f"{checksum:08x}"


def _has_our_form(lines: Iterator[str]) -> bool:
    if (first := next(lines, None)) is None:
        return True
    for start, others in _FORMS:
        if re.fullmatch(start, first):
            return all(map(re.compile(others).fullmatch, lines))
    return False
