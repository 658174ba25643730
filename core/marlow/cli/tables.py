"""Tables on standard output."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from marlow.evaluation.evaluator import Table


def print_table(table: "Table") -> None:
    """Print aligned columns. Lines are never wrapped or cut, whatever the terminal's width."""
    from marlow.report.cells import format_cell

    rows = [list(table.columns), *([format_cell(cell) for cell in row] for row in table.rows)]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    typer.secho(table.title, bold=True)
    for label, *cells in rows:
        typer.echo("  ".join(["", label.ljust(first), *map(str.rjust, cells, others)]))
    typer.echo()


def print_summary(tables: Iterable["Table"], folder: Path) -> None:
    """End a command that wrote a report into `folder`."""
    from marlow.report.writing import HTML_REPORT

    for table in tables:
        print_table(table)
    typer.echo(f"Report: {folder / HTML_REPORT}")
