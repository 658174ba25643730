"""UCSC's pairwise alignment format: a summary line and two rows for each block."""

from collections.abc import Iterable, Iterator

from marlow.data.alignment import Block, Row, check_row, clean_letters
from marlow.errors import file_error
from marlow.formats.files import FilePath

TARGET = "target"


def parse_axt(lines: Iterable[tuple[int, str]], path: FilePath) -> Iterator[Block]:
    """The blocks in the numbered `lines` of the file `path`.

    The format names no species, so they are called `target` and `query`.
    """
    filled = ((number, text) for number, line in lines if (text := line.strip()) and text[0] != "#")
    for opened, summary in filled:
        number = opened
        rows: list[Row] = []
        try:
            for name, start, size, strand in _parse_summary(summary):
                number, text = next(filled, (number, ""))
                if not text:
                    raise ValueError("the file ends inside a block")
                row = Row(name, start, size, strand, None, clean_letters(text, size))
                rows.append(check_row(row, rows))
        except ValueError as error:
            raise file_error(path, number, str(error)) from None
        yield Block(tuple(rows), opened)


def _parse_summary(summary: str) -> list[tuple[str, int, int, str]]:
    """The name, zero-based start, size and strand of both rows."""
    try:
        _, target, first, last, query, query_first, query_last, strand, *_ = summary.split()
        return [
            (f"{TARGET}.{target}", *_start_and_size(first, last), "+"),
            (f"query.{query}", *_start_and_size(query_first, query_last), strand),
        ]
    except ValueError:
        raise ValueError(
            "expected axt's 'NUMBER TARGET START END QUERY START END STRAND SCORE'"
        ) from None


def _start_and_size(first: str, last: str) -> tuple[int, int]:
    return int(first) - 1, int(last) - int(first) + 1
