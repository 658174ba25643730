"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

Genome = Annotated[Path, typer.Argument(metavar="GENOME", help="The genome, as FASTA.")]
Alignment = Annotated[Path, typer.Argument(metavar="ALIGNMENT", help="An alignment: MAF or axt.")]
SEED = typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")
Seed = Annotated[int, SEED]
Threads = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Threads.  [default: the CPUs this process may use]"),
]


def output(metavar: str, description: str) -> Any:
    """The `-o` option."""
    return typer.Option("--output", "-o", metavar=metavar, help=description)


def given(**options: object) -> dict[str, Any]:
    """The options that were set, so that the others keep the function's own defaults."""
    return {name: value for name, value in options.items() if value is not None}
