"""`marlow validate` and `marlow schema`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options

#: Apart from 1, so that a pipeline can tell faulty genes from a check that could not be made.
FAULTS_FOUND = 3


def validate(
    genome: options.Genome,
    genes: Annotated[Path, typer.Argument(metavar="GENES.gff3", help="Its genes, as GFF3 or GTF.")],
    genetic_code: Annotated[
        int, typer.Option(metavar="N", help="NCBI translation table of genes that state none.")
    ] = 1,
) -> None:
    """List the faults in genes that NCBI would reject; exit with 3 if there are any."""
    faults = marlow.validate(genome, genes, genetic_code=genetic_code)
    for fault in faults:
        typer.echo(fault.as_row())
    logging.getLogger(__name__).info("Faults found: %d", len(faults))
    if faults:
        raise typer.Exit(FAULTS_FOUND)


def schema(
    file: Annotated[
        str, typer.Argument(metavar="[run|model]", help="The kind of file.  [default: run]")
    ] = "run",
) -> None:
    """Print the JSON Schema of run files or model files, for editors."""
    typer.echo(json.dumps(marlow.json_schema(file), indent=2))
