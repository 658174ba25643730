from collections import defaultdict

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from learned_examples import GENOMES, Examples, shuffled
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
from marlow_plugins.rna_tools.networks import SPECIALISTS, Trained, load, save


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
        odds = logsumexp(forward(each, each["inputs"])[0], axis=1)
        groups = odds[:grouped].reshape(RNAS, -1) - MARGIN * np.eye(1 + SHUFFLES)[0]
        contrast = np.logaddexp.reduce(groups, axis=1).sum()
        logistic = np.logaddexp(0, odds).sum()
        return (CONTRAST * contrast + (1 - CONTRAST) * logistic - groups[:, 0].sum()) / RNAS

    experts, backward = forward(layers, layers["inputs"])
    slopes = shape_slopes(logsumexp(experts, axis=1))
    gradient, by_input = backward(slopes[:, None] * softmax(experts, axis=1))
    assert_gradient(loss, layers, gradient | {"inputs": by_input}, random)


def test_the_gradient_of_the_specialists_loss():
    random = np.random.default_rng(0)
    sums = random.normal(size=(3 * (1 + SHUFFLES), 8))

    def loss(each):
        groups = each["sums"].reshape(3, 1 + SHUFFLES, -1)
        own = groups[range(3), :, list(map(SPECIALISTS.index, ["tRNA", "other", "CD_snoRNA"]))]
        own[:, 0] -= SPECIALIST_MARGIN
        return SPECIALISING * (np.logaddexp.reduce(own, axis=1) - own[:, 0]).sum() / RNAS

    gradient = specialist_slopes(sums, ["tRNA", "snRNA", "CD_snoRNA"])
    assert_gradient(loss, {"sums": sums}, {"sums": gradient}, random)


def test_training_learns_hairpins_and_saves_them(tmp_path):
    random = np.random.default_rng(0)
    rows = random.integers(4, size=(60, 1, 150), dtype=np.uint8).repeat(2, axis=1)
    hairpins = np.concatenate([rows[..., :23], 3 - rows[..., 17::-1]], axis=2)
    pairs, background = {"a": list(hairpins[:40])}, [rows] * len(GENOMES)
    examples = Examples(pairs, defaultdict(list), {"a": "tRNA"}, background, rows)
    shapes = fit_shapes(examples, ["a"], seed=0, steps=30)
    unseen = np.concatenate([hairpins[40:], [shuffled(each, random)[0] for each in hairpins[40:]]])
    real = np.arange(40) < 20
    # As in the tool, the shapes' odds come first, and the last descriptors see no shape.
    plain = random.normal(size=(40, 2))
    descriptors = np.hstack([shapes.log_odds(unseen)] * 2 + [plain])
    final = fit_final(descriptors, real, np.ones(40), np.full(40, "other"))
    save(tmp_path / "learned.npz", Trained(shapes, final, {"tRNA": np.arange(3.0)}))
    shapes, final, usual = load(tmp_path / "learned.npz")
    descriptors = np.hstack([shapes.log_odds(unseen)] * 2 + [plain])
    assert ((final.log_odds(descriptors) > 0) == real).mean() > 0.9
    assert usual["tRNA"].tolist() == [0, 1, 2]
