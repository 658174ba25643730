"""The network's operations on PyTorch's tensors, with gradients."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from marlow.genes.network.definition import CELL, HIDDEN, Operations
from marlow_kernels.genes import convolving


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def operations_on(device: torch.device) -> Operations:
    """On a CPU, Marlow's kernel convolves twice as fast as PyTorch does."""
    return Operations(rows, kernel_convolve if device.type == "cpu" else convolve, site_logits)


def rows(table: Tensor, index: NDArray[np.integer]) -> Tensor:
    return table.index_select(0, torch.as_tensor(index, dtype=torch.long, device=table.device))


def convolve(
    x: Tensor, weights: Tensor, bias: Tensor, dilation: int, rectify: bool, residual: Tensor | None
) -> Tensor:
    kernel = weights.view(-1, x.shape[2], len(bias)).permute(2, 1, 0)
    seen = (x.relu() if rectify else x).transpose(1, 2)
    found = functional.conv1d(seen, kernel, bias, padding="same", dilation=dilation).transpose(1, 2)
    return found if residual is None else found + residual


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        weights: Tensor,
        bias: Tensor,
        dilation: int,
        rectify: bool,
        residual: Tensor | None,
    ) -> Tensor:
        seen, matrix = _array(x), _array(weights)
        context.kept = seen, matrix, dilation, rectify, residual is not None, residual is x
        added = None if residual is None else _array(residual)
        return torch.from_numpy(
            convolving.convolve(seen, matrix, _array(bias), dilation, rectify, added)
        )

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor | None, ...]:
        x, weights, dilation, rectify, adds, adds_itself = context.kept
        slope, channels = _array(slopes[0]), x.shape[2]
        taps = len(weights) // channels
        by_parameters = convolving.parameter_slopes(x, slope, taps, dilation, rectify)
        # The same convolution, mirrored and transposed, in as many blocks as the kernel needs.
        mirrored = (
            weights.reshape(taps, channels, -1)[::-1].transpose(0, 2, 1).reshape(-1, channels)
        )
        mirrored = np.ascontiguousarray(np.pad(mirrored, [(0, 0), (0, -channels % 48)]))
        zeros = np.zeros(mirrored.shape[1], np.float32)
        passed, gate = slope if adds_itself else None, x if rectify else None
        by_x = convolving.convolve(slope, mirrored, zeros, dilation, False, passed, gate)
        by_residual = slopes[0] if adds and not adds_itself else None
        found = map(torch.from_numpy, (by_x[:, :, :channels], *by_parameters))
        return *found, None, None, by_residual


kernel_convolve = _Convolution.apply


def _array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().contiguous().numpy()


def site_logits(
    bases: NDArray[np.uint8],
    windows: NDArray[np.intp],
    positions: NDArray[np.intp],
    motif: Tensor,
    context: Tensor,
    places: Tensor,
    out: Tensor,
) -> Tensor:
    width, letters = motif.shape[:2]
    seen = np.eye(letters, dtype=np.float32)[bases[windows[:, None] + np.arange(width)]]
    own = torch.as_tensor(seen.reshape(-1, width * letters), device=motif.device)
    own = own @ motif.flatten(0, 1)
    cells = positions[:, None] // CELL + context.shape[1] * np.arange(3)
    around = rows(context.flatten(0, 1), cells.ravel())[:, :HIDDEN].view(-1, 3, HIDDEN)
    hidden = own[:, None] + around + rows(places, positions % CELL)
    return torch.column_stack([hidden.relu() @ out[0], own.relu() @ out[1]])
