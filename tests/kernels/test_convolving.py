import numpy as np
import pytest

from marlow_kernels.genes.convolving import convolve, site_logits

RNG = np.random.default_rng(0)


def numbers(*shape):
    return RNG.normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("lanes", [4, 8, 16])
@pytest.mark.parametrize(
    ("steps", "channels", "outputs", "width", "dilation", "stride"),
    [(21, 48, 48, 3, 4, 1), (3, 96, 96, 3, 16, 1), (44, 96, 96, 4, 1, 4), (9, 64, 48, 1, 1, 1)],
)
@pytest.mark.parametrize("block", [False, True])
def test_convolution(lanes, steps, channels, outputs, width, dilation, stride, block):
    x, weights, bias = (
        numbers(2, steps, channels),
        numbers(width, channels, outputs),
        numbers(outputs),
    )
    residual = numbers(2, steps // stride, outputs) if block else None
    expected = np.zeros((2, steps // stride, outputs)) + bias + (residual if block else 0)
    for step in range(steps // stride):
        for tap in range(width):
            at = step * stride + dilation * (tap - (width // 2 if stride == 1 else 0))
            if 0 <= at < steps:
                expected[:, step] += (x[:, at].clip(0) if block else x[:, at]) @ weights[tap]
    flat = weights.reshape(-1, outputs)
    found = convolve(x, flat, bias, dilation, stride, block, residual, lanes)
    assert found == pytest.approx(expected, abs=1e-3)


def test_site_logits():
    bases, positions = RNG.integers(0, 5, 100).astype(np.uint8), np.array([0, 13, 47])
    motif, context = numbers(20, 5, 64), numbers(3, 4, 96)
    places, out = numbers(12, 3, 64), numbers(2, 64)
    found = site_logits(bases, positions + 7, positions, motif, context, places, out)
    for scores, at in zip(found, positions, strict=True):
        own = motif[np.arange(20), bases[at + 7 : at + 27]].sum(axis=0)
        hidden = own + context[:, at // 12, :64] + places[at % 12]
        assert scores == pytest.approx([*hidden.clip(0) @ out[0], own.clip(0) @ out[1]], abs=1e-3)
    for windows, cells in (positions + 40, positions), (positions, positions + 1):
        with pytest.raises(ValueError, match="outside"):
            site_logits(bases, windows, cells, motif, context, places, out)


@pytest.mark.parametrize("shape", [(50, 48), (48, 40), (480, 48), (48, 144)])
def test_weights_of_another_shape_are_refused(shape):
    with pytest.raises(ValueError, match=r"weights|outputs"):
        convolve(numbers(1, 8, 48), numbers(*shape), numbers(shape[1]))
