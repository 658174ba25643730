"""The kernels for near repeats, against plain references."""

from functools import cache
from itertools import product

import numpy as np
import pytest

from marlow_kernels.align import recurring, termini


def random_codes(rng, length):
    return rng.integers(0, 4, length).astype(np.uint8)


def worn(rng, codes, rate):
    """With substitutions, some of them to N, and a fifth as many deletions."""
    changed = np.where(rng.random(len(codes)) < rate, rng.integers(0, 5, len(codes)), codes)
    return changed[rng.random(len(codes)) > rate / 5].astype(np.uint8)


def best_prefix(scores, drop):
    """The best of a series of scores, and how many it took, before one falls too far."""
    best = length = 0
    for n, score in enumerate(scores, 1):
        if score < best - drop:
            break
        if score > best:
            best, length = score, n
    return best, length


def plain_matches(codes, nearest, farthest, mismatch, least):
    last, done, found = {}, {}, []
    for i in range(len(codes) - 11):
        word = codes[i : i + 12].tobytes()
        j, last[word] = last.get(word, i), i
        distance = i - j
        if 4 in word or not nearest <= distance <= farthest or j < done.get(distance, 0):
            continue
        pairs = np.where(
            (codes[:-distance] == codes[distance:]) & (codes[distance:] < 4), 1, -mismatch
        )
        back, left = best_prefix(np.cumsum(pairs[done.get(distance, 0) : j][::-1][:1000]), 12)
        on, right = best_prefix(np.cumsum(pairs[j + 12 :][:1000]), 12)
        done[distance] = j + 12 + right
        if 12 + back + on >= least:
            found.append([j - left, j + 12 + right, distance, 12 + back + on])
    return found


@pytest.mark.parametrize("seed", range(4))
def test_self_matches(seed):
    rng = np.random.default_rng(seed)
    pieces = [random_codes(rng, length) for length in (30, 200, 1500)]
    codes = np.concatenate([worn(rng, pieces[n], 0.08) for n in rng.integers(0, 3, 12)])
    expected = plain_matches(codes, 40, 2000, 1 + seed % 2, 20)
    assert len(expected) > 10
    assert recurring.self_matches(codes, 40, 2000, 1 + seed % 2, 20).tolist() == expected


def test_matches_lie_only_so_deep_in_a_satellite():
    rng = np.random.default_rng(0)
    codes = worn(rng, np.tile(random_codes(rng, 9), 20_000), 0.01)
    start, end, *_ = recurring.self_matches(codes, 8, 5000, 1, 20).T
    assert len(codes) < (end - start).sum() < 8.2 * len(codes)


def round_the_unit(codes, unit):
    """The best score after each base, against the unit written out."""
    target = np.resize(unit, 2 * len(codes) + len(unit))
    slope = 7 * np.arange(len(target) + 1)
    row = -slope
    for code in codes:
        pairs = row[:-1] + np.where(target == code, 2, -5)
        row = np.maximum(row - 7, np.append(-(10**6), pairs))
        row = np.maximum.accumulate(row + slope) - slope
        yield row.max()


def plain_runs(codes, least):
    done, found = {}, []
    for end in range(1, len(codes) + 1):
        for period in range(1, min(7, end - 7) + 1):
            seed = codes[end - 7 - period : end]
            if 4 not in seed and (seed[period:] == seed[:-period]).all():
                turns = (np.roll(seed[:period], n) for n in range(period))
                unit = min(int("1" + "".join(map(str, turn)), 4) for turn in turns)
                start, floor = end - len(seed), done.get(unit, 0)
                if start >= floor:
                    before = round_the_unit(codes[floor:start][::-1], seed[:period][::-1])
                    back, left = best_prefix(before, 20)
                    on, right = best_prefix(round_the_unit(codes[end:], seed[-period:]), 20)
                    done[unit] = end + right
                    if 14 + back + on >= least:
                        found.append([start - left, end + right, unit, 14 + back + on])
                break
    return found


@pytest.mark.parametrize("seed", range(4))
def test_unit_runs(seed):
    rng = np.random.default_rng(seed)
    runs = [worn(rng, np.resize(random_codes(rng, n), 90), 0.08) for n in rng.permutation(7) + 1]
    codes = np.concatenate(runs)
    expected = plain_runs(codes, 20)
    assert len(expected) >= 6
    assert recurring.unit_runs(codes, 20).tolist() == expected


def plain_edge(one, other, motif):
    """For each base of `one` but the first, the odds of ending there, and with which partner."""

    @cache
    def pair(i, j):
        return best(i - 1, j - 1) + (2 if one[i] == other[j] < 4 else -3)

    @cache
    def best(i, j):
        if i == 0 or j == 0 or abs(i - j) > 8:
            return 0 if i == j else -999
        return max(pair(i, j), best(i - 1, j) - 7, best(i, j - 1) - 7)

    def letters(codes, at):
        return sum(1 if codes[at - n] == motif[n] else -2 for n in (0, 1))

    cells = [(i, j) for i in range(1, len(one) - 6) for j in range(max(i - 8, 1), i + 9)]
    top = max(pair(i, j) for i, j in cells)
    return {(i, j): pair(i, j) - top + letters(one, i) + letters(other, j) for i, j in cells}


@pytest.mark.parametrize("seed", range(8))
def test_likeliest_ends(seed):
    rng = np.random.default_rng(seed)
    ltr = np.concatenate([[3, 2], random_codes(rng, 96), [1, 0]]).astype(np.uint8)
    site, copy = random_codes(rng, 4 + seed % 3), worn(rng, ltr, 0.1)
    parts = [random_codes(rng, 30), site, ltr, random_codes(rng, 99), copy, site]
    codes = np.concatenate([*parts, random_codes(rng, 30)])
    a, b, c, d = np.cumsum([len(part) for part in parts])[1:5] + np.array([10, -10, 10, -10])
    opening = plain_edge(codes[a + 1 :: -1], codes[c + 1 :: -1], (3, 2))
    closing = plain_edge(codes[d - 1 :], codes[b - 1 :], (0, 1))
    bits = {}
    likely = ([item for item in edge.items() if item[1] > -20] for edge in (opening, closing))
    for ((i, j), one), ((k, n), other), size in product(*likely, (4, 5, 6)):
        start, end = a + 1 - i, d + k
        same = (codes[start - size : start] == codes[end : end + size]).sum()
        bits[start, b + n, c + 1 - j, end, size] = one + other + 6 * same - 4 * size - (size != 5)
    best, pairs = max(bits.values()), np.array([[a, c, b, d]])
    assert bits[tuple(termini.likeliest_ends(codes, pairs, np.array([best]))[0])] == best
    assert not termini.likeliest_ends(codes, pairs, np.array([best + 1])).any()


@pytest.mark.parametrize("pair", [[0, 30, 10, 40], [5, 30, 10, 49], [5, 9, 10, 40], [5, 30, 10]])
def test_places_out_of_bounds_are_refused(pair):
    with pytest.raises(ValueError, match="place"):
        termini.likeliest_ends(np.zeros(50, np.uint8), np.array([pair]), np.array([10]))
