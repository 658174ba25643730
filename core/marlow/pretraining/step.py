"""`marlow pretrain` as a step, for the key `pretrain` of either form of run file."""

from marlow.genes.model.trained import Model
from marlow.pipeline.options import GeneModel, ModelOption
from marlow.pipeline.step import Run, Step
from marlow.plugin.base import Learned
from marlow.pretraining.plan import PlanOption

#: The model's name, the run's value that holds it, and its file.
NAME = "pretrained"
PRETRAINED, FILE = f"model {NAME}", f"models/{NAME}.marlow"


class Pretraining(Step):
    name = "pretrain"
    gives = (PRETRAINED,)

    #: The file that `marlow pretrain` takes, or its keys.
    pretrain: PlanOption | None = None
    #: The model whose network is trained further.
    start_from: ModelOption | None = None

    def is_idle(self, run: Run) -> bool:
        return not self.pretrain

    def outputs(self, run: Run) -> list[str]:
        return [FILE]

    def check(self, run: Run) -> Learned:
        from marlow.pretraining.running import first_network

        assert self.pretrain, "it is not idle"
        start = self.start_from.trained if self.start_from else None
        return first_network(self.pretrain, start, run.seed)

    def compute(self, run: Run) -> None:
        from marlow.pretraining.running import pretrained

        assert self.pretrain, "it is not idle"
        work = run.folder / f"{FILE}.work"
        model, _ = pretrained(run.checked, self.pretrain, work, run.seed, run.threads)
        model.save(run.folder / FILE)

    def apply(self, run: Run, result: None) -> None:
        run[PRETRAINED] = GeneModel(NAME, Model.load(run.file(FILE)), run.folder / FILE)
