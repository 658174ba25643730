"""`marlow train`, `marlow pretrain` and `marlow predict`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options


@options.with_cluster
@options.with_evidence
def train(
    genome: options.Genome,
    annotation: options.Annotation,
    output: Annotated[Path, options.output("MODEL", "The trained model to write.")],
    config: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.yaml", help="Which features and trainer.  [default: default]"
        ),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(metavar="NAME|MODEL", help="A trained model to adapt, if genes are few."),
    ] = None,
    genetic_code: options.GeneticCode = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
    *,
    evidence: "marlow.Evidence",
) -> None:
    """Train a gene model on a genome and its known genes."""
    from marlow.formats.overwriting import check_outputs
    from marlow.genes.model.shipped import model_path

    start = None if start_from is None else model_path(start_from)
    check_outputs([output], [genome, annotation, config, start, *evidence.paths], force)
    chosen = options.given(
        config=config, start_from=start_from, genetic_code=genetic_code, evidence=evidence
    )
    marlow.train(genome, annotation, **chosen, seed=seed, threads=threads).save(output, force=force)
    logging.getLogger(__name__).info("Wrote the model to %s", output)


def pretrain(
    genomes: Annotated[
        Path,
        typer.Argument(
            metavar="GENOMES.yaml", help="The annotated genomes, and how long to train."
        ),
    ],
    output: Annotated[Path, options.output("MODEL", "The trained model to write.")],
    start_from: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|MODEL", help="Go on from this model's network.  [default: afresh]"
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder that the file calls $DATA.")
    ] = None,
    work: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For checkpoints and the learning curve.  [default: MODEL.work]"
        ),
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Train a network and its weights on many annotated genomes."""
    marlow.pretrain(
        genomes,
        output,
        start_from=start_from,
        data=data,
        work=work,
        seed=seed,
        threads=threads,
        force=force,
    )


@options.with_cluster
@options.with_evidence
def predict(
    genome: options.Genome,
    output: Annotated[Path, options.output("GENES.gff3", "The genes; - is standard output.")],
    model: Annotated[
        str,
        typer.Option(
            "--model", "-m", metavar="NAME|MODEL", help="One of `marlow models`, or from `train`."
        ),
    ] = "eukaryote",
    proteins_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write their proteins, as FASTA.")
    ] = None,
    cds_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write their CDS, as FASTA.")
    ] = None,
    gtf: Annotated[bool, typer.Option("--gtf", help="Write GTF; so does -o NAME.gtf.")] = False,
    locus_tag: options.LocusTag = None,
    cds_only: options.CdsOnly = False,
    genetic_code: Annotated[
        int | None,
        typer.Option(metavar="N", help="NCBI translation table.  [default: the model's, or found]"),
    ] = None,
    threads: options.Threads = None,
    force: options.Force = False,
    *,
    evidence: "marlow.Evidence",
) -> None:
    """Predict protein-coding genes with a trained model."""
    marlow.predict(
        genome,
        model,
        output,
        evidence=evidence,
        proteins=proteins_out,
        cds=cds_out,
        gtf=gtf,
        locus_tag=locus_tag,
        cds_only=cds_only,
        genetic_code=genetic_code,
        threads=threads,
        force=force,
    )
