from math import prod

import numpy as np
import pytest

from marlow_kernels.rna.ensembles import (
    HEADS,
    ROLE_REACH,
    WEIGHT_SHAPES,
    ensemble_gradient,
    ensemble_sums,
    kernel_weights,
)
from nested_structures import structures

GAP = 5
HAIRPIN, EXTERIOR, INTERIOR, BRANCH, LOOP = 0, 2, 4, 6, 8
SIZES = [prod(shape) for shape in WEIGHT_SHAPES.values()]


def random_weights(random):
    weights = np.exp(random.normal(0, 0.1, (sum(SIZES), HEADS)))
    weights[: SIZES[0]] *= 0.05  # Or long pairs would overflow.
    return kernel_weights(weights)


def random_pairs(random, count, columns):
    pairs = random.integers(GAP + 1, size=(count, 2, columns), dtype=np.uint8)
    pairs[:, 0][(pairs == GAP).all(axis=1)] = 0
    return pairs


def brute_force(pair, weights):
    parts = zip(WEIGHT_SHAPES.items(), np.split(weights, np.cumsum(SIZES)[:-1]), strict=True)
    w = {name: part.reshape(*shape, HEADS) for (name, shape), part in parts}
    kinds = 6 * pair[0] + pair[1]
    padded = np.pad(kinds, 8, constant_values=35)
    motifs = np.where(
        (abs(np.arange(-8, 9))[:, None] <= ROLE_REACH)[:, None, :, None], w["motifs"], 1
    )
    roles = [motifs[np.arange(17), padded[i : i + 17]].prod(axis=0) for i in range(len(kinds))]

    def both(role, i, j):
        return roles[i][role] * roles[j][role + 1]

    def closed(i, j, within):
        free = set(range(i + 1, j)).difference(*(range(a, b + 1) for a, b, _ in within))
        if len(within) > 1:
            return 0
        if not within:
            loop = both(HAIRPIN, i, j) * w["hairpins"][j - i]
        elif not free:
            loop = prod(w["stacks"][6 * r[i] + r[i + 1], 6 * r[j - 1] + r[j]] for r in pair)
        else:
            loop = both(INTERIOR, i, j) * prod(roles[k][LOOP] for k in free)
            loop = loop * prod(both(BRANCH, a, b) for a, b, _ in within)
        return w["pairs"][kinds[i], kinds[j]] * loop * prod(closed(*inner) for inner in within)

    return sum(
        prod(both(EXTERIOR, i, j) * w["spans"][j - i] * closed(i, j, rest) for i, j, rest in stems)
        for stems in structures(0, len(kinds))
        if stems
    )


@pytest.mark.parametrize("columns", [0, 1, 4, 5, 6, 9, 12, 13, 15])
def test_the_sums_are_those_of_every_structure(columns):
    random = np.random.default_rng(columns)
    pairs, weights = random_pairs(random, 1, columns), random_weights(random)
    expected = brute_force(pairs[0], weights.astype(float))
    np.testing.assert_allclose(ensemble_sums(pairs, weights)[0], expected, rtol=1e-5)


def test_columns_of_gaps_and_the_rest_of_the_batch_change_nothing():
    random = np.random.default_rng(0)
    pairs, weights = random_pairs(random, 3, 40), random_weights(random)
    pairs[1, :, 10:25] = GAP
    short = np.ascontiguousarray(np.delete(pairs[1:2], range(10, 25), axis=2))
    assert (ensemble_sums(pairs, weights)[1] == ensemble_sums(short, weights)[0]).all()


@pytest.mark.parametrize("columns", [30, 170])
def test_the_gradient_is_that_of_finite_differences(columns):
    random = np.random.default_rng(columns)
    pairs, weights = random_pairs(random, 2, columns), random_weights(random)
    pairs[1, :, 5:12] = GAP
    slopes = random.normal(size=(2, HEADS)).astype(np.float32)
    gradient = ensemble_gradient(pairs, weights, slopes)
    for part in np.split(np.arange(len(weights)), np.cumsum(SIZES)[:-1]):
        step = np.zeros_like(weights)
        step[part] = random.normal(0, 3e-3, (len(part), HEADS))
        sums = (ensemble_sums(pairs, weights * np.exp(each)) for each in (step, -step))
        change = slopes * np.log(np.divide(*sums, dtype=float)) / 2
        np.testing.assert_allclose((gradient * step).sum(axis=0), change.sum(axis=0), 0.01, 2e-5)


def test_what_the_kernel_cannot_index_is_refused():
    weights = random_weights(np.random.default_rng(0))
    with pytest.raises(ValueError, match="letter codes"):
        ensemble_sums(np.full((1, 2, 9), 6, np.uint8), weights)
    with pytest.raises(ValueError, match="layout"):
        ensemble_sums(np.zeros((1, 2, 9), np.uint8), weights[1:])
