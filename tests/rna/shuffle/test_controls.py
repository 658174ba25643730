"""The shuffle kernel, against its invariants and a brute-force list of what it may return."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from marlow.rna.alignment.encoding import GAP_CODE, RNA_ALPHABET, UNKNOWN_CODE, pair_rows
from marlow.rna.shuffle.controls import changed_fraction, derive_seed, pair_shuffles


def codes(*rows):
    return np.array([[RNA_ALPHABET.index(x) for x in row.encode()] for row in rows], np.uint8)


def random_pair(rng, columns, letters=4, gaps=0.0, unknown=0.0):
    pair = rng.integers(letters, size=(2, columns), dtype=np.uint8)
    pair[1] = np.where(rng.random(columns) < 0.7, pair[0], pair[1])
    pair[rng.random(pair.shape) < unknown] = UNKNOWN_CODE
    pair[rng.random(pair.shape) < gaps] = GAP_CODE
    return pair


def invariants(pair):
    ungapped = [row[row != GAP_CODE].tolist() for row in pair]
    return (
        [(Counter(pairwise(row)), row[:1], row[-1:]) for row in ungapped],
        np.maximum(pair, UNKNOWN_CODE - 1).tolist(),
        (pair[0] == pair[-1]).tolist(),
        Counter(map(tuple, pair.T.tolist())),
    )


def reachable(pair):
    """Every alignment that valid swaps of two columns lead to."""
    found, pending, expected = {pair.tobytes()}, [pair], invariants(pair)
    while pending:
        current = pending.pop()
        for i in range(pair.shape[1]):
            for j in range(i):
                swapped = current.copy()
                swapped[:, [i, j]] = current[:, [j, i]]
                if swapped.tobytes() not in found and invariants(swapped) == expected:
                    found.add(swapped.tobytes())
                    pending.append(swapped)
    return found


@pytest.mark.parametrize("gaps", [0, 0.05, 0.3, 0.9])
@pytest.mark.parametrize("rows", [1, 2])
def test_invariants_are_exact(rows, gaps):
    rng = np.random.default_rng(1)
    for seed in range(150):
        shape = rng.integers(200), rng.integers(2, 5)
        pair = random_pair(rng, *shape, gaps, rng.choice([0, 0.05]))[:rows]
        expected = invariants(pair)
        assert all(invariants(each) == expected for each in pair_shuffles(pair, seed, 4))


@pytest.mark.parametrize(
    "pair",
    [
        codes("ACAGAUACA", "ACAGAUACA"),
        codes("ACAGAUAGACA", "AUAGACAGACA"),
        codes("AC-AGAUA", "ACGAG-UA"),
        codes("ACAGAUA", "A-----A"),
        codes("AC-AG-AUA", "AC-AG-AUA"),
    ],
)
def test_small_pairs_reach_every_valid_order_equally_often(pair):
    counts = Counter(each.tobytes() for each in pair_shuffles(pair, 0, 12_000))
    assert set(counts) == reachable(pair)
    assert max(counts.values()) < 1.25 * min(counts.values())


def test_most_of_an_ordinary_pair_is_mixed():
    pair = random_pair(np.random.default_rng(2), 120, gaps=0.02)
    shuffles = pair_shuffles(pair, 0, 100)
    assert changed_fraction(pair, shuffles).mean() > 0.4
    assert len({each.tobytes() for each in shuffles}) == 100


def test_a_replicate_depends_on_its_seed_and_number_alone():
    pair = random_pair(np.random.default_rng(3), 90, gaps=0.05)
    whole = pair_shuffles(pair, 7, 10)
    assert (whole[6:] == pair_shuffles(pair, 7, 4, first=6)).all()
    assert not set(map(bytes, whole)) & set(map(bytes, pair_shuffles(pair, 6, 10)))


def test_derived_seeds_differ():
    paths = [(0, "a", 1), (1, "a", 0), (0, "b", 1), (0, "a", 1, 1), (0, "a", 11), (-1, "a", 1)]
    assert len({derive_seed(*path) for path in paths}) == len(paths)


def test_changed_fraction_leaves_gaps_out():
    assert changed_fraction(codes("AC-G", "A--G"), codes("AU-G", "A--G")[None]).tolist() == [0.2]


def test_the_partner_is_the_row_aligned_to_most_of_the_reference():
    assert pair_rows(codes("ACG---", "A--UUU", "AC----", "-CG---")) == [0, 2]
