from itertools import combinations, product

import numpy as np
import pytest

from marlow_kernels.rna.covariation import compensatory_counts, window_surprises

PAIRS = {(0, 3), (3, 0), (1, 2), (2, 1), (2, 3), (3, 2)}


def random_alignments(rows, columns):
    rng = np.random.default_rng([rows, columns])
    shape = (20, rows, columns)
    changes = rng.choice(6, shape, p=[0.23] * 4 + [0.04] * 2)
    ancestors = rng.integers(4, size=(20, 1, columns))
    return np.where(rng.random(shape) < 0.4, changes, ancestors).astype(np.uint8)


def plain_count(alignment, min_stem, min_loop):
    columns = alignment.T.tolist()
    formed = {
        (i, j): set(zip(columns[i], columns[j], strict=True))
        for i, j in combinations(range(len(columns)), 2)
        if j - i > min_loop
    }
    shared = {place for place, kinds in formed.items() if kinds <= PAIRS}
    stems = [{(i + step, j - step) for step in range(min_stem)} for i, j in shared]
    return sum(
        any(a != c and b != d for (a, b), (c, d) in combinations(formed[place], 2))
        for place in set().union(*(stem for stem in stems if stem <= shared))
    )


def plain_surprise(alignment, left, right, flank):
    mass, observed = [1.0], 0
    for step in range(-flank, flank + 1):
        if 0 <= left + step < right - step < alignment.shape[1]:
            ends = alignment[:, [left + step, right - step]]
            ends = ends[(ends < 4).all(axis=1)]
            for pair in ends.tolist():
                chance = np.mean([each in PAIRS for each in product(*ends.T.tolist())])
                mass = np.convolve(mass, [1 - chance, chance])
                observed += tuple(pair) in PAIRS
    return -np.log10(sum(mass[observed:]))


@pytest.mark.parametrize(("rows", "columns"), [(1, 9), (2, 0), (2, 4), (2, 50), (3, 50)])
@pytest.mark.parametrize(("min_stem", "min_loop"), [(1, 0), (2, 3), (4, 3)])
def test_counts_equal_a_listing_of_stems(rows, columns, min_stem, min_loop):
    batch = random_alignments(rows, columns)
    expected = [plain_count(each, min_stem, min_loop) for each in batch]
    assert compensatory_counts(batch, min_stem, min_loop).tolist() == expected
    assert any(expected) or columns < 50


@pytest.mark.parametrize("rows", [1, 2, 6])
@pytest.mark.parametrize("flank", [0, 3])
def test_surprises_equal_a_convolution(rows, flank):
    centres = np.array(list(combinations(range(12), 2)))
    for alignment in random_alignments(rows, 12)[:4]:
        expected = [plain_surprise(alignment, *centre, flank) for centre in centres]
        assert window_surprises(alignment, centres, flank) == pytest.approx(expected, abs=1e-9)
