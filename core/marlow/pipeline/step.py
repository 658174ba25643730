"""The kind of plugin that a run is made of, and what it sees of the run."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from marlow.data.annotation import Annotation
from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Evaluation
from marlow.evidence.sources import Evidence, GenomeEvidence
from marlow.formats.staging import replacing, staged
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.model.trained import Model
from marlow.plugin.base import Plugin

Held = TypeVar("Held")


class Step(Plugin):
    """One part of a run. Every member is optional."""

    kind: ClassVar[str] = "step"
    #: The run's values that it reads; those that it reads if they are there; those that it sets.
    needs: ClassVar[Collection[str]] = ()
    uses: ClassVar[Collection[str]] = ()
    gives: ClassVar[Collection[str]] = ()

    def offers(self) -> Mapping[str, object]:
        """The values that its options settle, which are there from the start. None is no value."""
        return {}

    def is_idle(self, run: "Run") -> bool:
        """Whether this run has nothing for it to do, so that it is left out."""
        return False

    def outputs(self, run: "Run") -> Sequence[str]:
        """The files that it may write, relative to the folder."""
        return ()

    def reads(self, run: "Run") -> Sequence[Path]:
        """The files that it reads if they are there, besides those that its options name."""
        return ()

    def check(self, run: "Run") -> Any:
        """Refuse bad input before any step works. What it returns becomes `run.checked`."""

    def compute(self, run: "Run") -> Any:
        """The slow part, which is skipped while it is up to date.

        Its files and its result are remembered, and the result comes back as the annotated type.
        """

    def apply(self, run: "Run", result: Any) -> None:
        """The quick part, which always runs: set what it `gives`, and add to the report."""


@dataclass(frozen=True, eq=False)
class Task:
    """A step in its place in a run. One step may serve several models or genomes."""

    name: str
    step: Step
    needs: Collection[str] = ()
    gives: Collection[str] = ()
    uses: Collection[str] = ()
    #: Tasks of one group fail together, and the others go on. Without one, the whole run fails.
    #: What they give is for their group alone.
    group: str = ""
    #: Of the tasks that name the same inputs here, only one is checked.
    inputs: str = ""

    @classmethod
    def of(cls, step: Step) -> "Task":
        return cls(step.name, step, step.needs, step.gives, step.uses)

    @property
    def computes(self) -> bool:
        return type(self.step).compute is not Step.compute


@dataclass
class Shared:
    """What the steps of one run have in common."""

    folder: Path
    seed: int = 0
    threads: int | None = None
    values: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    sections: dict[str, Evaluation] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    #: Earlier outputs that stay.
    kept: list[Path] = field(default_factory=list)
    wrote: Callable[[Path], bool] = lambda _: False


class _Value(Generic[Held]):
    """`run.genes` for `run["genes"]`, with a type."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, run: "Run", _: type) -> Held:
        held: Held = run[self._name]
        return held

    def __set__(self, run: "Run", value: Held) -> None:
        run[self._name] = value


class Run:
    """A run as one step sees it. Values must be declared, or their changes would go unseen."""

    genome = _Value[Assembly]()
    evidence = _Value[Evidence]()
    marks = _Value[GenomeEvidence]()
    model = _Value[Model]()
    genes = _Value[Annotation]()

    def __init__(self, task: Task, shared: Shared) -> None:
        self._task, self._shared = task, shared
        self.folder, self.seed, self.threads = shared.folder, shared.seed, shared.threads
        #: The report's sections, by title, and its other fields, by name.
        self.sections, self.facts = shared.sections, shared.facts
        self.checked: Any = None
        #: It changes whenever the step's results could.
        self.key = ""

    def __contains__(self, name: str) -> bool:
        self._require(name, [*self._task.needs, *self._task.uses], "needs")
        return name in self._shared.values

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise MarlowError(f"the step '{self._task.name}' reads '{name}' before it is given")
        return self._shared.values[name]

    def __setitem__(self, name: str, value: object) -> None:
        self._require(name, self._task.gives, "gives")
        self._shared.values[name] = value

    def get(self, name: str, default: object = None) -> Any:
        """A value that the step `uses`, or `default` if no step has given it."""
        return self._shared.values[name] if name in self else default

    def option(self, name: str) -> Any:
        """Another step's option, or None. It is not for `compute`, which would miss a change."""
        return self._shared.options.get(name)

    def new_file(self, name: str) -> Path:
        """Where to write one of `outputs`. It takes its name when the run succeeds."""
        with replacing(self.folder / name) as scratch:
            return scratch

    def file(self, name: str) -> Path:
        """Where an output of this step or an earlier one can be read now."""
        return staged(self.folder / name)

    def had(self, name: str) -> bool:
        """Whether the folder has this file as an earlier run left it."""
        return self._shared.wrote(self.folder / name)

    def keep(self, name: str) -> None:
        """Spare an earlier run's file, which this run does not make."""
        self._shared.kept.append(self.folder / name)

    def _require(self, name: str, declared: Collection[str], member: str) -> None:
        if name not in declared:
            raise MarlowError(f"the step '{self._task.name}' must list '{name}' in its `{member}`")
