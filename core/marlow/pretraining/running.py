"""`marlow.pretrain`: label the genomes, train the network, train the weights, and measure."""

import hashlib
import logging
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.errors import MarlowError
from marlow.formats.files import FilePath
from marlow.formats.overwriting import check_outputs
from marlow.formats.staging import apart, writing
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model, model_path
from marlow.genes.model.trained import Model
from marlow.genes.network import store
from marlow.plugin.base import Learned
from marlow.plugin.defaults import default_plugins
from marlow.pretraining.curve import Curve
from marlow.pretraining.genomes import key_of, read_genome, stored
from marlow.pretraining.plan import Plan, load_plan, plan_path
from marlow.pretraining.shapes import Shape, first_parameters
from marlow.pretraining.validating import HeldOut, calibrated
from marlow.pretraining.weighing import examples, weighed
from marlow.progress import progress

log = logging.getLogger(__name__)


def pretrain(
    genomes: FilePath,
    output: FilePath,
    *,
    start_from: FilePath | Model | None = None,
    data: FilePath | None = None,
    work: FilePath | None = None,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> Model:
    """Train a network and its weights on the annotated genomes that a YAML file lists.

    It goes on from the network of `start_from`, or else starts afresh. `data` is the folder that
    the file calls $DATA. The folder `work` gets the labelled genomes, the learning curve, and a
    checkpoint from which the same call resumes.
    """
    plan = load_plan(path := plan_path(genomes), data)
    inputs = [file for each in plan.genomes for file in each.files]
    if start_from is not None and not isinstance(start_from, Model):
        inputs.append(model_path(start_from))
    check_outputs([output], [path, *inputs], force)
    first = first_network(plan, None if start_from is None else load_model(start_from), seed)
    model, curve = pretrained(first, plan, Path(work or f"{output}.work"), seed, threads)
    model.save(output, force=force)
    log.info("Wrote the model to %s, and the learning curve to %s", output, curve)
    return model


def first_network(plan: Plan, start_from: Model | None, seed: int) -> Learned:
    """Where training starts. It refuses what could not be trained."""
    if not find_spec("torch"):
        raise MarlowError("pretraining needs PyTorch: install marlow[pretraining]")
    start = _network_of(start_from) if start_from else None
    shape = plan.shape or (Shape.of(start) if start else Shape())
    return first_parameters(shape, np.random.default_rng(seed), start)


@apart()  # Checkpoints must outlast a run that fails.
def pretrained(
    first: Learned, plan: Plan, folder: Path, seed: int, threads: int | None
) -> tuple[Model, Path]:
    """The model, and the file of its learning curve in the work `folder`."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        network, curve = _trained(first, plan, folder, seed, threads)
    return _measured(network, plan, curve, seed, threads), curve.path


def _network_of(model: Model) -> Learned:
    [name] = default_plugins("network")
    if not (kept := model.learned.get(name)):
        raise MarlowError(f"the model to start from has no network; '{DEFAULT_MODEL}' has one")
    return store.parameters_of(kept)


def _trained(
    first: Learned, plan: Plan, folder: Path, seed: int, threads: int | None
) -> tuple[Learned, Curve]:
    from marlow.pretraining.fitting import fit

    genomes, keys = {}, []
    with progress("Labelling genomes", len(plan.genomes)) as advance:
        for name, entry in plan.named.items():
            keys.append((key_of(entry), entry.share))
            genomes[name] = stored(entry, folder / keys[-1][0])
            advance()
    options = plan.model_dump(
        exclude={"description", "genomes", "explicit_intron", "weight_genes", "gene_bonus"}
    )
    run = hashlib.sha256(repr((keys, options, seed, store.checksum(first))).encode()).hexdigest()
    checkpoint = folder / f"{run[:12]}.checkpoint"
    if not checkpoint.exists() and any(folder.glob("*.checkpoint")):
        log.info("%s has checkpoints of other inputs only, so training starts at step 1", folder)
    curve = Curve(checkpoint.with_suffix(".tsv"))
    return fit(first, genomes, plan, checkpoint, curve.record, seed, threads), curve


def _measured(network: Learned, plan: Plan, curve: Curve, seed: int, threads: int | None) -> Model:
    """With its weights, and its accuracy on the validation sequence in the curve."""
    shares = {name: each.share for name, each in plan.for_weights.items()}
    pieces, validation = [], {}
    for number, (name, entry) in enumerate(plan.named.items()):
        if name in shares or entry.validation:
            genome, rng = read_genome(entry), np.random.default_rng([seed, number])
            genes = plan.weight_genes * shares.get(name, 0) / sum(shares.values())
            pieces += examples(genome, genes, plan, rng) if genes else []
            validation[name] = HeldOut.of(genome)
    model = weighed(network, pieces, plan.configuration, seed, threads)
    validation = {name: held for name, held in validation.items() if held.genes}
    predictions = [(held, held.predicted(model, threads)) for held in validation.values()]
    # The bonus comes last: beside it, scaling the weights would change the genes.
    model = replace(calibrated(model, predictions, threads), gene_bonus=plan.gene_bonus)
    for name, held in validation.items():
        curve.record(plan.steps, name, held.accuracy(held.predicted(model, threads)))
    log.info("The weights were trained on %d genes", model.training["used"])
    return replace(model, any_code=model.genetic_code == 1)
