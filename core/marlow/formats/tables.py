"""Writing tables with tabs between the cells."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain

from marlow.formats.files import FilePath, write_text
from marlow.formats.rows import spreadsheet_text


def write_table(
    path: FilePath, columns: Sequence[str], rows: Iterable[Sequence[str | float]]
) -> None:
    """Text stays in its cell, and a spreadsheet does not run it."""
    with write_text(path) as stream:
        csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(
            map(_cell, row) for row in chain([columns], rows)
        )


def _cell(value: str | float) -> str | float:
    """A strand is no formula."""
    is_text = isinstance(value, str) and value not in ("+", "-")
    return spreadsheet_text(str(value).strip()) if is_text else value
