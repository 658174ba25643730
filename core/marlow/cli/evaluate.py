"""`marlow evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options
from marlow.cli.tables import print_table


def evaluate(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="[REFERENCE] PREDICTION",
            help="The known genes and the genes to judge, as GFF3 or GTF.",
        ),
    ],
    transcripts: options.Transcripts = None,
    genome: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Check both against this FASTA; count only genes on it."),
    ] = None,
    genetic_code: Annotated[
        int, typer.Option(metavar="N", help="NCBI translation table of genes that state none.")
    ] = 1,
    evaluator: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An evaluator from `marlow plugins`; repeatable."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the metrics as JSON.")] = False,
) -> None:
    """Compare predicted genes with a reference, with aligned transcripts, or with both."""
    from marlow.evaluation.evaluator import Table
    from marlow.report.results import as_json

    if len(files) > 2 or (len(files) == 1 and not transcripts):
        raise typer.BadParameter("give REFERENCE and PREDICTION, or PREDICTION and --transcripts")
    reference = files[0] if len(files) == 2 else None
    verdicts = marlow.evaluate(
        reference,
        files[-1],
        genome=genome,
        transcripts=transcripts or (),
        evaluators=evaluator,
        genetic_code=genetic_code,
    )
    if not verdicts:
        raise marlow.MarlowError("none of these evaluators can judge these inputs")
    if json:
        typer.echo(as_json({name: verdict.metrics for name, verdict in verdicts.items()}))
        return
    for name, verdict in verdicts.items():
        metrics = Table(name, ["Metric", "Value"], list(verdict.metrics.items()))
        for table in verdict.tables or [metrics]:
            print_table(table)
