from collections import defaultdict

import numpy as np
import pytest

from learned_examples import Examples, shuffled
from learned_fitting import (
    CONTRAST,
    MARGIN,
    RNAS,
    SHUFFLES,
    SPECIALISING,
    SPECIALIST_MARGIN,
    first_layers,
    fit_final,
    fit_shapes,
    forward,
    shape_slopes,
    specialist_slopes,
)
from learned_grammars import first_parameters, gradient_of, weights_of
from marlow_plugins.rna_tools.networks import load, save


def assert_gradient(function, parameters, gradient, random):
    for name, values in parameters.items():
        step = random.normal(0, 1e-5, values.shape)
        up, down = (function(parameters | {name: values + each}) for each in (step, -step))
        assert (gradient[name] * step).sum() == pytest.approx((up - down) / 2, rel=1e-4)


def test_the_gradient_of_the_grammars_parameters():
    random = np.random.default_rng(0)
    parameters = first_parameters(random)
    slopes = random.normal(size=weights_of(parameters).shape)
    assert_gradient(
        lambda each: (slopes * np.log(weights_of(each))).sum(),
        parameters,
        gradient_of(slopes),
        random,
    )


def test_the_gradient_of_a_step_through_the_network():
    random = np.random.default_rng(0)
    grouped = RNAS * (1 + SHUFFLES)
    layers = first_layers(4, 5, random) | {"inputs": random.normal(size=(grouped + 3, 5))}

    def loss(each):
        odds = forward(each, each["inputs"])[0]
        groups = odds[:grouped].reshape(RNAS, -1) - MARGIN * np.eye(1 + SHUFFLES)[0]
        contrast = np.logaddexp.reduce(groups, axis=1).sum()
        logistic = np.logaddexp(0, odds).sum()
        return (CONTRAST * contrast + (1 - CONTRAST) * logistic - groups[:, 0].sum()) / RNAS

    odds, backward = forward(layers, layers["inputs"])
    gradient, by_input = backward(shape_slopes(odds))
    assert_gradient(loss, layers, gradient | {"inputs": by_input}, random)


def test_the_gradient_of_the_specialists_loss():
    random = np.random.default_rng(0)
    sums = random.normal(size=(3 * (1 + SHUFFLES), 8))

    def loss(each):
        groups = each["sums"].reshape(3, 1 + SHUFFLES, -1)
        own = np.array([groups[0, :, 1], groups[2, :, 0]])
        own[:, 0] -= SPECIALIST_MARGIN
        return SPECIALISING * (np.logaddexp.reduce(own, axis=1) - own[:, 0]).sum() / RNAS

    gradient = specialist_slopes(sums, ["tRNA", "miRNA", "CD_snoRNA"])
    assert_gradient(loss, {"sums": sums}, {"sums": gradient}, random)


def test_training_learns_hairpins_and_saves_them(tmp_path):
    random = np.random.default_rng(0)
    rows = random.integers(4, size=(60, 1, 150), dtype=np.uint8).repeat(2, axis=1)
    hairpins = np.concatenate([rows[..., :23], 3 - rows[..., 17::-1]], axis=2)
    examples = Examples({"a": list(hairpins[:40])}, defaultdict(list), {"a": "tRNA"}, rows, rows)
    shapes = fit_shapes(examples, ["a"], seed=0, steps=30)
    unseen = np.concatenate([hairpins[40:], [shuffled(each, random)[0] for each in hairpins[40:]]])
    real = np.arange(40) < 20
    final = fit_final(shapes.log_odds(unseen), real, np.ones(40))
    save(tmp_path / "learned.npz", shapes, final)
    shapes, final = load(tmp_path / "learned.npz")
    assert ((final.log_odds(shapes.log_odds(unseen)) > 0) == real).mean() > 0.9
