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
    output: Annotated[
        Path,
        options.output("FILE", "Its suffix names the format: .gff3, .gtf, .embl, .gbk or .tbl."),
    ],
    genome: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="FASTA. Settles partial ends; needed for .embl, .gbk, .tbl."
        ),
    ] = None,
    genetic_code: Annotated[
        int, typer.Option(metavar="N", help="NCBI translation table of genes that state none.")
    ] = 1,
    locus_tag: Annotated[
        str | None,
        typer.Option(metavar="PREFIX", help="Tag the genes that have none, in .embl, .gbk, .tbl."),
    ] = None,
    organism: Annotated[
        str | None, typer.Option(metavar="NAME", help="The species, in .embl, .gbk and .fsa.")
    ] = None,
    submission: options.Submission = None,
    force: options.Force = False,
) -> None:
    """Write an annotation in another format, or for submission."""
    from marlow.formats.annotation.details import details_of
    from marlow.formats.annotation.reading import collection_paused

    with collection_paused():  # Until the genes are freed, or they would all be searched once.
        genes = len(
            marlow.convert(
                annotation,
                output,
                genome=genome,
                genetic_code=genetic_code,
                locus_tag=locus_tag,
                organism=organism,
                submission=details_of(submission or ()),
                force=force,
            )
        )
    logging.getLogger(__name__).info("Genes written: %d", genes)
