"""Tables on standard output."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from marlow.evaluator import Table


def print_table(table: "Table") -> None:
    """Print aligned columns. Lines are never wrapped or cut, whatever the terminal's width."""
    from marlow.report.cells import format_cell

    rows = [list(table.columns), *([format_cell(cell) for cell in row] for row in table.rows)]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    typer.secho(table.title, bold=True)
    for label, *cells in rows:
        typer.echo("  ".join(["", label.ljust(first), *map(str.rjust, cells, others)]))
    typer.echo()
