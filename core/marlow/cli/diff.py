"""`marlow diff`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options
from marlow.cli.tables import print_table


def diff(
    old: Annotated[
        Path, typer.Argument(metavar="OLD", help="An annotation, or a folder of `annotate`.")
    ],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Its next version, likewise.")],
    output: Annotated[
        Path | None, options.output("CHANGES.tsv", "The table of genes; without it, only counts.")
    ] = None,
    force: options.Force = False,
) -> None:
    """List each gene as the same, changed, split, merged, new or gone."""
    from marlow.evaluation.versions import counts_of
    from marlow.formats.annotation.reading import collection_paused
    from marlow.formats.files import is_dash

    with collection_paused():  # Until the genes are freed, or they would all be searched once.
        counts = counts_of(marlow.diff(old, new, output, force=force))
    with redirect_stdout(sys.stderr if output and is_dash(output) else sys.stdout):
        print_table(counts)
