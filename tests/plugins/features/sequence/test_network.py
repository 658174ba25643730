import numpy as np
import pytest

from marlow_kernels.genes import motifs, scanning
from marlow_plugins.features.sequence import network


@pytest.fixture
def inputs():
    rng = np.random.default_rng(0)
    bases = rng.choice(5, 4000, p=[0.245] * 4 + [0.02]).astype(np.uint8)
    position = rng.integers(40, 3960, 600)
    sites = np.column_stack([position, np.full(600, 38), np.full(600, 3962)])
    core = bases[position[:, None] + np.arange(-3, 3)]
    return network.Inputs(scanning.kmers(bases, 4), sites, np.array([-20, -5, 10], np.int32), core)


def test_best_matches_against_numpy(inputs):
    tables = np.random.default_rng(1).normal(size=(2, 257, 32)).astype(np.float32)
    best = motifs.best_matches(inputs.words, inputs.sites, inputs.bins, tables)
    for (position, start, end), row in zip(inputs.sites, best, strict=True):
        for b, found in enumerate(row.reshape(-1, 32)):
            x = np.arange(*np.clip(position + inputs.bins[b : b + 2], start, end))
            matches = tables[0, inputs.words[x - 1]] + tables[1, inputs.words[x + 3]]
            assert found.tolist() == matches.max(axis=0, initial=0).tolist()


def test_gradient_matches_finite_differences(inputs):
    rng = np.random.default_rng(2)
    parameters, true = network.random_network(inputs, rng), rng.random(600) < 0.3
    slopes, _ = network.gradient(parameters, inputs, true, np.zeros(64, np.float32))

    def loss(name, change):
        output = network.log_odds([parameters | {name: parameters[name] + change}], inputs)
        return np.logaddexp(0, np.where(true, -output, output).astype(float)).mean()

    for name, slope in slopes.items():
        step = 2e-3 * slope / np.linalg.norm(slope)
        difference = (loss(name, step) - loss(name, -step)) / 2
        assert difference == pytest.approx((slope * step).sum(), rel=0.03), name


def test_training_finds_a_motif(inputs):
    true = (inputs.core[:, 2] == 0) | (inputs.core[:, 4] == 3)
    trained = network.train(inputs[:400], true[:400], 5, np.random.default_rng(3))
    output = network.log_odds([trained], inputs[400:])
    assert np.mean((output > -1) == true[400:]) > 0.95
