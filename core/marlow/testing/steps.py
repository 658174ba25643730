"""The check of a step, which runs it in the real engine."""

import json
import tempfile
from pathlib import Path
from typing import Any

from marlow.data.annotation import Annotation
from marlow.errors import MarlowError
from marlow.evidence.sources import Evidence, GenomeEvidence
from marlow.formats.fasta import read_entries
from marlow.formats.json_values import plain_values
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.predicting import predict_genes
from marlow.journal import Owner
from marlow.pipeline.engine import Engine
from marlow.pipeline.keys import Keys
from marlow.pipeline.step import Shared, Step, Task

_GENOME = Path(__file__).parents[1] / "configs" / "demo" / "test.fa.gz"
_BASES = 60_000


def check_step(step: Step, **values: Any) -> None:
    """Declared values and outputs, repeatability, and the same results when it is resumed.

    It gets a small `genome`, a `model`, `genes` and no evidence. `values` replace or add to them.
    """
    given = {
        name: each
        for name, each in (_sample() | values).items()
        if name in {*step.needs, *step.uses}
    }
    rule = "declarations"
    try:
        with tempfile.TemporaryDirectory() as folder:
            first = _outcome(step, given, Path(folder, "first"))
            for rule, name in ("repeatability", "second"), ("resuming", "first"):  # noqa: B007
                again = _outcome(step, given, Path(folder, name))
                if changed := [key for key in first | again if first.get(key) != again.get(key)]:
                    raise MarlowError(f"{changed[0]} changed")
    except MarlowError as error:
        raise AssertionError(
            f"the step '{step.name}' fails the check of {rule}: {error}"
        ) from error


def _sample() -> dict[str, Any]:
    entries = read_entries(_GENOME)
    genome = Assembly.of((each._replace(letters=each.letters[:_BASES]), "") for each, _ in entries)
    model, marks = load_model(DEFAULT_MODEL), GenomeEvidence()
    genes = Annotation(predict_genes(genome.searched, model, marks, 1)[0])
    return {
        "genome": genome,
        "evidence": Evidence(),
        "marks": marks,
        "model": model,
        "genetic code": model.genetic_code,
        "genes": genes,
    }


def _outcome(step: Step, given: dict[str, Any], folder: Path) -> dict[str, object]:
    shared = Shared(folder, threads=1, values=dict(given), options=dict(step))
    owner = Owner("check", _GENOME, "sample")
    engine = Engine([Task.of(step)], shared, owner=owner, inputs=[], summaries=[], keys=Keys())
    if not engine.tasks:
        raise MarlowError("it is idle; give it options or values that it has work with")
    engine.carry_out(lambda: None, at_once=True)
    found: dict[str, object] = {
        name: _comparable(shared.values[name], folder) for name in step.gives
    }
    found["the report"] = json.dumps(plain_values([shared.sections, shared.facts]))
    return found | {path.name: path.read_bytes() for path in engine.made[engine.tasks[0]]}


def _comparable(value: object, folder: Path) -> object:
    if isinstance(value, Model):
        return value.weights
    if isinstance(value, set | frozenset):
        return value
    # Unlike equality, this sees attributes, and tells a list from the tuple that it was.
    return repr(list(value) if isinstance(value, Annotation) else value).replace(str(folder), "")
