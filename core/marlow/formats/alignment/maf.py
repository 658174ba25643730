"""UCSC's multiple alignment format."""

from collections.abc import Iterable, Iterator

from marlow.data.alignment import Block, Row, check_row, clean_letters
from marlow.errors import file_error
from marlow.formats.files import FilePath

MAF_HEADER = "##maf version=1\n\n"
# Context, empty rows, qualities, LAST's probabilities and counts, and browser settings.
_WITHOUT_BASES = frozenset(("i", "e", "q", "p", "c", "track", "browser"))


def parse_maf(lines: Iterable[tuple[int, str]], path: FilePath) -> Iterator[Block]:
    """The blocks in the numbered `lines` of the file `path`."""
    rows: list[Row] = []
    opened = 0  # The number of the current block's `a` line; zero between blocks.
    for number, line in lines:
        fields = line.split(None, 6)
        kind = fields[0] if fields else ""
        if kind == "s":
            if not opened:
                raise file_error(path, number, "an 's' line needs an 'a' line to open its block")
            try:
                rows.append(check_row(_parse_row(fields), rows))
            except ValueError as error:
                raise file_error(path, number, str(error)) from None
        elif kind == "a" or not kind:
            if rows:
                yield Block(tuple(rows), opened)
                rows, opened = [], 0
            if kind:
                opened = number
        elif kind not in _WITHOUT_BASES and kind[0] != "#":
            raise file_error(path, number, f"no line of MAF or axt starts with {kind[:20]!r}")
    if rows:
        yield Block(tuple(rows), opened)


def _parse_row(fields: list[str]) -> Row:
    try:
        _, name, start, size, strand, source_size, text = fields
        offset, bases, length = int(start), int(size), int(source_size)
    except ValueError:
        raise ValueError(
            "expected 's NAME START SIZE STRAND LENGTH LETTERS', with whole numbers"
        ) from None
    return Row(name, offset, bases, strand, length, clean_letters(text.rstrip(), bases))


def format_block(rows: Iterable[Row], attributes: str = "score=0") -> str:
    """A block as MAF. A sequence of unknown length is written as ending with its row."""
    lines = "".join(
        f"s {row.name} {row.start} {row.size} {row.strand} "
        f"{row.source_size or row.end} {row.letters.decode()}\n"
        for row in rows
    )
    return f"a {attributes}\n{lines}\n"
