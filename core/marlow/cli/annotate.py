"""`marlow annotate`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options
from marlow.cli.repeats import Library, NoOwnLibrary, Placed, Rate
from marlow.cli.runs import summarise


@options.with_cluster
@options.with_evidence
def annotate(
    genomes: Annotated[
        list[Path],
        typer.Argument(metavar="GENOME...", help="The genome, as FASTA; or several."),
    ],
    output: Annotated[Path, options.output("DIR", "The folder for genes.gff3 and the rest.")],
    genetic_code: Annotated[
        int | None,
        typer.Option(metavar="N", help="NCBI translation table.  [default: the model's, or found]"),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|MODEL", help="Where self-training starts.  [default: eukaryote]"
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model", "-m", metavar="NAME|MODEL", help="A model to use; no self-training."
        ),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE.yaml", help="The model file of the self-trained model."),
    ] = None,
    keep: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Curated genes, to keep as they are; repeatable."),
    ] = None,
    extend_kept: Annotated[
        bool, typer.Option("--extend-kept", help="Give them the transcripts' UTRs and isoforms.")
    ] = False,
    lift: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="GENOME GENES", help="Another genome's annotation, to carry over."),
    ] = None,
    ids_from: Annotated[
        Path | None,
        typer.Option(metavar="DIR|FILE", help="An earlier run, whose genes keep their IDs."),
    ] = None,
    delete: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="IDs of its genes that are to stay deleted, one a line."),
    ] = None,
    repeat_library: Library = None,
    repeats: Placed = None,
    no_own_library: NoOwnLibrary = False,
    substitution_rate: Rate = None,
    min_probability: Annotated[
        float | None, typer.Option(metavar="P", help="Reject less probable genes; 0 to 1.")
    ] = None,
    min_support: Annotated[
        float | None, typer.Option(metavar="S", help="Reject genes with less evidence; 0 to 1.")
    ] = None,
    domains: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Profile HMMs of domains, such as Pfam.")
    ] = None,
    names: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Named proteins, such as Swiss-Prot.")
    ] = None,
    function: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="InterProScan's or eggNOG-mapper's table; repeatable."),
    ] = None,
    busco: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A BUSCO lineage, or its .tar.gz.")
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="STEP", help="A step to leave out; repeatable.")
    ] = None,
    draw: Annotated[
        list[str] | None,
        typer.Option(metavar="GENE_ID|SEQ:START-END", help="A locus for the report; repeatable."),
    ] = None,
    rfam: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="More covariance models of RNAs; repeatable."),
    ] = None,
    no_rna: Annotated[
        bool, typer.Option("--no-rna", help="Do not screen the alignments for structured RNA.")
    ] = False,
    gtf: Annotated[bool, typer.Option("--gtf", help="Also write genes.gtf.")] = False,
    locus_tag: options.LocusTag = None,
    submission: options.Submission = None,
    cds_only: options.CdsOnly = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
    *,
    evidence: "marlow.Evidence",
) -> None:
    """Annotate new genomes, without any known genes."""
    from marlow.formats.annotation.details import details_of

    results = marlow.annotate(
        genomes if len(genomes) > 1 else genomes[0],
        output,
        evidence=evidence,
        genetic_code=genetic_code,
        start_from=start_from,
        model=model,
        config=config,
        keep=keep,
        extend_kept=extend_kept,
        lift=lift,
        ids_from=ids_from,
        delete=delete,
        repeat_library=repeat_library,
        repeats=repeats,
        own_library=not no_own_library,
        substitution_rate=substitution_rate,
        min_probability=min_probability,
        min_support=min_support,
        domains=domains,
        names=names,
        function=function or None,
        busco=busco,
        skip=skip or (),
        draw=draw or (),
        rfam=rfam or None,
        rna=not no_rna,
        gtf=gtf,
        locus_tag=locus_tag,
        submission=details_of(submission) if submission else None,
        cds_only=cds_only,
        seed=seed,
        threads=threads,
        force=force,
    )
    if len(genomes) > 1:
        summarise(results)
