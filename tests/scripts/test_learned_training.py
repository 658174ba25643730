from collections import defaultdict

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from learned_examples import GENOMES, Examples, shuffled
from learned_fitting import (
    CONTRAST,
    EXPERTS,
    MARGIN,
    RNAS,
    SHUFFLES,
    SPECIALISING,
    first_layers,
    fit_shapes,
    forward,
    shape_slopes,
    specialist_slopes,
)
from learned_grammars import first_parameters, gradient_of, weights_of
from learned_verdicts import class_loss, fit_classes, fit_verdict, score_loss
from marlow_plugins.rna_tools.networks import SPECIALISTS, Trained, load, save

GROUPED = RNAS * (1 + SHUFFLES)


def shape_loss(odds, own):
    groups = odds[:GROUPED].reshape(RNAS, -1) - MARGIN * np.eye(1 + SHUFFLES)[0]
    contrast = own @ (logsumexp(groups, axis=1) - groups[:, 0])
    rnas = np.arange(0, GROUPED, 1 + SHUFFLES)
    logistic = own @ np.logaddexp(0, -odds[rnas])
    logistic += own.mean() * np.logaddexp(0, np.delete(odds, rnas)).sum()
    return (CONTRAST * contrast + (1 - CONTRAST) * logistic) / RNAS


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
    layers = first_layers(4, 5, random) | {"inputs": random.normal(size=(GROUPED + 3, 5))}

    def loss(each):
        return shape_loss(logsumexp(forward(each, each["inputs"])[0], axis=1), np.ones(RNAS))

    experts, backward = forward(layers, layers["inputs"])
    slopes = shape_slopes(logsumexp(experts, axis=1), np.ones(RNAS))
    gradient, by_input = backward(slopes[:, None] * softmax(experts, axis=1))
    assert_gradient(loss, layers, gradient | {"inputs": by_input}, random)


def test_the_gradient_of_the_specialists_loss():
    random = np.random.default_rng(0)
    experts = random.normal(size=(GROUPED + 3, EXPERTS))
    classes = np.resize(["tRNA", "snRNA", "CD_snoRNA"], RNAS)
    named = np.where(classes == "snRNA", "other", classes)

    def loss(each):
        odds = np.logaddexp(*np.split(each["experts"], 2, axis=1))
        return SPECIALISING * sum(map(shape_loss, odds.T, (named == x for x in SPECIALISTS)))

    gradient = specialist_slopes(experts, classes)
    assert_gradient(loss, {"experts": experts}, {"experts": gradient}, random)


@pytest.mark.parametrize(
    ("loss", "labels"), [(score_loss, [True, False]), (class_loss, SPECIALISTS)]
)
def test_the_gradients_of_the_last_networks(loss, labels):
    random = np.random.default_rng(0)
    experts, labels = random.normal(-3, 3, (20, 5)), np.resize(labels, 20)
    gradient = {"x": loss(experts, labels)[1]}
    assert_gradient(lambda each: loss(each["x"], labels)[0].sum(), {"x": experts}, gradient, random)


def test_training_learns_hairpins_and_saves_them(tmp_path):
    random = np.random.default_rng(0)
    rows = random.integers(4, size=(60, 1, 150), dtype=np.uint8).repeat(2, axis=1)
    hairpins = np.concatenate([rows[..., :23], 3 - rows[..., 17::-1]], axis=2)
    pairs, background = {"a": list(hairpins[:40])}, [rows] * len(GENOMES)
    examples = Examples(pairs, defaultdict(list), {"a": "miRNA"}, background, rows)
    shapes = fit_shapes(examples, ["a"], seed=0, steps=30)
    unseen = np.concatenate([hairpins[40:], [shuffled(each, random)[0] for each in hairpins[40:]]])
    real, found = np.arange(40) < 20, shapes.log_odds(unseen)
    verdict = fit_verdict(found, real, np.ones(40))
    classes = fit_classes(found, np.where(real, "miRNA", "other"), np.ones(40))
    save(tmp_path / "learned.npz", Trained([shapes], verdict, classes, {"tRNA": np.arange(3.0)}))
    [shapes], verdict, classes, usual = load(tmp_path / "learned.npz")
    np.testing.assert_allclose(shapes.log_odds(unseen), found, atol=0.05)
    assert ((verdict.log_odds(found) > 0) == real).mean() > 0.9
    assert ((classes.experts(found).argmax(axis=1) == 0) == real).mean() > 0.9
    assert usual["tRNA"].tolist() == [0, 1, 2]
