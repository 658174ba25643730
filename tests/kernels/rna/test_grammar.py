from math import isnan, log, prod

import numpy as np
import pytest

from marlow_kernels.rna.grammar import structure_log_sum
from nested_structures import structures

RULES = [
    "stem",
    "stack",
    "hairpin",
    "hairpin_column",
    "interior",
    "multiple",
    "branch",
    "loop_column",
]


def unpaired(columns, stems):
    return columns - sum(right - left + 1 for left, right, _ in stems)


def stem_weight(stem, odds, w):
    left, right, within = stem
    free = unpaired(right - left - 1, within)
    if not within:
        loop = w["hairpin"] * w["hairpin_column"] ** (free - 3)
    elif len(within) > 1:
        loop = w["multiple"] * w["branch"] ** (len(within) - 1) * w["loop_column"] ** free
    else:
        loop = w["interior"] * w["loop_column"] ** free if free else w["stack"]
    return odds[left, right] * loop * prod(stem_weight(inner, odds, w) for inner in within)


@pytest.mark.parametrize("columns", [0, 1, 4, 5, 6, 9, 12, 13, 15, 17, 18])
def test_the_sum_is_that_of_every_structure(columns):
    random = np.random.default_rng(columns)
    w = dict(zip(RULES, random.uniform(0.2, 0.9, len(RULES)), strict=True))
    kinds, odds = random.integers(5, size=columns), random.exponential(3, (5, 5))
    by_column = odds[np.ix_(kinds, kinds)]
    total = sum(
        (1 - w["stem"]) ** unpaired(columns, stems)
        * prod(w["stem"] * stem_weight(stem, by_column, w) for stem in stems)
        for stems in structures(0, columns)
    )
    assert structure_log_sum(kinds, odds, w) == pytest.approx(log(total), abs=1e-10)


def one_hairpin(pairs, odds):
    """Columns whose best structure by far is a stem of so many pairs around three columns."""
    table = np.zeros((3, 3))
    table[0, 2] = odds
    kinds = np.repeat([0, 1, 2], [pairs, 3, pairs])
    return structure_log_sum(kinds, table, dict.fromkeys(RULES, 0.5))


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="long double is double here")
def test_a_sum_beyond_a_double_is_still_right():
    assert one_hairpin(40, 1e30) == pytest.approx(40 * log(1e30) + 41 * log(0.5))


def test_a_sum_beyond_any_float_is_nan():
    assert isnan(one_hairpin(40, 1e300))


def test_an_unknown_kind_of_column_is_refused():
    with pytest.raises(ValueError, match="missing from the odds"):
        structure_log_sum(np.array([0, 2]), np.ones((2, 2)), dict.fromkeys(RULES, 0.5))
