"""FASTA of proteins or transcripts, whose files are often pasted or joined from many sources."""

import re
from collections.abc import Iterable, Iterator
from string import digits, whitespace
from typing import NamedTuple

from marlow.errors import file_error
from marlow.formats.files import FilePath

#: Gaps, and the layout of a sequence that was copied from a database's page.
_IGNORED = f"-{digits}{whitespace}".encode()
COMMENT_MARKS = (";", "#")
_PREAMBLE = re.compile(r"(?:\s|[;#].*\n)*(?=>)")


class Molecule(NamedTuple):
    """What a record may hold."""

    name: str
    #: For "... is not an amino acid".
    unit: str
    letters: bytes
    longest: int

    @property
    def too_long(self) -> str:
        return f"this {self.name} has over {self.longest:,} letters; is the file a genome?"


def from_first_header(text: str) -> str:
    """The text without the comments at its start. Empty unless it is FASTA."""
    return text[found.end() :] if (found := _PREAMBLE.match(text)) else ""


def fasta_records(
    lines: Iterable[tuple[int, str]], path: FilePath, molecule: Molecule
) -> Iterator[tuple[str, bytes]]:
    """Each header and its letters, from numbered lines."""
    header, first, sequence = None, 0, bytearray()
    for number, line in lines:
        line = line.replace("\ufeff", "").replace("\xa0", " ").lstrip()
        if line.startswith(COMMENT_MARKS):
            continue
        # Joined files leave a header in mid-line if one lacks its last line end.
        text, mark, title = line.partition(">")
        if letters := text.encode().translate(None, _IGNORED):
            if header is None:
                raise file_error(path, number, "expected a FASTA header that starts with '>'")
            if odd := letters.translate(None, molecule.letters):
                raise file_error(path, number, f"{odd.decode()[0]!r} is not {molecule.unit}")
            sequence += letters
            if len(sequence) > molecule.longest:
                raise file_error(path, first, molecule.too_long)
        if mark:
            if header is not None:
                yield header, bytes(sequence)
            header, first, sequence = title.strip(), number, bytearray()
    if header is not None:
        yield header, bytes(sequence)
