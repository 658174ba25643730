"""Applying a model to a genome, as one task of a comparison. One genome is in memory at a time."""

import logging
import shutil
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from marlow.data.annotation import Annotation
from marlow.evidence.aligning.raw_files import without_raw
from marlow.formats.fasta import read_genome
from marlow.formats.staging import apart, writing
from marlow.journal import WAITING
from marlow.pipeline.step import Run, Step
from marlow.plugin.defaults import default_plugins
from marlow.report.results import Prediction, Seconds
from marlow.runs.annotating import Annotating
from marlow.runs.common_keys import Genome, Sequenced
from marlow.runs.step_file import StepFile

log = logging.getLogger(__name__)


class ApplyModel(Step):
    """Only the steps that find and write genes, so that models can be compared."""

    name = "apply-model"

    genome: Genome
    #: A run's single `genome` has the empty name.
    target: str
    model: str

    @property
    def label(self) -> str:
        return f"{self.target}/{self.model}" if self.target else self.model

    def outputs(self, run: Run) -> list[str]:
        return list(self._files().values())

    def _files(self) -> dict[str, str]:
        """What a comparison calls each file of `annotate` that it keeps."""
        folder = f"genomes/{self.target}/" if self.target else ""
        names = ["genes.gff3", "proteins.faa", *["genes.gtf"] * self.genome.gtf]
        return {name: folder + name.replace(".", f"/{self.model}.") for name in names}

    def check(self, run: Run) -> None:
        check_evidence(self.genome)

    def compute(self, run: Run) -> tuple[Prediction, Annotation]:
        genome, model = self.genome, run[f"model {self.model}"]
        untrained = [each.needs for each in model.config.features if each.untrained_weights()]
        evidence = genome.evidence([*model.trained.evidence, *filter(None, untrained)])
        for kind in sorted((genome.evidence().kinds & model.config.reads) - evidence.kinds):
            log.warning(
                "%s: was trained without %s, and so predicts without them", self.label, kind
            )
        keys = genome.model_dump(include={"gtf", "cds_only", "locus_tag"})
        keys |= {"genome": Sequenced.of(genome.sequence, evidence), "model": model}
        plan = StepFile.model_validate(keys | {"steps": list(default_plugins("compare"))})
        folder = run.folder / WAITING / "genomes" / self.label
        with timed(f"{self.label}: predicting") as seconds, apart():
            job = Annotating(plan, folder, run.seed, run.threads, force=True)
            count = job.carry_out(written=False).genes
        for name, ours in self._files().items():
            with writing(run.folder / ours):
                shutil.copyfile(folder / name, run.new_file(ours))
        shutil.rmtree(folder, ignore_errors=True)
        found = Prediction(count, seconds, {}, tuple(sorted(evidence.kinds)))
        return found, job.shared.values["genes"]

    def apply(self, run: Run, result: tuple[Prediction, Annotation]) -> None:
        run.facts[f"prediction {self.label}"], run[f"genes {self.label}"] = result


def check_evidence(part: Sequenced) -> None:
    """Raw sequences are only recognised: to read them would be to align them."""
    if (evidence := part.evidence()).kinds:
        without_raw(evidence).read(dict(read_genome(part.sequence)))
    else:
        deque(read_genome(part.sequence), maxlen=0)


@contextmanager
def timed(step: str) -> Iterator[Seconds]:
    """Announce a step. The seconds are filled in when it ends."""
    log.info("%s", step)
    seconds, wall, cpu = Seconds(), time.perf_counter(), time.process_time()
    yield seconds
    seconds.wall, seconds.cpu = time.perf_counter() - wall, time.process_time() - cpu
