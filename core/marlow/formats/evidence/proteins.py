"""Reading proteins from FASTA."""

from collections.abc import Iterable, Iterator
from string import ascii_letters, digits, whitespace

from marlow.errors import file_error
from marlow.formats.files import FilePath

_LETTERS = ascii_letters.encode()
#: Gaps, and the layout of a sequence that was copied from a database's page.
_IGNORED = f"-{digits}{whitespace}".encode()
_STOPS = b"*."
_STOPS_AS_UNKNOWN = bytes.maketrans(_STOPS, b"XX")


def parse_proteins(lines: Iterable[str], path: FilePath) -> Iterator[tuple[str, bytes]]:
    """Each header, with its residues in upper case and no final stop. Empty records are skipped."""
    for header, parts in _records(lines, path):
        if residues := b"".join(parts).rstrip(_STOPS).translate(_STOPS_AS_UNKNOWN).upper():
            yield header, residues


def _records(text_lines: Iterable[str], path: FilePath) -> Iterator[tuple[str, list[bytes]]]:
    header = None
    lines: list[bytes] = []
    for number, line in enumerate(text_lines, 1):
        # Joined files leave a header in mid-line if one lacks its last line end.
        text, mark, title = line.lstrip("\ufeff").partition(">")
        if line.startswith((";", "#")):
            continue
        if letters := text.encode().translate(None, _IGNORED):
            if header is None:
                raise file_error(path, number, "expected a FASTA header that starts with '>'")
            if odd := letters.translate(None, _LETTERS + _STOPS):
                raise file_error(path, number, f"{odd.decode()[0]!r} is not an amino acid")
            lines.append(letters)
        if mark:
            if header is not None:
                yield header, lines
            header, lines = title.strip(), []
    if header is not None:
        yield header, lines
