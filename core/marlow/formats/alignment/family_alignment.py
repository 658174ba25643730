"""Stockholm, Clustal and aligned FASTA: alignments of whole sequences, without coordinates.

Biopython's errors give no line numbers. It also refuses Clustal with a closing `//` and Stockholm
with tabs, and takes a Stockholm file that was cut short for a whole one.
"""

import re
from collections.abc import Iterable, Iterator

from marlow.data.alignment import Block, Row, check_row, clean_letters
from marlow.errors import file_error
from marlow.formats.files import FilePath

#: How the first line of a Stockholm or Clustal alignment starts.
HEADINGS = ("# STOCKHOLM", "CLUSTAL", "MUSCLE (", "PROBCONS", "MSAPROBS", "Kalign")
_AS_GAPS = str.maketrans("._~", "---")


def parse_interleaved(lines: Iterable[tuple[int, str]], path: FilePath) -> Iterator[Block]:
    """A block for each Stockholm or Clustal alignment. Both have lines of a name and letters."""
    rows: dict[str, tuple[int, list[str]]] = {}
    stanza: set[str] = set()
    stockholm, family = False, ""
    for number, line in lines:
        text = line.strip()
        if text == "//" or text.startswith(HEADINGS):
            if rows:
                yield _block([(name, *row) for name, row in rows.items()], path, family)
            rows, stanza, stockholm, family = {}, set(), text.startswith("#"), ""
        elif accession := re.match(r"#=GF\s+AC\s+(\w+)", text):
            family = accession[1]
        elif not text.strip("*:. \t"):
            stanza = set()
        elif not text.startswith("#"):
            name, *fields = text.split()
            if len(fields) > 1 and fields[-1].isdecimal():  # Clustal's running count of bases.
                fields.pop()
            if not fields:
                raise file_error(path, number, "expected a name and its aligned letters")
            if name in stanza:
                raise file_error(path, number, f"duplicate sequence name '{name}'")
            stanza.add(name)
            rows.setdefault(name, (number, []))[1].extend(fields)
    if rows and stockholm:
        raise file_error(path, number, "the file ends before the '//' that closes an alignment")
    if rows:
        yield _block([(name, *row) for name, row in rows.items()], path)


def parse_aligned_fasta(lines: Iterable[tuple[int, str]], path: FilePath) -> Iterator[Block]:
    """The file's one block. The first of `lines` is a header."""
    rows: list[tuple[str, int, list[str]]] = []
    for number, line in lines:
        if (text := line.strip()).startswith(">"):
            if not (words := text[1:].split()):
                raise file_error(path, number, "this header has no sequence ID")
            rows.append((words[0], number, []))
        else:
            rows[-1][2].extend(text.split())
    yield _block(rows, path)


def _block(named: list[tuple[str, int, list[str]]], path: FilePath, family: str = "") -> Block:
    rows: list[Row] = []
    for name, line, parts in named:
        text = "".join(parts).translate(_AS_GAPS)
        size = len(text) - text.count("-")
        try:
            if not text:
                raise ValueError("the row is empty")
            rows.append(check_row(Row(name, 0, size, "+", size, clean_letters(text, size)), rows))
        except ValueError as error:
            raise file_error(path, line, f"'{name}': {error}") from None
    return Block(tuple(rows), named[0][1], family)
