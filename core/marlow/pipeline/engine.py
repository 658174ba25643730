"""Carrying out the steps of a run in a folder."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar, get_type_hints

from marlow.checkpoints import checkpoints
from marlow.errors import MarlowError
from marlow.formats.json_values import restored
from marlow.formats.staging import together
from marlow.journal import WAITING, Journal, Owner, holding, read_journal
from marlow.pipeline.keys import Keys
from marlow.pipeline.ordering import in_order
from marlow.pipeline.step import Run, Shared, Task

#: How the state of a task starts if its group has failed.
FAILS = "fails: "

Report = TypeVar("Report")

_log = logging.getLogger(__name__)


class Engine:
    """A run whose steps, inputs and folder have been checked. Nothing is written yet.

    `given` has what identifies each value that `shared` starts with. `summaries` are the files that
    the caller writes at the end.
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        shared: Shared,
        *,
        owner: Owner,
        inputs: Sequence[Path],
        summaries: Sequence[Path],
        keys: Keys,
        given: Mapping[str, object] | None = None,
        force: bool = False,
    ) -> None:
        self._shared, self._owner, self._force = shared, owner, force
        journal = read_journal(shared.folder, force)
        shared.wrote = journal.wrote
        shared.kept += inputs
        offers = (offer for task in tasks for offer in task.step.offers().items())
        offered = {name: value for name, value in offers if value is not None}
        shared.values = offered | shared.values
        self._runs = {task: Run(task, shared) for task in tasks}
        busy = [task for task in tasks if not task.step.is_idle(self._runs[task])]
        self.tasks = in_order(busy, shared.values)
        self.outputs = {task: self._outputs_of(task) for task in self.tasks}
        self._files = [*(path for each in self.outputs.values() for path in each), *summaries]
        journal.require_own(owner, self._files, inputs)

        by_value = {name: keys.of(each) for name, each in {**offered, **(given or {})}.items()}
        for task in self.tasks:
            read = [by_value.get(name) for name in sorted({*task.needs, *task.uses})]
            beside = [path for path in task.step.reads(self._runs[task]) if path.exists()]
            key = self._runs[task].key = keys.of(task.step, shared.seed, [*read, *beside])
            by_value |= dict.fromkeys(task.gives, key)

        #: The cause, by group.
        self.failed: dict[str, str] = {}
        #: The outputs that are there when the steps have run.
        self.made: dict[Task, list[Path]] = {}
        self._done = self._finished(journal)
        for task in {t.inputs or t.name: t for t in self.tasks if t not in self._done}.values():
            with self._sparing_other_groups(task):
                self._runs[task].checked = task.step.check(self._runs[task])

    def state(self, task: Task) -> str:
        """What `carry_out` would do with it."""
        if task in self._done:
            return "up to date"
        return FAILS + self.failed[task.group] if task.group in self.failed else "to do"

    def carry_out(self, report: Callable[[], Report], *, at_once: bool) -> Report:
        """Run the steps, then `report`. All that is out of date goes as the first outputs appear.

        They appear `at_once` at the end, or else as each step ends. Both ways can resume.
        """
        with (
            holding(self._shared.folder, self._owner, self._files, self._force) as journal,
            checkpoints(self._shared.folder / WAITING / "checkpoints.sqlite"),
        ):
            if not self._done <= self._finished(journal):
                raise MarlowError(f"{self._shared.folder} changed as the run began; run it again")
            kept = self._shared.kept
            kept += [path for task in self._done for path in journal.outputs(task.name)]
            with journal.publishing(self._owner, kept) if at_once else nullcontext():
                last = {task.group: task for task in self.tasks if task.group}
                for task in self.tasks:
                    if task.group not in self.failed:
                        with (
                            self._sparing_other_groups(task),
                            journal.publishing(self._owner, kept),
                        ):
                            started = sum(os.times()[:4])
                            self._run(task, journal)
                            _log.debug("%s: %.2f CPU-s", task.name, sum(os.times()[:4]) - started)
                    if last.get(task.group) is task:
                        self._forget(task.group)
                # If nothing new was made, a group that failed keeps what it had.
                kept += [p for t in self.tasks if t.group in self.failed for p in self.outputs[t]]
                with journal.publishing(self._owner, kept):
                    return report()

    def _run(self, task: Task, journal: Journal) -> None:
        """Its `compute`, or the result that the journal has, and then its `apply`."""
        step, run, result = task.step, self._runs[task], None
        with together() as batch:
            before = set(batch.files)
            if task in self._done:
                _log.info("%s: up to date", task.name)
                result = restored(
                    get_type_hints(step.compute).get("return"), journal.resume(task.name)
                )
            elif task.computes:
                result = step.compute(run)
                written = [path for path in self.outputs[task] if path in batch.files]
                journal.finish(task.name, run.key, written, result)
            step.apply(run, result)
            if stray := batch.files.keys() - before - set(self.outputs[task]):
                raise MarlowError(f"the step '{task.name}' must list {min(stray)} in its `outputs`")
            if missing := set(task.gives) - self._shared.values.keys():
                raise MarlowError(f"the step '{task.name}' did not give '{min(missing)}'")
            made = {*batch.files, *(journal.outputs(task.name) if task.computes else ())}
            self.made[task] = [path for path in self.outputs[task] if path in made]

    def _forget(self, group: str) -> None:
        """Its values go, so that memory does not grow with the number of groups."""
        for name in (name for task in self.tasks if task.group == group for name in task.gives):
            self._shared.values.pop(name, None)

    def _outputs_of(self, task: Task) -> list[Path]:
        names = [Path(name) for name in task.step.outputs(self._runs[task])]
        if any(name.is_absolute() or ".." in name.parts for name in names):
            raise MarlowError(f"the outputs of the step '{task.name}' must lie in the folder")
        return [self._shared.folder / name for name in names]

    def _finished(self, journal: Journal) -> set[Task]:
        return {
            t for t in self.tasks if t.computes and journal.has_finished(t.name, self._runs[t].key)
        }

    @contextmanager
    def _sparing_other_groups(self, task: Task) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A plugin may raise anything.
            if not task.group:
                raise
            cause = str(error) if isinstance(error, MarlowError) else repr(error)
            self.failed[task.group] = cause
            _log.warning("%s is left out: %s", task.group, cause)
