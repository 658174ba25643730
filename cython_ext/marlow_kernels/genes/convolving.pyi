import numpy as np
from numpy.typing import NDArray

def convolve(
    x: NDArray[np.float32],
    weights: NDArray[np.float32],
    bias: NDArray[np.float32],
    dilation: int = 1,
    rectify: bool = False,
    residual: NDArray[np.float32] | None = None,
    gate: NDArray[np.float32] | None = None,
    lanes: int = 16,
) -> NDArray[np.float32]:
    """Along axis 1 of `x` (rows, steps, channels), with `weights` of (taps * channels, outputs).

    The taps are centred, and see zeros past the ends. `rectify` takes negative inputs as 0. A sum
    is 0 where `gate` is not positive, and then `residual` is added. `lanes` bounds the width of
    the vectors.
    """

def parameter_slopes(
    x: NDArray[np.float32],
    slope: NDArray[np.float32],
    taps: int,
    dilation: int = 1,
    rectify: bool = False,
    lanes: int = 16,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The gradient of a loss by the weights and the bias of `convolve`, from that by its result."""

def site_logits(
    bases: NDArray[np.uint8],
    windows: NDArray[np.intp],
    positions: NDArray[np.intp],
    motif: NDArray[np.float32],
    context: NDArray[np.float32],
    places: NDArray[np.float32],
    out: NDArray[np.float32],
) -> NDArray[np.float32]:
    """For each site, a score in each of three frames, and one of its motif alone.

    Its 64 hidden units sum `motif[i, bases[window + i]]`, the start of `context[frame, cell]` and
    `places[position in the cell, frame]`. `out` holds the weights of the two kinds of score.
    """
