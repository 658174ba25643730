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
from pathlib import Path
from typing import TextIO

from marlow.errors import MarlowError
from marlow.formats.files import FilePath, read_lines, write_text

_SEAL = "#!marlow-checksum "
_ROW = r"[^\t]+\tMarlow\t\w+\t\d+\t\d+\t[-\d.e]+\t[-+.]\t[.012]\t"
_TAG = (
    r"((ID|Parent|partial|start_range|end_range|locus_tag|transcript_id|protein_id|qvalue|windows"
    r"|best_window|structure|ncRNA_class)=[^;]*"
    r"|product=(hypothetical protein|predicted structured RNA))"
)
_GTF = rf'{_ROW}gene_id "[^"]*"; transcript_id "[^"]*";'
_NAME = r">\S+\.g\d+\.t\d+"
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
    with (
        write_text(path) as stream,
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as text,
    ):
        yield text
        text.seek(0)
        seal = _seal(iter(lambda: text.read(1 << 20), ""))
        text.seek(0)
        while (line := text.readline()).startswith("#"):
            stream.write(line)
        stream.write(seal + line)
        shutil.copyfileobj(text, stream)


def is_marlows(path: Path) -> bool:
    """Whether nobody's work is lost with this file: it is empty, or an output, unedited."""
    try:
        if not path.stat().st_size:
            return True
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                others = [name for name in archive.namelist() if not name.endswith(".npy")]
                return others == ["model.json"]
        for line in read_lines(path):
            if line.startswith(_SEAL):
                return line == _seal(each for each in read_lines(path) if each != line)
            if not line.startswith("#"):
                break
        return _has_our_form(line.removesuffix("\n") for line in read_lines(path))
    except (MarlowError, OSError, zipfile.BadZipFile):
        return False


def _seal(lines: Iterable[str]) -> str:
    checksum = 0
    for line in lines:
        checksum = zlib.crc32(line.encode(), checksum)
    return f"{_SEAL}{checksum:08x}\n"


def _has_our_form(lines: Iterator[str]) -> bool:
    if (first := next(lines, None)) is None:
        return True
    for start, others in _FORMS:
        if re.fullmatch(start, first):
            return all(map(re.compile(others).fullmatch, lines))
    return False
