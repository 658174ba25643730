"""`marlow train` and `marlow predict`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options


def train(
    genome: options.Genome,
    annotation: Annotated[
        Path, typer.Argument(metavar="ANNOTATION", help="Its known genes, as GFF3 or GTF.")
    ],
    output: Annotated[Path, options.output("MODEL", "The trained model to write.")],
    config: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE.yaml", help="A shipped model file, or your own."),
    ] = None,
    genetic_code: Annotated[
        int | None,
        typer.Option(metavar="N", help="NCBI translation table.  [default: the model file's]"),
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Train a gene model on a genome and its known genes."""
    from marlow.formats.overwriting import refuse_overwrite

    refuse_overwrite([output], [genome, annotation, config])
    chosen = options.given(config=config, genetic_code=genetic_code)
    marlow.train(genome, annotation, **chosen, seed=seed, threads=threads).save(output)


def predict(
    genome: options.Genome,
    model: Annotated[Path, typer.Option("--model", "-m", metavar="MODEL", help="A trained model.")],
    output: Annotated[Path, options.output("GENES.gff3", "The genes to write, as GFF3.")],
    proteins_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write their proteins, as FASTA.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Predict protein-coding genes with a trained model."""
    marlow.predict(genome, model, output, proteins=proteins_out, threads=threads)
