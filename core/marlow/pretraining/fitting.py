"""Training the network by gradient descent, in a way that can be stopped and resumed."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from marlow.errors import MarlowError, file_error
from marlow.formats.files import write_bytes
from marlow.parallel import ordered_map
from marlow.parallel.forks import keep_freed_memory
from marlow.plugin.base import Learned
from marlow.pretraining.batches import Batch, training_batch, validation_batches
from marlow.pretraining.genomes import Stored
from marlow.pretraining.losses import IMPORTANCE, judge
from marlow.pretraining.operations import best_device
from marlow.pretraining.plan import Plan
from marlow.progress import progress

#: Steps between two checkpoints, and checkpoints between two looks at the validation windows.
SAVE_EVERY, VALIDATE_EVERY = 250, 4
#: What stands in the place of a genome's name, for the losses on the training windows.
TRAINING = "(training)"
#: Shared among the genomes that have some.
VALIDATION_WINDOWS = 480
#: On a CPU, a step's windows are worked on so many at a time, however many threads there are.
_SHARD = 3
_WARM_UP = 100
#: The result is a running mean over about this share of the steps, which cancels their noise.
_AVERAGED = 0.05
_DECAY = 0.08

log = logging.getLogger(__name__)


class Learner:
    """The parameters, and all else that a step changes."""

    def __init__(self, first: Learned, device: torch.device) -> None:
        arrays = dict(first)
        # What a codon means is learned from all its pairs at once.
        arrays["codon"] = arrays["embedding"].mean(axis=1, keepdims=True)
        arrays["embedding"] = arrays["embedding"] - arrays["codon"]
        self.tensors = {
            name: torch.tensor(each, device=device, requires_grad=True)
            for name, each in arrays.items()
        }
        self.mean = {name: each.detach().clone() for name, each in self.tensors.items()}
        inner = {n for n in arrays if n.endswith(".weight") and n != "heads.weight"}
        self.momenta = {name: torch.zeros_like(self.tensors[name]) for name in sorted(inner)}
        tables = {"embedding", "motif"}
        groups = [
            {"params": [self.tensors[name] for name in sorted(names)], "weight_decay": decay}
            for names, decay in ((tables, 2 * _DECAY), (arrays.keys() - inner - tables, 0))
        ]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        self.done = 0

    def slopes(self, batch: Batch, rng: np.random.Generator) -> list[Tensor]:
        """The losses in nats per kb, and then their gradient by each tensor."""
        losses = judge(_joined(self.tensors), batch, rng).losses * (1000 / batch.bases.size)
        total = losses @ losses.new_tensor(list(IMPORTANCE.values()))
        return [losses.detach(), *torch.autograd.grad(total, list(self.tensors.values()))]

    def step(self, shards: Iterable[list[Tensor]], rate: float) -> NDArray[np.float32]:
        """Move along the mean of some `slopes`. Gives the mean of their losses."""
        losses, *slopes = (torch.stack(each).mean(0) for each in zip(*shards, strict=True))
        for tensor, slope in zip(self.tensors.values(), slopes, strict=True):
            tensor.grad = slope
        if not torch.nn.utils.clip_grad_norm_(self.tensors.values(), 5.0).isfinite():
            raise MarlowError("training has diverged: give a lower learning_rate")
        for group in self.adam.param_groups:
            group["lr"] = rate
        self.adam.step()
        self.done += 1
        with torch.no_grad():
            for name, momentum in self.momenta.items():
                _orthogonal_step(self.tensors[name], momentum, rate)
            for name, each in self.tensors.items():
                self.mean[name].lerp_(each, 1 / (1 + _AVERAGED * self.done))
        return losses.cpu().numpy()

    def network(self) -> dict[str, NDArray[np.float16]]:
        return {n: each.cpu().numpy().astype(np.float16) for n, each in _joined(self.mean).items()}

    def state(self) -> dict[str, Any]:
        tensors = {"tensors": self.tensors, "mean": self.mean, "momenta": self.momenta}
        return {**tensors, "adam": self.adam.state_dict(), "done": self.done}

    @torch.no_grad()
    def restore(self, state: Mapping[str, Any]) -> None:
        for group in "tensors", "mean", "momenta":
            for name, each in getattr(self, group).items():
                each.copy_(state[group][name])
        self.adam.load_state_dict(state["adam"])
        self.done = state["done"]


def _joined(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """As the network takes them."""
    parameters = dict(tensors)
    parameters["embedding"] = tensors["embedding"] + parameters.pop("codon")
    return parameters


def _orthogonal_step(weight: Tensor, momentum: Tensor, rate: float) -> None:
    """A re-implementation of Muon (Jordan et al., 2024): a matrix moves equally in all directions.

    PyTorch's own works in bfloat16, which most CPUs only emulate.
    """
    assert weight.grad is not None
    update = weight.grad.lerp(momentum.lerp_(weight.grad, 0.05), 0.95)
    tall = update.shape[0] > update.shape[1]
    x = (update.T if tall else update) / update.norm().clamp(min=1e-12)
    for _ in range(5):  # Newton-Schulz iterations bring its singular values close to 1.
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    size = 0.2 * max(weight.shape) ** 0.5  # So that one rate suits it and Adam.
    weight.mul_(1 - rate * _DECAY).sub_(x.T if tall else x, alpha=rate * size)


def fit(
    first: Learned,
    genomes: Mapping[str, Stored],
    plan: Plan,
    checkpoint: Path,
    record: Callable[[int, str, dict[str, float]], None],
    seed: int,
    threads: int | None,
) -> Learned:
    """The network after the plan's steps. `record` gets a step, a genome, and its figures."""
    torch.set_num_threads(1)  # PyTorch's own sums would depend on its number of threads.
    keep_freed_memory()
    learner = Learner(first, device := best_device())
    if checkpoint.exists():
        try:
            learner.restore(torch.load(checkpoint, map_location=device))
        except Exception as error:  # A damaged archive can fail in any way.
            raise file_error(checkpoint, None, "is damaged: delete it to start again") from error
        log.info("Resuming after step %d", learner.done)
    held = {name: each for name, each in genomes.items() if len(each.validation)}
    windows = -(-VALIDATION_WINDOWS // max(len(held), 1))
    validation = {name: validation_batches(each, windows) for name, each in held.items()}
    on_cpu, recent = device.type == "cpu", []
    shards = -(-plan.windows // _SHARD) if on_cpu else 1

    def slopes(step: int, shard: int) -> list[Tensor]:
        rng, size = np.random.default_rng([seed, step, shard]), (plan.windows + shard) // shards
        batch = training_batch(list(genomes.values()), size, plan, rng)
        torch.set_flush_denormal(True)  # Such numbers are slow. It holds for this thread alone.
        try:
            return learner.slopes(batch, rng)
        finally:
            torch.set_flush_denormal(False)

    with progress(
        f"Training the network on the {'CPU' if on_cpu else 'GPU'}", plan.steps
    ) as advance:
        advance(learner.done)
        for step in range(learner.done + 1, plan.steps + 1):
            rate = plan.learning_rate * min(step / _WARM_UP, 1, 1.05 - step / plan.steps)
            recent.append(
                learner.step(ordered_map(partial(slopes, step), range(shards), threads), rate)
            )
            advance()
            if step % (SAVE_EVERY * VALIDATE_EVERY) == 0 or step == plan.steps:
                record(step, TRAINING, _named(np.mean(recent, axis=0)))
                recent = []
                for name, batches in validation.items():
                    record(step, name, _validated(learner, batches))
            if step % SAVE_EVERY == 0 or step == plan.steps:
                with write_bytes(checkpoint) as stream:
                    torch.save(learner.state(), stream)
    return learner.network()


@torch.no_grad()
def _validated(learner: Learner, batches: Sequence[Batch]) -> dict[str, float]:
    judged = [judge(_joined(learner.mean), each, np.random.default_rng(0)) for each in batches]
    losses = np.sum([each.losses.cpu().numpy() for each in judged], axis=0)
    right, called, true = np.sum([each.counts for each in judged], axis=0).tolist()
    figures = _named(1000 * losses / sum(each.bases.size for each in batches))
    return {**figures, "site_f1": round(200 * right / max(called + true, 1), 2)}


def _named(losses: NDArray[np.float32]) -> dict[str, float]:
    figures = {
        "loss": losses @ list(IMPORTANCE.values()),
        **dict(zip(IMPORTANCE, losses, strict=True)),
    }
    return {name: round(float(value), 4) for name, value in figures.items()}
