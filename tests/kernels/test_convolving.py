import numpy as np
import pytest

from marlow_kernels.genes.convolving import convolve, parameter_slopes, site_logits

RNG = np.random.default_rng(0)


def numbers(*shape):
    return RNG.normal(size=shape).astype(np.float32)


LAYERS = [(21, 48, 48, 3, 4), (3, 96, 96, 3, 16), (150, 48, 144, 3, 70), (70, 64, 48, 1, 1)]


def plain(x, weights, bias, dilation, rectify):
    x, (taps, _, outputs), steps = x.astype(float), weights.shape, x.shape[1]
    found = np.zeros((len(x), steps, outputs)) + bias
    for step in range(steps):
        for tap in range(taps):
            if 0 <= (at := step + dilation * (tap - taps // 2)) < steps:
                found[:, step] += (x[:, at].clip(0) if rectify else x[:, at]) @ weights[tap]
    return found


@pytest.mark.parametrize("lanes", [4, 8, 16])
@pytest.mark.parametrize(("steps", "channels", "outputs", "taps", "dilation"), LAYERS)
@pytest.mark.parametrize("block", [False, True])
def test_convolution(lanes, steps, channels, outputs, taps, dilation, block):
    x, weights = numbers(2, steps, channels), numbers(taps, channels, outputs)
    bias = numbers(outputs)
    expected, residual, gate = plain(x, weights, bias, dilation, block), None, None
    if block:
        residual, gate = numbers(2, 2, steps, outputs)
        expected = expected * (gate > 0) + residual
    found = convolve(x, weights.reshape(-1, outputs), bias, dilation, block, residual, gate, lanes)
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("lanes", [4, 8, 16])
@pytest.mark.parametrize(("steps", "channels", "outputs", "taps", "dilation"), LAYERS)
def test_slopes_against_finite_differences(lanes, steps, channels, outputs, taps, dilation):
    x, slope = numbers(2, steps, channels), numbers(2, steps, outputs)
    by_weights, by_bias = parameter_slopes(x, slope, taps, dilation, True, lanes)
    # The layer is linear in its parameters, so a step of any size from zero gives the slope.
    weights, bias = numbers(taps, channels, outputs), numbers(outputs)
    change = (plain(x, weights, bias, dilation, True) * slope).sum()
    assert by_weights.ravel() @ weights.ravel() + by_bias @ bias == pytest.approx(change, abs=0.05)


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


@pytest.mark.parametrize("shape", [(50, 48), (48, 40), (480, 48)])
def test_weights_of_another_shape_are_refused(shape):
    with pytest.raises(ValueError, match=r"weights|outputs"):
        convolve(numbers(1, 8, 48), numbers(*shape), numbers(shape[1]))
