"""`marlow extract`, `marlow shuffle` and `marlow rna`."""

from pathlib import Path
from typing import Annotated

import typer

import marlow
from marlow.cli import options
from marlow.cli.tables import print_summary

Reference = Annotated[
    str | None,
    typer.Option(
        metavar="SPECIES",
        help="The species that leads each block; none for bare names.  [default: the first]",
    ),
]


def extract(
    alignment: options.Alignment,
    regions: Annotated[Path, typer.Argument(metavar="REGIONS", help="Features, as BED or GFF3.")],
    output: Annotated[Path, options.output("OUT.maf", "The MAF to write, a block per feature.")],
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="TYPE,...", help="GFF3 types to take.  [default: all]"),
    ] = None,
    reference: Reference = None,
    force: options.Force = False,
) -> None:
    """Cut the alignment of each feature out of a genome alignment."""
    chosen = [name.strip() for each in types or () for name in each.split(",")]
    marlow.extract(alignment, regions, output, types=chosen, reference=reference, force=force)


def shuffle(
    alignment: options.Alignment,
    n: Annotated[int, typer.Option("-n", min=1, metavar="N", help="Shuffles of each block.")],
    output: Annotated[Path, options.output("OUT.maf", "The shuffles to write, as MAF.")],
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="pair, multi, column, single or alphabet.  [default: pair or multi, by the rows]",
        ),
    ] = None,
    reference: Reference = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Make shuffled controls of each block of an alignment."""
    chosen = options.given(method=method, reference=reference)
    marlow.shuffle(alignment, output, n=n, **chosen, seed=seed, threads=threads, force=force)


def score(
    alignment: options.Alignment,
    output: Annotated[Path, options.output("SCORES.tsv", "The table to write, a row per block.")],
    tool: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="An ncRNA tool from `marlow plugins`.  [default: learned]"
        ),
    ] = None,
    reference: Reference = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Score each block of an alignment for RNA structure."""
    chosen = options.given(tool=tool, reference=reference)
    marlow.score_rna(alignment, output, **chosen, seed=seed, threads=threads, force=force)


@options.with_cluster
def scan(
    alignments: Annotated[
        list[Path],
        typer.Argument(metavar="ALIGNMENT...", help="MAF or axt files, all of one reference."),
    ],
    output: Annotated[Path, options.output("DIR", "The folder for rna.gff3 and the rest.")],
    annotation: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Genes to compare with: GFF3, GTF, refFlat or genePred."),
    ] = None,
    tool: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The ncRNA tool; repeat to compare two.  [default: learned, mfe]"
        ),
    ] = None,
    window: Annotated[
        int | None, typer.Option(metavar="N", help="Bases in a window.  [default: 75]")
    ] = None,
    step: Annotated[
        int | None, typer.Option(metavar="N", help="Bases between windows.  [default: 30]")
    ] = None,
    controls: Annotated[
        int | None, typer.Option(metavar="N", help="Shuffled copies to scan.  [default: 1]")
    ] = None,
    max_qvalue: Annotated[
        float | None, typer.Option(metavar="Q", help="Write loci up to this q.  [default: 0.1]")
    ] = None,
    reference: Reference = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Scan genome alignments for structured RNA, with false discovery rates."""
    chosen = options.given(
        annotation=annotation,
        tool=tool or None,
        window=window,
        step=step,
        controls=controls,
        max_qvalue=max_qvalue,
        reference=reference,
    )
    marlow.scan_rna(alignments, output, **chosen, seed=seed, threads=threads, force=force)
    print_summary([], output)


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
    force: options.Force = False,
) -> None:
    """Judge ncRNA tools on known RNAs, against shuffled controls."""
    from marlow.report.comparison import headline_tables

    chosen = options.given(
        classes=classes, tools=tool or None, n=n, rows=rows, sample=sample, reference=reference
    )
    results = marlow.benchmark_rna(
        alignment, output, **chosen, held_out=held_out, seed=seed, threads=threads, force=force
    )
    print_summary(headline_tables(results), results.folder)
