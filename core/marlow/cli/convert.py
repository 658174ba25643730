"""`marlow convert`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options


def convert(
    annotation: Annotated[
        Path, typer.Argument(metavar="ANNOTATION", help="GFF3, GTF, GenBank, EMBL or genePred.")
    ],
    output: Annotated[Path, options.output("FILE", "Its suffix names the format: .gff3 or .gtf.")],
    genome: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Settle stop codons and partial ends by this FASTA."),
    ] = None,
    genetic_code: Annotated[
        int, typer.Option(metavar="N", help="NCBI translation table of genes that state none.")
    ] = 1,
    force: options.Force = False,
) -> None:
    """Write an annotation in another format, sorted for tabix."""
    genes = marlow.convert(
        annotation, output, genome=genome, genetic_code=genetic_code, force=force
    )
    logging.getLogger(__name__).info("Genes written: %d", len(genes))
