"""The table of commands. Their modules import nothing heavy until a command runs."""

from typing import Annotated

import typer

from marlow.cli import (
    annotate,
    checks,
    convert,
    crossval,
    diff,
    evaluate,
    genes,
    models,
    plugins,
    repeats,
    rna,
    runs,
)
from marlow.cli.help_page import PlainCommand

# Plain help, as importing Rich would take most of the time of `marlow --help`.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    epilog="Start with `marlow annotate genome.fa -o out`, or without data: `marlow demo`.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
rna_app = typer.Typer(no_args_is_help=True, help="Screen alignments for structured RNA.")

for command in (
    annotate.annotate,
    runs.demo,
    runs.run,
    genes.train,
    genes.pretrain,
    genes.predict,
    repeats.repeats,
    evaluate.evaluate,
    diff.diff,
    checks.validate,
    convert.convert,
    crossval.crossval,
    rna.extract,
    rna.shuffle,
    models.models,
    plugins.plugins,
    checks.schema,
):
    app.command(cls=PlainCommand)(command)
for rna_command in (rna.score, rna.scan, rna.benchmark):
    rna_app.command(cls=PlainCommand)(rna_command)
app.add_typer(rna_app, name="rna")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"marlow {version('marlow')}")
        raise typer.Exit


@app.callback()
def _marlow(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Annotate genomes: protein-coding genes and structured RNA."""
