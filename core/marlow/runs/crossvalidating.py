"""The steps that a run file's `crossval` stands for."""

import logging
from collections.abc import Iterator

from marlow.experiments.crossval import Experiment
from marlow.pipeline.options import ModelFileOption
from marlow.pipeline.step import Run, Shared, Step, Task
from marlow.report.results import Trial
from marlow.runs.run_file import RunFile

#: The run's value that holds the `Experiment`.
SPLITS = "splits"

_log = logging.getLogger(__name__)


def experiment_of(plan: RunFile, shared: Shared) -> Experiment:
    assert plan.training and plan.crossval, "the run file's checks guarantee it"
    return Experiment.prepared(
        plan.training.sequence,
        plan.training.annotation,
        {model.name: model.config for model in plan.models},
        **dict(plan.crossval),
        evidence=plan.training.evidence(),
        genetic_code=plan.training.genetic_code,
        seed=shared.seed,
        threads=shared.threads,
    )


def trial_tasks(plan: RunFile, experiment: Experiment) -> Iterator[Task]:
    """One for each size and family of models, so that its replicates can run side by side."""
    for family in experiment.families:
        for size in experiment.sizes:
            step = Trials(
                models=[model for model in plan.models if model.name in family],
                size=size,
                replicates=experiment.replicates,
                padded=experiment.padded,
            )
            yield Task(f"crossval {', '.join(family)} on {size} genes", step, [SPLITS])


class Trials(Step):
    name = "trials"

    models: list[ModelFileOption]
    size: int
    #: The experiment has these too. Here they make a change redo the step.
    replicates: int
    padded: bool

    def compute(self, run: Run) -> list[Trial]:
        experiment: Experiment = run[SPLITS]
        family = [model.name for model in self.models]
        _log.info("%s: cross-validating with %d training genes", ", ".join(family), self.size)
        return experiment.trials([family], [self.size], run.threads)

    def apply(self, run: Run, result: list[Trial]) -> None:
        run.facts.setdefault("trials", []).extend(result)
