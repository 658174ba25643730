"""The table of commands. Their modules import nothing heavy until a command runs."""

from typing import Annotated

import typer

from marlow.cli import (
    annotate,
    checks,
    crossval,
    evaluate,
    genes,
    models,
    plugins,
    rna,
    rna_benchmark,
    runs,
)

# Plain help, as importing Rich would take most of the time of `marlow --help`.
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
rna_app = typer.Typer(no_args_is_help=True, help="Screen alignments for structured RNA.")

app.command()(annotate.annotate)
app.command()(runs.demo)
app.command()(runs.run)
app.command()(genes.train)
app.command()(genes.predict)
app.command()(evaluate.evaluate)
app.command()(crossval.crossval)
app.command()(rna.extract)
app.command()(rna.shuffle)
app.command()(models.models)
app.command()(plugins.plugins)
app.command()(checks.schema)
app.command()(checks.validate)
app.add_typer(rna_app, name="rna")
rna_app.command()(rna.score)
rna_app.command()(rna.scan)
rna_app.command()(rna_benchmark.benchmark)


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
