"""Carrying out a run file."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from marlow.errors import MarlowError, file_error, unknown_name
from marlow.formats.files import FilePath
from marlow.formats.overwriting import refuse_overwrite, require_writable
from marlow.formats.yaml_file import load_yaml
from marlow.journal import JOURNAL, Journal, Owner, checksum, holding, read_journal
from marlow.parallel import usable_cpus
from marlow.pipeline.layout import MANIFEST, Layout
from marlow.pipeline.manifest import write_manifest
from marlow.pipeline.recalling import recall
from marlow.pipeline.run_file import RunFile
from marlow.pipeline.steps import Steps
from marlow.pipeline.tasks import Planner, Task
from marlow.plugin.base import Plugin
from marlow.plugin.registry import version_of
from marlow.report.results import RunResults
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report

_CONFIGS = Path(__file__).parents[1] / "configs"
DEMO = _CONFIGS / "demo" / "run.yaml"
#: How `dry_run` starts the state of a task whose genome cannot be read.
FAILS = "fails: "

_log = logging.getLogger(__name__)


def demo(
    output: FilePath = "marlow-demo", *, threads: int | None = None, force: bool = False
) -> RunResults:
    """Run the shipped run file on the bundled piece of Zymoseptoria tritici."""
    return run(DEMO, output, threads=threads, force=force)


def run(
    run_file: FilePath,
    output: FilePath | None = None,
    *,
    data: FilePath | None = None,
    seed: int | None = None,
    threads: int | None = None,
    force: bool = False,
) -> RunResults:
    """Check a run file and its inputs, do what it says, and write a report.

    `output` (a folder) and `seed` take the place of the run file's own. `data` is the folder
    that it calls $DATA. `run_file` may be the name of a shipped one. What an earlier run into the
    folder finished is not redone. If some of `genomes` fail, the error comes after the report.
    `force` replaces the results of another run file, and files that are not Marlow's.
    """
    results = _Run(run_file, output, data, seed, threads or usable_cpus(), force).carry_out()
    if results.failed:
        count = f"{len(results.failed)} of {len(results.failed) + len(results.genomes)} genomes"
        causes = "".join(f"\n  {name}: {cause}" for name, cause in results.failed.items())
        raise MarlowError(f"{count} failed; see {results.folder / HTML_REPORT}{causes}")
    return results


def dry_run(
    run_file: FilePath,
    output: FilePath | None = None,
    *,
    data: FilePath | None = None,
    seed: int | None = None,
    force: bool = False,
) -> dict[str, str]:
    """Check all that `run` would, and write nothing.

    Returns the state of each task: "to do", "up to date", or "fails: " and the cause.
    """
    checked = _Run(run_file, output, data, seed, 1, force)
    states = {task.name: "up to date" for task in checked.tasks}
    for task in checked.pending:
        cause = checked.failed.get(task.genome)
        states[task.name] = f"{FAILS}{cause}" if cause else "to do"
    return states


class _Run:
    """A run whose file, inputs and folder have been checked."""

    def __init__(
        self,
        run_file: FilePath,
        output: FilePath | None,
        data: FilePath | None,
        seed: int | None,
        threads: int,
        force: bool,
    ) -> None:
        if not Path(run_file).is_file():
            shipped = {path.stem: path for path in (_CONFIGS / "runs").glob("*.yaml")}
            name = str(run_file)
            if name[:1].isalpha() and name == Path(name).stem and name not in shipped:
                raise MarlowError(
                    f"no such file, and an {unknown_name('shipped run', name, shipped)}"
                )
            run_file = shipped.get(name, run_file)
        plan = load_yaml(run_file, RunFile, data=data)
        folder = plan.output if output is None else Path(output)
        if folder is None:
            cause = "no folder to write to: add 'output: DIR', or use -o DIR"
            raise file_error(run_file, None, cause)
        self.folder, self.force = folder, force
        self.steps = Steps(plan, Layout(folder), plan.seed if seed is None else seed, threads)
        journal = read_journal(folder, force)
        self.inputs = {path: checksum(path) for path in [Path(run_file), *plan.inputs]}
        content = hashlib.sha256(" ".join(map(str, self.inputs.values())).encode()).hexdigest()
        self.owner = Owner("run", Path(run_file), content)
        self.tasks = list(Planner(self.steps, self.inputs).tasks())
        self.summaries = [folder / name for name in (MANIFEST, JSON_REPORT, HTML_REPORT)]
        self.outputs = [*(path for task in self.tasks for path in task.outputs), *self.summaries]
        refuse_overwrite([*self.outputs, folder / JOURNAL], self.inputs)
        journal.require_own(self.owner, self.outputs)
        for path in self.outputs:
            require_writable(path)
        #: The cause, by genome.
        self.failed: dict[str, str] = {}
        self.pending = [t for t in self.tasks if not journal.has_finished(t.name, t.key)]
        for check, task in {task.check: task for task in self.pending}.items():
            with self._sparing_other_genomes(task):
                check()

    def carry_out(self) -> RunResults:
        """Each task's outputs appear as it ends, so that a stopped run can resume.

        All that is out of date goes when the first of them appear.
        """
        with holding(self.folder, self.owner, self.outputs, self.force) as journal:
            done = [task for task in self.tasks if journal.has_finished(task.name, task.key)]
            keep = [*self.inputs, *(path for task in done for path in task.outputs)]
            for task in self.tasks:
                if task in done:
                    _log.info("%s: up to date", task.name)
                elif task.genome not in self.failed:
                    with self._sparing_other_genomes(task):
                        with journal.publishing(self.owner, keep):
                            result = task.work()
                        journal.finish(task.name, task.key, task.outputs, result)
            # If nothing new was made, a genome that cannot be read keeps what it had.
            keep += [path for task in self.tasks for path in task.outputs]
            with journal.publishing(self.owner, keep):
                return self._report(journal)

    @contextmanager
    def _sparing_other_genomes(self, task: Task) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A plugin may raise anything.
            if not task.genome:
                raise
            cause = str(error) if isinstance(error, MarlowError) else repr(error)
            self.failed[task.genome] = cause
            _log.warning("The genome %s is left out: %s", task.genome, cause)

    def _report(self, journal: Journal) -> RunResults:
        plan = self.steps.plan
        made = [path for t in self.tasks if t.genome not in self.failed for path in t.outputs]
        listed = [*made, *self.summaries, self.folder / JOURNAL]
        results = RunResults(
            title=plan.title,
            description=plan.description,
            version=version("marlow"),
            seed=self.steps.seed,
            threads=self.steps.threads,
            inputs=list(self.inputs),
            folder=self.folder,
            outputs=[path.relative_to(self.folder) for path in listed],
            plugins={f"{each.kind} {each.name}": version_of(each) for each in _plugins(plan)},
            failed=self.failed,
            **recall(self.steps, journal, self.failed),
        )
        write_manifest(plan, results, self.inputs, made)
        write_report(results)
        return results


def _plugins(plan: RunFile) -> list[Plugin]:
    plugins: list[Plugin] = []
    for model in plan.gene_models:
        plugins += [*model.config.features, model.config.trainer]
    if any(genome.can_be_judged for genome in plan.targets.values()):
        plugins += plan.evaluators
    for each in plan.rna_benchmarks:
        plugins += [*each.tools, *each.evaluators]
    plugins += [tool for scan in plan.rna_scans for tool in scan.tools]
    return [*plugins, *(plan.rna.tools if plan.rna else [])]
