"""The steps that give the gene model."""

import tempfile
from contextvars import Context
from pathlib import Path

from marlow.errors import MarlowError
from marlow.genes.curation.claims import Claims
from marlow.genes.lifting.carrying import unbroken
from marlow.genes.model.shipped import DEFAULT_MODEL
from marlow.genes.model.trained import Model
from marlow.genes.prediction.experts import as_expert, best_expert
from marlow.genes.prediction.finding_code import found_code
from marlow.genes.prediction.weighing import typical_kinds
from marlow.genes.training.self_training import KNOWN_GENES, adapted, check_config, self_train
from marlow.pipeline.options import GeneModel, GeneticCodeOption, ModelFileOption, ModelOption
from marlow.pipeline.step import Run, Step
from marlow.plugin.base import Learned
from marlow.pretraining.step import PRETRAINED, Pretraining

MODEL = "model.marlow"
_NO_USE = "--model skips self-training, so {} has no use: give only one"


class Pretrain(Pretraining):
    """Train a network on the annotated genomes of `pretrain`, for self-training to start from."""

    uses = ("final model",)

    def check(self, run: Run) -> Learned:
        if "final model" in run:
            raise MarlowError(_NO_USE.format("'pretrain'"))
        return super().check(run)


class LoadModel(Step):
    """Load the model that self-training starts from, or `model`, which is used as it is."""

    name = "load-model"
    needs = ("genome", "evidence")
    uses = ("configured code", PRETRAINED)
    gives = ("model", "genetic code")

    model: ModelOption | None = None
    start_from: ModelOption | None = None
    genetic_code: GeneticCodeOption | None = None

    def offers(self) -> dict[str, object]:
        return {
            "final model": self.model,
            "initial model": self.start_from,
            "stated code": self.genetic_code,
        }

    def check(self, run: Run) -> None:
        if self.model and self.start_from:
            raise MarlowError(_NO_USE.format("--start-from"))
        if self.model:  # Alignments can still be screened and drawn.
            self.model.trained.given(run.evidence.kinds - {"alignments"})

    def apply(self, run: Run, result: None) -> None:
        chosen = self.model or run.get(PRETRAINED) or self.start_from
        chosen = chosen or GeneModel.load(DEFAULT_MODEL)
        table = self.genetic_code or run.get("configured code") or run.genome.genetic_code
        model = chosen.trained.with_genetic_code(table) if table else chosen.trained
        run.model, run["genetic code"] = model, model.genetic_code
        run.facts["model"] = chosen.label
        if not chosen.path and run.had(MODEL) and _is_saved_as(chosen.trained, run.file(MODEL)):
            run.keep(MODEL)


class FindCode(Step):
    """Find the genetic code, if none is stated and the model is for any species."""

    name = "find-code"
    needs = ("genome", "model", "genetic code")
    gives = ("model", "genetic code")

    def compute(self, run: Run) -> int:
        return found_code(run.genome.nuclear, run.model, run.threads)

    def apply(self, run: Run, result: int) -> None:
        run.model = run.model.with_genetic_code(result)
        run["genetic code"] = result


class ChooseExpert(Step):
    """Take the model's expert for a clade, if one knows the genome better than the model does."""

    name = "choose-expert"
    needs = ("genome", "model")
    gives = ("model",)

    def compute(self, run: Run) -> str:
        return best_expert(run.genome.nuclear, run.model, run.threads)

    def apply(self, run: Run, result: str) -> None:
        run.model = as_expert(run.model, result)
        if result:
            run.facts["model"] = f"{run.facts.get('model')}, with its expert for {result}"


class SelfTrain(Step):
    """Learn a model from the genome itself, with the features of the model file `config`."""

    name = "self-train"
    needs = ("genome", "evidence", "marks", "model")
    uses = ("curated", "placements", "final model", "initial model", PRETRAINED)
    gives = ("model",)

    config: ModelFileOption | None = None

    def offers(self) -> dict[str, object]:
        return {"configured code": self.config and self.config.config.stated_code}

    def is_idle(self, run: Run) -> bool:
        return "final model" in run and not self.config

    def outputs(self, run: Run) -> list[str]:
        return [MODEL]

    def check(self, run: Run) -> None:
        if "final model" in run:
            raise MarlowError(_NO_USE.format("--config"))
        if self.config:
            check_config(self.config.config, run.evidence.kinds)

    def compute(self, run: Run) -> bool:
        """Whether it improved on the start."""
        start, genome = run.model, run.genome.nuclear
        kept = run["curated"].coding() if "curated" in run else []
        claims = Claims(kept, run.genome.sequences)
        carried = [*filter(None, map(claims.cleared, unbroken(run.get("placements", ()))))]
        if (
            len(carried) >= KNOWN_GENES
            and not self.config
            and run.marks.kinds <= typical_kinds(start)
        ):
            model = adapted(genome, start, [*kept, *carried], run.seed, run.threads)
        else:
            model = self_train(
                genome,
                evidence=run.marks,
                start=start,
                config=self.config.config if self.config else None,
                curated=[*kept, *carried],
                seed=run.seed,
                threads=run.threads,
            )
        model.save(run.folder / MODEL)
        return model.learned is not start.learned

    def apply(self, run: Run, result: bool) -> None:
        run.model = Model.load(run.file(MODEL))
        start = run.facts.get("model")
        is_chosen = "initial model" in run or PRETRAINED in run
        origin = "self-trained" + f" from {start}" * is_chosen
        run.facts["model"] = (
            origin if result else f"{start}, on which self-training did not improve"
        )
        run.facts["self_trained"] = result


def _is_saved_as(model: Model, path: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, MODEL)
        # In a context of its own, or the copy would wait with the run's outputs.
        Context().run(model.save, copy)
        return copy.read_bytes() == path.read_bytes()
