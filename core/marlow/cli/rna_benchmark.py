"""`marlow rna benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options
from marlow.cli.rna import Reference
from marlow.cli.tables import print_table


@options.with_cluster
def benchmark(
    alignment: options.Alignment,
    output: Annotated[Path, options.output("DIR", "The folder for the scores and the report.")],
    classes: Annotated[
        Path | None,
        typer.Option(metavar="TSV", help="A table of each block's id, class and family."),
    ] = None,
    tool: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="An ncRNA tool; repeatable.  [default: the built-in ten]"
        ),
    ] = None,
    n: Annotated[
        int | None,
        typer.Option("-n", metavar="N", help="Controls per block and shuffle.  [default: 100]"),
    ] = None,
    rows: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most rows to keep of a block.  [default: 6]"),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Use only N blocks, drawn at random.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Use only families that no tool was trained on.")
    ] = False,
    reference: Reference = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Judge ncRNA tools on known RNAs, against shuffled controls."""
    from marlow.report.comparison import main_tables
    from marlow.report.writing import HTML_REPORT

    chosen = options.given(
        classes=classes, tools=tool or None, n=n, rows=rows, sample=sample, reference=reference
    )
    results = marlow.benchmark_rna(
        alignment, output, **chosen, held_out=held_out, seed=seed, threads=threads
    )
    for table in main_tables(results):
        print_table(table)
    typer.echo(f"Report: {results.folder / HTML_REPORT}")
