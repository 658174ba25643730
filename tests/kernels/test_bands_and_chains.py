"""The banded aligner and the chaining of matches, against plain references."""

from functools import cache
from itertools import combinations, pairwise
from math import log2

import numpy as np
import pytest

from marlow_kernels.align.bands import aligned
from marlow_kernels.align.chaining import best_chains, separate

SCORES = (12 * np.eye(4) - 3).astype(np.int8)


def step_cost(rows, columns):
    """From one pair to the next, over so many letters of each."""
    return min(40, sum(6 + 2 * gap for gap in (rows, columns) if gap))


def score_of(places, query, target):
    pairs = [(i, j) for i, j in enumerate(places.tolist()) if j >= 0]
    assert all(a[1] < b[1] for a, b in pairwise(pairs))
    costs = sum(step_cost(k - i - 1, m - j - 1) for (i, j), (k, m) in pairwise(pairs))
    return sum(int(SCORES[query[i], target[j]]) for i, j in pairs) - costs - 40 * bool(pairs)


def best_score(query, target, low, high):
    def cell(function):
        inside = cache(function)
        return lambda i, j: inside(i, j) if i >= 0 and low[i] <= j < high[i] else -(10**6)

    @cache
    def anywhere(i, j):
        return 0 if min(i, j) < 0 else max(best(i, j), anywhere(i - 1, j), anywhere(i, j - 1))

    def pair(i, j):
        return int(SCORES[query[i], target[j]]) + max(
            best(i - 1, j - 1), anywhere(i - 1, j - 1) - 40
        )

    across = cell(lambda i, j: max(best(i, j - 1) - 8, across(i, j - 1) - 2))
    down = cell(lambda i, j: max(best(i - 1, j) - 8, down(i - 1, j) - 2))
    best = cell(lambda i, j: max(pair(i, j), across(i, j), down(i, j)))
    return [anywhere(i, j) for i in range(len(query)) for j in range(len(target))][-1]


@pytest.mark.parametrize("seed", range(40))
def test_an_alignment_has_the_best_score_within_its_band(seed):
    rng = np.random.default_rng(seed)
    query = rng.integers(0, 4, 45, np.uint8)
    pieces = np.split(query, np.sort(rng.integers(0, 45, 3)))
    gaps = [rng.integers(0, 4, rng.choice([0, 2, 25]), np.uint8) for _ in pieces]
    target = np.concatenate(
        [x for p, gap in zip(pieces, gaps, strict=True) for x in (gap, p[rng.integers(3) :])]
    )
    low = np.sort(rng.integers(-len(target) // 2, len(target), 45)).clip(0)
    high = np.maximum.accumulate(low + rng.integers(1, [6, 60][seed % 2], 45)).clip(0, len(target))
    score, places = aligned(query, target, low, high, SCORES)
    assert score == best_score(query, target, low.tolist(), high.tolist())
    assert score_of(places, query, target) == score
    assert np.all((places < 0) | ((low <= places) & (places < high)))


@pytest.mark.parametrize(
    ("low", "high", "letter"),
    [
        ([-1, 0], [2, 2], 0),
        ([0, 0], [2, 4], 0),
        ([1, 0], [2, 2], 0),
        ([1, 1], [1, 2], 0),
        ([0], [1], 0),
        ([0, 0], [1, 1], 4),
    ],
)
def test_what_would_lead_out_of_bounds_is_refused(low, high, letter):
    query, target = np.full(2, letter, np.uint8), np.zeros(3, np.uint8)
    with pytest.raises(ValueError, match=r"band|scores"):
        aligned(query, target, np.array(low), np.array(high), SCORES)


def chain_score(chain, group, query, target, length, worth):
    score = float(worth[chain[0]])
    for a, b in pairwise(chain):
        short, long = sorted((query[b] - query[a], target[b] - target[a]))
        if short <= 0 or group[a] != group[b]:
            return -np.inf
        score += worth[b] * min(short / length[b], 1)
        score -= 2 * log2(1 + long - short) + 8 * log2((long + 100) / (short + 100))
    return score


@pytest.mark.parametrize("seed", range(15))
def test_chains_are_the_best_and_share_nothing(seed):
    rng = np.random.default_rng(seed)
    target = np.sort(rng.integers(0, 300, 9))
    columns = (np.arange(9) > 6).astype(int), target + rng.choice([0, 0, 3, -90], 9), target
    columns += rng.integers(5, 30, 9), rng.uniform(10, 40, 9).astype(np.float32)
    scores, before = best_chains(*columns, 64)
    for last in range(9):
        chains = ((*c, last) for n in range(last + 1) for c in combinations(range(last), n))
        best = max(chain_score(each, *columns) for each in chains)
        assert scores[last] == pytest.approx(best, abs=1e-3)
    ends, gains = separate(scores, before)
    top = scores.argmax()
    assert chain_score(np.flatnonzero(ends == top), *columns) == pytest.approx(gains[top], abs=1e-3)
    for end in set(ends.tolist()):
        own = np.flatnonzero(ends == end)
        assert own[-1] == end
        assert before[own[1:]].tolist() == own[:-1].tolist()
