from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm

from marlow_plugins.features.conrad import kimura

PARENTS = np.array([-1, 7, 6, 5, 5, 6, 7, 0])
LENGTHS = np.array([0, 0.05, 0.1, 0.2, 0.1, 0.08, 0.06, 0.04])


def by_exponential(length, kappa):
    rates = np.array([[kappa if abs(a - b) == 2 else 1.0 for b in range(4)] for a in range(4)])
    np.fill_diagonal(rates, -(kappa + 2))
    return expm(rates * length / (kappa + 2))


@pytest.mark.parametrize("parents", [PARENTS, np.array([-1, 0]), np.array([-1, 4, 4, 4, 0])])
def test_pruning_equals_the_sum_over_ancestral_states(parents):
    rng = np.random.default_rng(0)
    lengths = rng.uniform(0.01, 1, len(parents))
    matrices = [by_exponential(length, 3.0) for length in lengths]
    leaves = 1 + sum(node not in parents for node in range(1, len(parents)))
    columns = rng.integers(0, 5, (leaves, 40), np.uint8)
    columns[0] %= 4
    expected = []
    for column in columns.T:
        choices = [[base] if base < 4 else range(4) for base in column]
        expected.append(
            sum(
                np.prod([matrices[n][states[parents[n]], states[n]] for n in range(1, len(states))])
                for states in product(*choices, *[range(4)] * (len(parents) - leaves))
            )
        )
    found = kimura.log_likelihoods(columns, parents, lengths, 3.0)
    assert found == pytest.approx(np.log(expected), abs=1e-10)


def test_the_tree_and_rates_of_a_simulation_are_recovered():
    rng = np.random.default_rng(0)
    states = np.zeros((8, 50_000), np.uint8)
    states[0] = rng.integers(0, 4, 50_000)
    for node in range(7, 0, -1):
        limits = by_exponential(LENGTHS[node], 4.0).cumsum(axis=1)[states[PARENTS[node]], :3]
        states[node] = (rng.random((50_000, 1)) > limits).sum(axis=1)
    columns = np.where(rng.random((5, 50_000)) < 0.2, 4, states[:5]).astype(np.uint8)
    apart = kimura.distances(columns)
    parents = kimura.rooted(kimura.join_neighbours(apart), range(5))
    assert parents.tolist() == PARENTS.tolist()
    assert kimura.branch_lengths(parents, apart) == pytest.approx(LENGTHS, abs=0.01)
    assert kimura.fit_rates(columns, parents, LENGTHS / 2) == pytest.approx([2, 4], rel=0.05)


def test_leaves_that_are_not_wanted_are_cut_off():
    branches = [(node, int(parent)) for node, parent in enumerate(PARENTS) if node]
    assert kimura.rooted(branches, [3, 0, 1]).tolist() == [-1, 3, 3, 0]
