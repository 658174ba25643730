from collections import Counter
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
from scipy.stats import chisquare

import marlow
from marlow.api import GAP_CODE, RNA_ALPHABET, UNKNOWN_CODE, shuffles
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.encoding import encode

METHODS = ["column", "single", "alphabet"]


def codes(*rows):
    return np.array([[RNA_ALPHABET.index(each) for each in row.encode()] for row in rows], np.uint8)


def cases(method):
    """Related rows of many shapes, with gaps and unknown bases, each beside a control."""
    rng = np.random.default_rng(0)
    for seed in range(150):
        shape = rng.integers(1, 12), rng.integers(1, 60)
        ancestor = rng.integers(rng.integers(1, 5), size=shape[1])
        other = rng.choice(6, shape, p=[0.2, 0.2, 0.2, 0.2, 0.03, 0.17])
        real = np.where(rng.random(shape) < rng.random(), other, ancestor).astype(np.uint8)
        yield real, shuffles(real, method, seed, 1)[0]


def dinucleotides(row):
    return Counter(pairwise(int(code) for code in row if code != GAP_CODE))


def identity(column):
    same = [a == b for a, b in combinations(column[column < UNKNOWN_CODE], 2)]
    return round(10 * (sum(same) / max(len(same), 1)))


def assert_uniform(drawn, possible):
    counts = Counter(each.tobytes() for each in drawn)
    assert set(counts) == {np.array(each, np.uint8).tobytes() for each in possible}
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("method", METHODS)
def test_gaps_and_unknown_bases_stay(method):
    for real, control in cases(method):
        assert (np.maximum(real, 3) == np.maximum(control, 3)).all()


def test_column_keeps_the_columns_and_the_identity_at_each_place():
    for real, control in cases("column"):
        assert sorted(map(bytes, real.T)) == sorted(map(bytes, control.T))
        assert list(map(identity, real.T)) == list(map(identity, control.T))


def test_column_is_uniform_within_each_kind():
    real = codes("ACAGU", "ACGGC")
    orders = [(a, b, x, c, y) for a, b, c in permutations((0, 1, 3)) for x, y in [(2, 4), (4, 2)]]
    assert_uniform(shuffles(real, "column", 1, 3000), [real[:, order] for order in orders])


def test_single_keeps_the_dinucleotides_of_each_row():
    for real, control in cases("single"):
        assert list(map(dinucleotides, real)) == list(map(dinucleotides, control))


@pytest.mark.parametrize("text", ["AACAGCACG", "ACGUAGCAU", "CAACCGACC"])
def test_single_is_uniform(text):
    real = codes(text)
    first, *middle, last = real[0].tolist()
    orders = {(first, *order, last) for order in permutations(middle)}
    possible = [order for order in orders if dinucleotides(order) == dinucleotides(real[0])]
    assert len(possible) > 3
    assert_uniform(shuffles(real, "single", 1, 20_000), possible)


def test_alphabet_keeps_which_rows_agree():
    for real, control in cases("alphabet"):
        assert ((real[:, None] == real) == (control[:, None] == control)).all()


def test_alphabet_maps_each_column_on_its_own():
    maps = list(permutations(range(4), 2))
    possible = [np.transpose([left, right]) for left in maps for right in maps]
    assert_uniform(shuffles(codes("AA", "CC"), "alphabet", 1, 10_000), possible)


@pytest.mark.parametrize("method", ["pair", *METHODS])
def test_a_replicate_depends_on_the_seed_and_its_number(method, sequence):
    real = codes(sequence.replace("T", "U"))
    drawn = shuffles(real, method, 7, 6)
    assert (drawn[4:] == shuffles(real, method, 7, 2, first=4)).all()
    assert len({each.tobytes() for each in [*drawn, *shuffles(real, method, 8, 6)]}) == 12


@pytest.mark.parametrize("method", METHODS)
def test_the_command_keeps_all_rows_and_reports_the_change(method, sequence, write_maf, tmp_path):
    source, out = write_maf(dict.fromkeys("abc", sequence)), tmp_path / "out.maf"
    summary = marlow.shuffle(source, out, n=4, method=method)
    real = encode(next(read_alignment(source)))
    controls = np.array([encode(block) for block in read_alignment(out)])
    assert controls.shape == (4, 3, 60)
    assert summary.reduced == 0
    assert summary.changed == pytest.approx((controls != real).mean())
    assert summary.changed > 0.5
