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
            [spreadsheet_text(cell.strip()) if isinstance(cell, str) else cell for cell in row]
            for row in chain([columns], rows)
        )
