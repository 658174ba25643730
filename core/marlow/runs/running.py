"""Carrying out a run file."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from marlow.errors import MarlowError, file_error, unknown_name
from marlow.formats.files import FilePath
from marlow.formats.yaml_file import load_yaml
from marlow.journal import Owner, checksum
from marlow.parallel import usable_cpus
from marlow.pipeline.engine import Engine
from marlow.pipeline.keys import Keys, paths_in
from marlow.pipeline.step import Shared
from marlow.plugin.registry import version_of
from marlow.pretraining.step import Pretraining
from marlow.report.results import AnnotationReport, RunResults
from marlow.report.writing import write_report
from marlow.runs.annotating import Annotating
from marlow.runs.common_keys import Common
from marlow.runs.comparing import results_of, tasks_of
from marlow.runs.crossvalidating import SPLITS, experiment_of, trial_tasks
from marlow.runs.manifest import OWN_FILES, SUMMARIES, write_manifest
from marlow.runs.project import Project, unless_failed
from marlow.runs.run_file import RunFile
from marlow.runs.step_file import GenomesFile, StepFile

_CONFIGS = Path(__file__).parents[1] / "configs"
DEMO = _CONFIGS / "demo" / "run.yaml"


def demo(
    output: FilePath = "marlow-demo", *, threads: int | None = None, force: bool = False
) -> RunResults:
    """Run the shipped run file on the bundled piece of Zymoseptoria tritici."""
    results = run(DEMO, output, threads=threads, force=force)
    assert isinstance(results, RunResults), "it compares models"
    return results


def run(
    run_file: FilePath,
    output: FilePath | None = None,
    *,
    data: FilePath | None = None,
    seed: int | None = None,
    threads: int | None = None,
    force: bool = False,
) -> RunResults | AnnotationReport:
    """Check a run file and its inputs, do what it says, and write a report.

    `output` (a folder) and `seed` take the place of the run file's own. `data` is the folder
    that it calls $DATA. `run_file` may be the name of a shipped one. What an earlier run into the
    folder finished is not redone. If some of `genomes` fail, the error comes after the report.
    `force` replaces the results of another run file, and files that are not Marlow's.
    """
    job = _checked(run_file, output, data, seed, threads or usable_cpus(), force)
    return unless_failed(job.carry_out())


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
    return _checked(run_file, output, data, seed, 1, force).states()


def _checked(
    run_file: FilePath,
    output: FilePath | None,
    data: FilePath | None,
    seed: int | None,
    threads: int,
    force: bool,
) -> "Annotating | Project | _Parts":
    if not Path(run_file).is_file():
        shipped = {path.stem: path for path in (_CONFIGS / "runs").glob("*.yaml")}
        name = str(run_file)
        if name[:1].isalpha() and name == Path(name).stem and name not in shipped:
            raise MarlowError(f"no such file, and an {unknown_name('shipped run', name, shipped)}")
        run_file = shipped.get(name, run_file)
    plan = load_yaml(run_file, _form, data=data)
    folder = plan.output if output is None else Path(output)
    if folder is None:
        cause = "no folder to write to: add 'output: DIR', or use -o DIR"
        raise file_error(run_file, None, cause)
    seed = plan.seed if seed is None else seed
    if isinstance(plan, StepFile):
        return Annotating(plan, folder, seed, threads, force, run_file=Path(run_file))
    if isinstance(plan, GenomesFile):
        return Project(plan, folder, seed, threads, force, Path(run_file))
    assert isinstance(plan, RunFile)
    return _Parts(plan, Shared(folder, seed, threads), Path(run_file), force)


def _form(keys: object) -> type[Common]:
    """Genomes with nothing to compare on them are annotated.

    `rna` is a key of both forms: a table of what to compare, or else true or false for the screen.
    """
    if not isinstance(keys, dict):
        return RunFile
    of_both = {*StepFile.model_fields, *Pretraining.model_fields, "genomes"}
    comparing = keys.keys() & RunFile.model_fields.keys() - of_both
    alone = keys.keys() & {"genome", "genomes"} and all(type(keys[k]) is bool for k in comparing)
    if alone or "steps" in keys:
        return GenomesFile if "genomes" in keys else StepFile
    return RunFile


class _Parts:
    """A checked run that compares models or tools. The folder belongs to its file."""

    def __init__(self, plan: RunFile, shared: Shared, run_file: Path, force: bool) -> None:
        self._plan, self._shared, keys = plan, shared, Keys()
        named = paths_in([value for key, value in plan if key != "output"])
        self._inputs = {path: keys.checksum(path) for path in [run_file, *named]}
        content = hashlib.sha256(" ".join(map(str, self._inputs.values())).encode()).hexdigest()
        given: dict[str, object] = {f"model {each.name}": each for each in plan.trained_models}
        shared.values |= given
        tasks = list(tasks_of(plan))
        if plan.crossval:
            shared.values[SPLITS] = experiment = experiment_of(plan, shared)
            given[SPLITS] = plan.training
            tasks += trial_tasks(plan, experiment)
        self._engine = Engine(
            tasks,
            shared,
            owner=Owner("run", run_file, content),
            inputs=list(self._inputs),
            summaries=[shared.folder / name for name in SUMMARIES],
            keys=keys,
            given=given,
            force=force,
        )

    def states(self) -> dict[str, str]:
        return {task.name: self._engine.state(task) for task in self._engine.tasks}

    def carry_out(self) -> RunResults:
        return self._engine.carry_out(self._report, at_once=False)

    def _report(self) -> RunResults:
        plan, shared, failed = self._plan, self._shared, self._engine.failed
        made = [p for t, paths in self._engine.made.items() if t.group not in failed for p in paths]
        found = results_of(plan, shared, failed)
        if experiment := shared.values.get(SPLITS):
            trials, inputs = shared.facts["trials"], list(self._inputs)
            found["crossval"] = experiment.results(trials, plan.title, inputs, shared.folder)
        results = RunResults(
            title=plan.title,
            description=plan.description,
            version=version("marlow"),
            seed=shared.seed,
            threads=shared.threads or 1,
            inputs=list(self._inputs),
            folder=shared.folder,
            outputs=[*(path.relative_to(shared.folder) for path in made), *map(Path, OWN_FILES)],
            plugins={f"{each.kind} {each.name}": version_of(each) for each in plan.plugins},
            failed=failed,
            **found,
        )
        write_manifest(plan.in_full, results, self._inputs, {x: checksum(x) for x in made})
        write_report(results)
        return results
