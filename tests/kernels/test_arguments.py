"""Kernels that plugins call refuse what would take them out of bounds."""

import numpy as np
import pytest

from marlow import api
from marlow.errors import MarlowError
from marlow_kernels.genes import motifs, scanning
from marlow_kernels.rna import covariation


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def ints(*values):
    return np.array(values, np.int32)


WORDS, CODES = zeros(50, dtype=np.int32), zeros(2, 20, dtype=np.uint8)
AT = np.array([20])
#: Each kernel with arguments that it takes, and then what it refuses in place of each.
CASES = [
    (api.kmers, [CODES[0], 3], {1: [0, -1, 15, 40]}),
    (
        api.matrix_scores,
        [WORDS, AT, zeros(3, 5)],
        {0: [WORDS + 5, WORDS - 1, WORDS[:0]], 2: [zeros(3, 0)]},
    ),
    (api.word_sums, [WORDS, zeros(5, 4)], {0: [WORDS + 5, WORDS - 1], 1: [zeros(5, 3)]}),
    (
        api.flank_sums,
        [np.zeros((51, 4)), AT, AT - 20, AT + 30, np.array([-99, 99])],
        {
            0: [np.zeros((50, 4)), np.zeros((51, 3))],
            1: [AT + 31, -AT, np.array([20, 20])],
            2: [AT - 21],
            4: [np.array([0]), np.array([2**63 - 1])],
        },
    ),
    (
        motifs.best_matches,
        [WORDS, np.array([[20, 1, 47]]), ints(-99, 99), zeros(2, 257, 32), ints([0] * 32)],
        {
            0: [WORDS + 257, WORDS - 1, WORDS[:49]],
            1: [np.array([[20, 0, 47]]), np.array([[20, 1]]), np.array([[2**63 - 1, 1, 47]])],
            2: [ints(), ints(5, 2)],
            3: [zeros(1, 257, 32), zeros(2, 256, 32), zeros(2, 257, 8)],
            4: [ints([0] * 31)],
        },
    ),
    (
        motifs.table_gradient,
        [WORDS, ints([1, 46]), zeros(1, 2)],
        {0: [WORDS + 257, WORDS - 1], 1: [ints([0, 46]), ints([1, 47])], 2: [zeros(1, 1)]},
    ),
    (covariation.compensatory_counts, [CODES[None], 4, 3], {2: [-9]}),
    (
        covariation.window_surprises,
        [CODES, np.array([[0, 19]]), 2**62],
        {1: [np.array([[0]]), np.array([[0, 20]])], 2: [-1]},
    ),
    (scanning.add_track, [zeros(50), zeros(50), 1], {1: [zeros(49)]}),
    (scanning.add_lookup, [zeros(50), zeros(1), WORDS + 9], {1: [zeros(0)], 2: [WORDS[:1]]}),
]


@pytest.mark.parametrize(("kernel", "good", "bad"), CASES, ids=[c[0].__name__ for c in CASES])
def test_arguments_out_of_bounds_are_refused(kernel, good, bad):
    kernel(*good)
    for index, values in bad.items():
        for value in values:
            with pytest.raises(ValueError):
                kernel(*good[:index], value, *good[index + 1 :])


@pytest.mark.parametrize("method", ["pair", "multi", "column", "single", "alphabet"])
def test_shuffles_refuse_foreign_codes(method):
    with pytest.raises(ValueError, match="letter codes"):
        api.shuffles(CODES + 6, method, 0, 1)


def test_a_sequence_too_long_to_fold_is_refused():
    with pytest.raises(MarlowError, match="5,001 columns"):
        api.fold_energies(zeros(1, 5001, dtype=np.uint8))
    with pytest.raises(MarlowError, match="5,001 columns"):
        api.consensus_energies(zeros(1, 2, 5001, dtype=np.uint8))
