"""One genome of a project: its plan, and its annotation, here or on a worker."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from marlow.errors import MarlowError
from marlow.genes.lifting.source import LIFTED_FROM
from marlow.genes.matching.orthologues import Member, members_of
from marlow.journal import JOURNAL, checksum
from marlow.pipeline.keys import paths_in
from marlow.pipeline.options import GeneModel
from marlow.progress import silently
from marlow.report.findings import FRAMESHIFTS
from marlow.report.results import Prediction, ProjectGenome
from marlow.runs.annotating import Annotating
from marlow.runs.applying import timed
from marlow.runs.step_file import OF_ONE_GENOME, StepFile, id_prefix_of

#: Genomes may differ in these options, and still have the same genes in the same sequence.
_OWN = {*OF_ONE_GENOME, "gtf"}
_FOR_FOLLOWING = {"find-novel", "place-lifted", "lift", "merge"}
_MODEL, _GENES, _LIBRARY = "model.marlow", "merged.gff3", "repeats.fa"


@dataclass(frozen=True)
class Finished:
    """What a project remembers of a genome."""

    key: str
    #: The checksums of the files in its folder.
    files: dict[str, str]
    model: str
    prediction: Prediction
    figures: ProjectGenome
    members: list[Member]


@dataclass(frozen=True)
class GenomeJob:
    """All paths are whole, as a worker has a current folder of its own."""

    name: str
    plan: StepFile
    project: Path
    seed: int
    force: bool
    key: str
    #: The name and the sequence of its leader, and the share of its words that are in that.
    leader: tuple[str, Path, float] | None = None

    @property
    def follows(self) -> bool:
        """With evidence of its own, a genome takes only its leader's model and library."""
        steps = {step.name for step in self.plan.chosen}
        return bool(self.leader and not self.plan.genome.evidence().kinds) and (
            steps >= _FOR_FOLLOWING
        )

    def annotating(self, threads: int | None) -> Annotating:
        options: dict[str, Any] = {}
        if not self.plan.options.get("id_prefix"):
            options["id_prefix"] = id_prefix_of(self.name)
        if self.leader:
            folder, steps = self.project / self.leader[0], {x.name for x in self.plan.chosen}
            if "self-train" in steps and not self.plan.options.get("model"):
                options |= {"model": folder / _MODEL, "start_from": None, "config": None}
            if self.follows:
                options |= {"lift": (self.leader[1], folder / _GENES), "follow": True}
            library = folder / _LIBRARY
            if "mask-repeats" in steps and library.is_file() and library.stat().st_size:
                options |= {"repeat_library": [library], "own_library": False}
        plan = self.plan.with_options(options)
        return Annotating(plan, self.project / self.name, self.seed, threads, self.force)

    def carry_out(self, threads: int | None, *, quietly: bool = False) -> Finished | str | None:
        """Or the cause of its failure, or None on a machine that does not see its files."""
        files = [self.project / JOURNAL, *paths_in([self.plan.genome, self.plan.chosen])]
        if quietly and not all(path.exists() for path in files):
            return None
        try:
            with (
                timed(f"{self.name}: annotating") as seconds,
                silently() if quietly else nullcontext(),
            ):
                report = (job := self.annotating(threads)).carry_out()
        except Exception as error:  # A plugin may raise anything.
            return str(error) if isinstance(error, MarlowError) else repr(error)
        genome, genes = (
            job.shared.values["genome"].sequences,
            job.shared.values.get("written genes"),
        )
        kinds = tuple(sorted(self.plan.genome.evidence().kinds))
        leader, _, share = self.leader or ("", None, None)
        sizes = sum(map(len, genome.values())), len(genome)
        rough = next((each for each in report.findings if each.topic == FRAMESHIFTS), None)
        return Finished(
            self.key,
            {str(path.relative_to(report.folder)): str(checksum(path)) for path in job.files},
            f"that of {leader}" if leader else report.model,
            Prediction(report.genes, seconds, report.evaluations, kinds),
            ProjectGenome(*sizes, leader, share, self.follows, rough),
            members_of(genes, genome, LIFTED_FROM if self.follows else "") if genes else [],
        )


def method_of(plan: StepFile) -> list[object]:
    """What a genome must have in common with its leader."""
    return [(step.name, {k: x for k, x in step if k not in _OWN}) for step in plan.chosen]


def with_whole_paths(plan: StepFile) -> StepFile:
    def whole(value: Any) -> Any:
        if isinstance(value, GeneModel):
            return replace(value, path=whole(value.path))
        if isinstance(value, list | tuple):
            return type(value)(map(whole, value))
        if isinstance(value, Mapping):
            return {key: whole(each) for key, each in value.items()}
        return value.absolute() if isinstance(value, Path) else value

    genome, *steps = (x.model_copy(update=whole(dict(x))) for x in (plan.genome, *plan.steps))
    return plan.model_copy(update={"genome": genome, "steps": steps})
