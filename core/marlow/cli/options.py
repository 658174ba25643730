"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

import marlow

Genome = Annotated[Path, typer.Argument(metavar="GENOME", help="The genome, as FASTA.")]
Annotation = Annotated[
    Path, typer.Argument(metavar="ANNOTATION", help="Its known genes, as GFF3 or GTF.")
]
GeneticCode = Annotated[
    int | None,
    typer.Option(metavar="N", help="NCBI translation table.  [default: the genes' transl_table]"),
]
Alignment = Annotated[
    Path, typer.Argument(metavar="ALIGNMENT", help="MAF, axt, Stockholm, Clustal or aligned FASTA.")
]
SEED = typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")
Seed = Annotated[int, SEED]
Threads = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Threads.  [default: every usable CPU]"),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace outputs that are not Marlow's, or of other input.")
]
LocusTag = Annotated[
    str | None,
    typer.Option(metavar="PREFIX", help="Add locus tags and what else NCBI's table2asn needs."),
]
Transcripts = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Aligned transcripts or their junctions; repeatable."),
]


def _evidence(
    *,
    alignment: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Related genomes, as MAF or axt; repeatable."),
    ] = None,
    tree: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Their Newick tree.  [default: estimated]")
    ] = None,
    transcripts: Transcripts = None,
    proteins: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Aligned proteins, as miniprot's GFF; repeatable."),
    ] = None,
    track: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Any BED, GFF or bedGraph track; repeatable."),
    ] = None,
) -> "marlow.Evidence":
    from marlow.formats.files import input_path

    def files(paths: list[Path] | None) -> list[Path]:
        return [Path(input_path(path)) for path in paths or ()]

    tracks = {}
    for entry in track or []:
        name, _, path = entry.partition("=")
        if not (name and path):
            raise typer.BadParameter(f"expected NAME=FILE, not '{entry}'", param_hint="--track")
        if name in tracks:
            raise typer.BadParameter(f"two tracks are called '{name}'", param_hint="--track")
        tracks[name] = Path(input_path(path)).expanduser()  # A shell may leave a ~ after the =.
    return marlow.Evidence(files(alignment), tree, files(transcripts), files(proteins), tracks)


def with_evidence(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the evidence options, which reach it as its keyword `evidence`."""
    flags = inspect.signature(_evidence).parameters

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        evidence = _evidence(**{name: values.pop(name) for name in flags})
        command(**values, evidence=evidence)

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "evidence"
    ]
    return _taking(wrapper, [*own, *flags.values()])


def with_cluster(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--cluster`, and run it there."""

    @functools.wraps(command)
    def wrapper(cluster: str | None = None, **values: Any) -> None:
        with nullcontext() if cluster is None else marlow.cluster(cluster):
            command(**values)

    option = typer.Option(
        metavar="ADDRESS|FILE.yaml", help="A Dask scheduler, or a file that describes batch jobs."
    )
    flag = inspect.Parameter(
        "cluster",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[str | None, option],
    )
    return _taking(wrapper, [*inspect.signature(command).parameters.values(), flag])


def _taking(command: Callable[..., None], flags: list[inspect.Parameter]) -> Callable[..., None]:
    command.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in flags}
    return command


def output(metavar: str, description: str) -> Any:
    """The `-o` option."""
    return typer.Option("--output", "-o", metavar=metavar, help=description)


def given(**options: object) -> dict[str, Any]:
    """The options that were set, so that the others keep the function's own defaults."""
    return {name: value for name, value in options.items() if value is not None}
