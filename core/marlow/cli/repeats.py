"""`marlow repeats`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options

Library = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Repeats to search for, as FASTA; repeatable."),
]
Placed = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Placed repeats: GFF, BED or .out; repeatable."),
]
NoOwnLibrary = Annotated[
    bool, typer.Option("--no-own-library", help="Use only those, and build no library.")
]
Rate = Annotated[
    float | None,
    typer.Option(metavar="R", help="Per base and year, to age LTR elements.  [default: 1.3e-8]"),
]


def repeats(
    genome: options.Genome,
    output: Annotated[Path, options.output("DIR", "The folder for repeats.fa and the rest.")],
    repeat_library: Library = None,
    repeats: Placed = None,
    no_own_library: NoOwnLibrary = False,
    substitution_rate: Rate = None,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Build a genome's library of repeats, find their copies, and mask them."""
    marlow.find_repeats(
        genome,
        output,
        repeat_library=repeat_library,
        repeats=repeats,
        own_library=not no_own_library,
        substitution_rate=substitution_rate,
        threads=threads,
        force=force,
    )
