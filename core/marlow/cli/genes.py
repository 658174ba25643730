"""`marlow train` and `marlow predict`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options


@options.with_evidence
def train(
    genome: options.Genome,
    annotation: options.Annotation,
    output: Annotated[Path, options.output("MODEL", "The trained model to write.")],
    config: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE.yaml", help="A shipped model file, or your own."),
    ] = None,
    genetic_code: options.GeneticCode = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    *,
    evidence: "marlow.Evidence",
) -> None:
    """Train a gene model on a genome and its known genes."""
    from marlow.formats.overwriting import refuse_overwrite, require_writable

    refuse_overwrite([output], [genome, annotation, config, *evidence.paths])
    require_writable(output)
    chosen = options.given(config=config, genetic_code=genetic_code, evidence=evidence)
    marlow.train(genome, annotation, **chosen, seed=seed, threads=threads).save(output)


@options.with_evidence
def predict(
    genome: options.Genome,
    model: Annotated[Path, typer.Option("--model", "-m", metavar="MODEL", help="A trained model.")],
    output: Annotated[Path, options.output("GENES.gff3", "The genes to write, as GFF3.")],
    proteins_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write their proteins, as FASTA.")
    ] = None,
    threads: options.Threads = None,
    *,
    evidence: "marlow.Evidence",
) -> None:
    """Predict protein-coding genes with a trained model."""
    marlow.predict(genome, model, output, evidence=evidence, proteins=proteins_out, threads=threads)
