"""A network's size, and its first parameters: random ones, or a smaller network's."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.errors import MarlowError
from marlow.genes.network.definition import CELL, CODONS, HIDDEN, LEVELS, WIDTH, depth_of
from marlow.plugin.base import Learned, Settings

#: The kernel works on blocks of 48 outputs.
Width = Annotated[int, Field(ge=48, le=768, multiple_of=48)]
_EMBEDDING, _HEADS = 16, 96


class Shape(Settings):
    """The channels of the levels with and without a frame, and each level's number of blocks."""

    fine_channels: Width = 48
    coarse_channels: Width = 96
    fine: int = Field(2, ge=1, le=len(LEVELS["fine"][1]))
    middle: int = Field(3, ge=1, le=len(LEVELS["middle"][1]))
    top: int = Field(5, ge=1, le=len(LEVELS["top"][1]))
    middle_again: int = Field(2, ge=1, le=len(LEVELS["middle_again"][1]))
    fine_again: int = Field(2, ge=1, le=len(LEVELS["fine_again"][1]))

    @classmethod
    def of(cls, network: Learned) -> Self:
        return cls(
            fine_channels=len(network["stem.bias"]),
            coarse_channels=len(network["down.bias"]),
            **{level: depth_of(network, level) for level in LEVELS},
        )

    def layers(self) -> Iterator[tuple[str, tuple[int, int, int], float]]:
        """Each convolution's name, its taps, inputs and outputs, and how large it starts."""
        fine, coarse = self.fine_channels, self.coarse_channels
        yield "stem", (4, _EMBEDDING, fine), 1.4
        yield "down", (4, fine, coarse), 0.5
        yield "opposite", (1, coarse, coarse), 0.3
        yield "further_down", (4, coarse, coarse), 1.0
        yield "up", (1, coarse, coarse), 0.4
        yield "further_up", (1, coarse, fine), 0.5
        yield "heads", (1, fine, _HEADS), 0.6
        for level, (step, _) in LEVELS.items():
            for i in range(getattr(self, level)):
                if step == CELL:  # These have most of the steps, so they get one layer.
                    yield f"{level}.{i}.wide", (3, fine, fine), 0.5
                else:
                    yield f"{level}.{i}.wide", (3, coarse, coarse), 1.0
                    yield f"{level}.{i}.mix", (1, coarse, coarse), 0.4


def first_parameters(
    shape: Shape, rng: np.random.Generator, start: Learned | None = None
) -> dict[str, NDArray[np.float32]]:
    """Random parameters. Given a `start`, they compute just what it does, with room for more."""
    found = {
        "embedding": rng.normal(0, 0.7, (CODONS, 1, _EMBEDDING)).repeat(CODONS, axis=1),
        "motif": rng.normal(0, 0.08, (4, WIDTH, 5, HIDDEN)),
        "places": np.zeros((4, CELL, 3, HIDDEN)),
        "out": rng.normal(0, 0.1, (4, 2, HIDDEN)),
        "out_bias": np.full((4, 2), -5.0),
    }
    if start:
        smaller = Shape.of(start)
        if less := [name for name, size in smaller if getattr(shape, name) < size]:
            raise MarlowError(f"a network can only grow, but the start has more {less[0]}")
        found = {name: start[name] for name in found}
    for name, (taps, inputs, outputs), gain in shape.layers():
        weight = rng.normal(0, gain / (taps * inputs) ** 0.5, (taps, inputs, outputs))
        bias = np.zeros(outputs)
        if start:
            _inherit(name, weight, bias, start)
        found[f"{name}.weight"], found[f"{name}.bias"] = weight.reshape(-1, outputs), bias
    return {name: each.astype(np.float32) for name, each in found.items()}


def _inherit(
    name: str, weight: NDArray[np.float64], bias: NDArray[np.float64], start: Learned
) -> None:
    """Nothing new may reach an old channel until training finds a use for it."""
    if f"{name}.bias" in start:
        outputs = len(start[f"{name}.bias"])
        old = start[f"{name}.weight"].reshape(len(weight), -1, outputs)
        weight[:, :, :outputs] = 0
        weight[:, : old.shape[1], :outputs], bias[:outputs] = old, start[f"{name}.bias"]
    elif name.endswith(".mix") or name.startswith("fine"):  # The last layer of a new block.
        weight[:] = 0
