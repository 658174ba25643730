"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from itertools import starmap
from pathlib import Path
from typing import Annotated, Any

import typer

import marlow
from marlow.evidence.kinds import OPTIONS, Option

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
CdsOnly = Annotated[
    bool, typer.Option("--cds-only", help="One CDS a gene: no UTRs, isoforms or overlaps.")
]
Submission = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="The strain, bioproject and so on; repeatable."),
]
LocusTag = Annotated[
    str | None,
    typer.Option(metavar="PREFIX", help="Add locus tags and what else NCBI's table2asn needs."),
]
Transcripts = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help=OPTIONS["transcripts"].help)
]


def _evidence_flag(name: str, option: Option) -> inspect.Parameter:
    values = {"one": Path | None, "several": list[Path] | None, "named": list[str] | None}
    metavar = "NAME=FILE" if option.takes == "named" else "FILE"
    flag = typer.Option(option.flag, metavar=metavar, help=option.help)
    return _keyword(name, Annotated[values[option.takes], flag])


def _evidence_files(option: Option, given: Any) -> Any:
    from marlow.formats.files import input_path

    if option.takes == "one":
        return given
    if option.takes == "several":
        return [Path(input_path(path)) for path in given or ()]
    named = {}
    for entry in given or ():
        name, _, path = entry.partition("=")
        if not (name and path):
            raise typer.BadParameter(f"expected NAME=FILE, not '{entry}'", param_hint=option.flag)
        if name in named:
            cause = f"two {option.flag.lstrip('-')}s are called '{name}'"
            raise typer.BadParameter(cause, param_hint=option.flag)
        named[name] = Path(input_path(path)).expanduser()  # A shell may leave a ~ after the =.
    return named


def with_evidence(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the evidence options, which reach it as its keyword `evidence`."""

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        files = {name: _evidence_files(each, values.pop(name)) for name, each in OPTIONS.items()}
        command(**values, evidence=marlow.Evidence(**files))

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "evidence"
    ]
    return _taking(wrapper, [*own, *starmap(_evidence_flag, OPTIONS.items())])


def with_cluster(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--cluster`, and run it there."""

    @functools.wraps(command)
    def wrapper(cluster: str | None = None, **values: Any) -> None:
        with nullcontext() if cluster is None else marlow.cluster(cluster):
            command(**values)

    option = typer.Option(
        metavar="ADDRESS|FILE.yaml", help="A Dask scheduler, or a file that describes batch jobs."
    )
    flag = _keyword("cluster", Annotated[str | None, option])
    return _taking(wrapper, [*inspect.signature(command).parameters.values(), flag])


def _keyword(name: str, annotation: object) -> inspect.Parameter:
    only = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, only, default=None, annotation=annotation)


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
