"""`marlow crossval`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options
from marlow.cli.tables import print_summary


@options.with_cluster
@options.with_evidence
def crossval(
    genome: options.Genome,
    annotation: options.Annotation,
    output: Annotated[Path, options.output("DIR", "The folder to write the report to.")],
    config: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE.yaml",
            help="A model file to compare; repeatable.  [default: default]",
        ),
    ] = None,
    sizes: Annotated[
        list[str] | None,
        typer.Option(metavar="N,N,...", help="Genes to train on.  [default: 50 to 1000]"),
    ] = None,
    replicates: Annotated[int, typer.Option(min=1, metavar="N", help="Random splits.")] = 10,
    padded: Annotated[
        bool,
        typer.Option(
            "--padded/--continuous",
            help="Each gene alone with 200 bases a side, or in its place.  [default: continuous]",
        ),
    ] = False,
    genetic_code: options.GeneticCode = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
    *,
    evidence: "marlow.Evidence",
) -> None:
    """Compare model files and training-set sizes on random splits of known genes."""
    from marlow.report.crossval_summary import accuracy_tables

    try:
        numbers = [int(size) for size in ",".join(sizes or []).replace(",", " ").split()]
    except ValueError as error:
        raise typer.BadParameter("expected numbers such as 50,200", param_hint="--sizes") from error
    results = marlow.crossval(
        genome,
        annotation,
        output,
        **options.given(configs=config or None),
        sizes=numbers,
        replicates=replicates,
        padded=padded,
        evidence=evidence,
        genetic_code=genetic_code,
        seed=seed,
        threads=threads,
        force=force,
    )
    print_summary(accuracy_tables(results), results.folder)
