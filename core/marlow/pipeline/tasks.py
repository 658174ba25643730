"""A run as a list of tasks, each with a key that changes when its results could."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from marlow.genes.model.trained import Model
from marlow.pipeline import input_checks
from marlow.pipeline.run_file import GeneModel, Genome, short_name
from marlow.pipeline.steps import Steps
from marlow.plugin.base import Plugin, Settings
from marlow.plugin.registry import version_of


@dataclass(frozen=True)
class Task:
    """The least that a rerun can skip."""

    #: What is done, then to what: ("predict", genome, model).
    subject: tuple[str, ...]
    key: str
    outputs: Sequence[Path]
    work: Callable[[], object]
    #: Reads the inputs. Tasks with the same inputs share one.
    check: Callable[[], None]
    #: The one of `genomes` that fails with it; if empty, the whole run does.
    genome: str = ""

    @property
    def name(self) -> str:
        return task_name(*self.subject)


def task_name(action: str, *subjects: str) -> str:
    return f"{action} {'/'.join(filter(None, subjects))}"


class Planner:
    """Lists the tasks of a run, each after those that it needs."""

    def __init__(self, steps: Steps, checksums: Mapping[Path, str | None]) -> None:
        self._steps, self._plan, self._layout = steps, steps.plan, steps.layout
        self._checksums = checksums
        self._version = version("marlow")
        self._model_keys = {each.name: self._model_key(each) for each in self._plan.gene_models}

    def tasks(self) -> Iterator[Task]:
        check = partial(input_checks.check_training, self._plan)
        for model in self._plan.models:
            key, outputs = self._model_keys[model.name], [self._layout.model(model.name)]
            yield Task(
                ("train", model.name), key, outputs, partial(self._steps.train, model), check
            )
        for name, genome in self._plan.targets.items():
            yield from self._gene_tasks(name, genome)
        yield from self._rna_tasks()

    def _gene_tasks(self, name: str, genome: Genome) -> Iterator[Task]:
        check = partial(input_checks.check_genome, self._plan, genome)
        for model in self._plan.gene_models:
            key = self._genes_key(genome, model)
            outputs = list(self._layout.predicted(name, model.name))
            if genome.gtf:
                outputs.append(self._layout.gtf(name, model.name))
            work: Callable[[], object] = partial(self._steps.predict, name, model)
            yield Task(("predict", name, model.name), key, outputs, work, check, name)
            if genome.can_be_judged:
                key = self._key(key, genome.reference, self._plan.evaluators)
                work = partial(self._steps.evaluate, name, model)
                yield Task(("evaluate", name, model.name), key, [], work, check, name)

    def _rna_tasks(self) -> Iterator[Task]:
        plan, steps, layout = self._plan, self._steps, self._layout
        for alignment in plan.rna.alignments if plan.rna else []:
            check = partial(input_checks.check_alignment, alignment)
            for tool in plan.rna.tools if plan.rna else []:
                yield Task(
                    ("score", short_name(alignment), tool.name),
                    self._key(alignment, tool, steps.seed),
                    [layout.scores(alignment, tool.name)],
                    partial(steps.score_rna, alignment, tool),
                    check,
                )
        for each in plan.rna_benchmarks:
            yield Task(
                ("benchmark", each.name),
                self._key(each, steps.seed),
                layout.benchmark_outputs(each),
                partial(steps.benchmark_rna, each),
                partial(input_checks.check_benchmark, each),
            )
        for scan in plan.rna_scans:
            genome = None if scan.annotation else plan.genome
            genes = self._genes_key(genome, plan.gene_models[0]) if genome else None
            yield Task(
                ("scan", scan.name),
                self._key(scan, steps.seed, genes),
                layout.scan_outputs(scan),
                partial(steps.scan_rna, scan),
                partial(input_checks.check_scan, scan, plan.genome),
            )

    def _model_key(self, model: GeneModel) -> str:
        if isinstance(model.source, Model):
            return self._key(model.path, model.config)
        return self._key(model.config, self._plan.training, self._steps.seed)

    def _genes_key(self, genome: Genome, model: GeneModel) -> str:
        given = {field: value for field, value in genome if field != "reference"}
        return self._key(self._model_keys[model.name], given)

    def _key(self, *ingredients: object) -> str:
        text = json.dumps([self._version, *ingredients], default=self._described)
        return hashlib.sha256(text.encode()).hexdigest()

    def _described(self, value: object) -> object:
        if isinstance(value, Path):
            # The name counts too, as it can give a format or a species.
            return value.name, self._checksums[value]
        if isinstance(value, Plugin):
            return value.name, version_of(value), value.model_dump(mode="json")
        assert isinstance(value, Settings), "run files and model files hold nothing else"
        return dict(value)
