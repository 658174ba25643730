"""Kimura's two-parameter model of substitution, on a tree that is rooted at the reference.

A tree is an array of each node's parent. The first nodes are the leaves, from the reference on.
Columns have a row for each leaf, with 0 to 3 for ACGT and `MISSING`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

MISSING = 4
_SHORTEST, _LONGEST = 1e-4, 3.0
# 0 for the same base, 1 for a transition and 2 for a transversion.
_CHANGE = np.array([[0, 2, 1, 2], [2, 0, 2, 1], [1, 2, 0, 2], [2, 1, 2, 0]])


def substitutions(length: float, kappa: float) -> NDArray[np.float64]:
    """P(base | ancestor) after `length` changes per base; transitions go `kappa` times as fast."""
    time = length / (kappa + 2)
    across, within = np.exp(-4 * time), np.exp(-2 * (kappa + 1) * time)
    chances = np.array([1 + across + 2 * within, 1 + across - 2 * within, 1 - across]) / 4
    return np.asarray(chances[_CHANGE])


def log_likelihoods(
    columns: NDArray[np.uint8],
    parents: NDArray[np.intp],
    lengths: NDArray[np.float64],
    kappa: float,
) -> NDArray[np.float64]:
    """log P(informants | reference) for each column, by Felsenstein's pruning; 0 if unknown."""

    def message(node: int) -> NDArray[np.float64]:
        """P(the leaves from `node` down | each base at its parent)."""
        matrix = substitutions(lengths[node], kappa)
        if node < len(columns):
            return np.asarray(np.column_stack([matrix, np.ones(4)]).take(columns[node], axis=1))
        return matrix @ below(node)

    def below(node: int) -> NDArray[np.float64]:
        product = np.ones((4, columns.shape[1]))
        for child in np.flatnonzero(parents == node).tolist():
            product *= message(child)
        return product

    given = below(0)[columns[0] % MISSING, np.arange(columns.shape[1])]
    return np.where(columns[0] < MISSING, np.log(np.maximum(given, np.finfo(float).tiny)), 0)


def distances(columns: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Kimura's distance between each two leaves; far for two that are never aligned together."""
    found = np.zeros((len(columns), len(columns)))
    for a, b in combinations(range(len(columns)), 2):
        pairs = np.bincount(columns[a] * 5 + columns[b], minlength=25).reshape(5, 5)[:4, :4] + 0.1
        _, p, q = np.bincount(_CHANGE.ravel(), pairs.ravel()) / pairs.sum()
        distance = -np.log(max(1 - 2 * p - q, 1e-9)) / 2 - np.log(max(1 - 2 * q, 1e-9)) / 4
        found[a, b] = found[b, a] = min(distance, _LONGEST)
    return found


def join_neighbours(apart: NDArray[np.float64]) -> list[tuple[int, int]]:
    """The branches of Saitou and Nei's tree."""
    nodes, branches = list(range(len(apart))), []
    apart = apart.copy()
    while len(nodes) > 2:
        totals = apart.sum(axis=1)
        cost = (len(nodes) - 2) * apart - totals - totals[:, None]
        np.fill_diagonal(cost, np.inf)
        a, b = divmod(int(cost.argmin()), len(nodes))
        joint = max(nodes) + 1
        branches += [(joint, nodes[a]), (joint, nodes[b])]
        apart[a] = apart[:, a] = (apart[a] + apart[b] - apart[a, b]) / 2
        apart = np.delete(np.delete(apart, b, axis=0), b, axis=1)
        nodes[a] = joint
        del nodes[b]
    return [*branches, (nodes[0], nodes[1])]


def rooted(branches: Iterable[tuple[int, int]], leaves: Sequence[int]) -> NDArray[np.intp]:
    """The tree of only these leaves, from the first of them."""
    neighbours = defaultdict(list)
    for a, b in branches:
        neighbours[a].append(b)
        neighbours[b].append(a)
    parents = [-1] * len(leaves)

    def descend(node: int, above: int) -> list[int]:
        """The top of what is kept from `node` down, if anything is."""
        if node in leaves:
            return [leaves.index(node)]
        kept = [top for each in neighbours[node] if each != above for top in descend(each, node)]
        if len(kept) < 2:
            return kept
        for child in kept:
            parents[child] = len(parents)
        parents.append(-1)
        return [len(parents) - 1]

    [top] = descend(neighbours[leaves[0]][0], leaves[0])
    parents[top] = 0
    return np.array(parents, np.intp)


def branch_lengths(parents: NDArray[np.intp], apart: NDArray[np.float64]) -> NDArray[np.float64]:
    """The length above each node that best explains the distances; short ones count most."""
    from scipy.optimize import nnls

    above = np.zeros((len(apart), len(parents)), bool)
    for leaf in range(len(apart)):
        node = leaf
        while node:
            above[leaf, node], node = True, parents[node]
    a, b = np.triu_indices(len(apart), 1)
    weights = 1 / (apart[a, b] + 0.01)
    lengths, _ = nnls((above[a] ^ above[b]) * weights[:, None], apart[a, b] * weights)
    return np.maximum(lengths, _SHORTEST)


def fit_rates(
    columns: NDArray[np.uint8], parents: NDArray[np.intp], lengths: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The likeliest factor on all lengths, and kappa."""
    from scipy.optimize import minimize

    patterns, index = distinct(columns)
    shares = np.bincount(index) / max(len(index), 1)

    def cost(logs: NDArray[np.float64]) -> float:
        rate, kappa = np.exp(logs)
        return -float(shares @ log_likelihoods(patterns, parents, rate * lengths, kappa))

    return np.exp(minimize(cost, np.array([0.0, 1.0]), method="L-BFGS-B", bounds=[(-4, 4)] * 2).x)


def distinct(columns: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """The different columns, and which of them each column is."""
    index, count = np.zeros(columns.shape[1], np.intp), 1
    for row in columns:
        index = index * 5 + row
        seen = np.zeros(5 * count, bool)
        seen[index] = True
        index, count = (seen.cumsum() - 1).take(index), int(seen.sum())
    example = np.zeros(count, np.intp)
    example[index] = np.arange(len(index))
    return columns[:, example], index
