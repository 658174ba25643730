"""`marlow run` and `marlow demo`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import marlow
from marlow.cli import options
from marlow.cli.tables import print_summary
from marlow.errors import MarlowError

if TYPE_CHECKING:
    from marlow.report.results import AnnotationReport, RunResults

log = logging.getLogger(__name__)


def demo(
    output: Annotated[Path, options.output("DIR", "The folder to write.")] = Path("marlow-demo"),
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Train, predict and score RNA on a bundled piece of a fungal genome."""
    summarise(marlow.demo(output, threads=threads, force=force))


@options.with_cluster
def run(
    run_file: Annotated[
        Path, typer.Argument(metavar="RUN.yaml", help="The run file, or the name of a shipped one.")
    ],
    output: Annotated[
        Path | None, options.output("DIR", "The folder to write, in place of the run file's.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder that the run file calls $DATA.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the inputs and show the plan; write nothing.")
    ] = False,
    seed: Annotated[int | None, options.SEED] = None,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Annotate a genome, or compare models and tools, as a run file says."""
    if dry_run:
        return _show_plan(marlow.dry_run(run_file, output, data=data, seed=seed, force=force))
    summarise(marlow.run(run_file, output, data=data, seed=seed, threads=threads, force=force))


def _show_plan(states: dict[str, str]) -> None:
    from marlow.pipeline.engine import FAILS

    width = max(map(len, states))
    for task, state in states.items():
        typer.echo(f"{task:{width}}  {state}")
    if any(state.startswith(FAILS) for state in states.values()):
        raise MarlowError("some genomes would fail")


def summarise(results: "RunResults | AnnotationReport") -> None:
    from marlow.report.comparison import summary_tables
    from marlow.report.results import RunResults

    print_summary(
        summary_tables(results) if isinstance(results, RunResults) else [], results.folder
    )
    for each in results.project.odd if isinstance(results, RunResults) and results.project else ():
        log.warning("%s %s %s", each.topic, each.fact, each.advice)
