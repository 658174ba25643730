import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from marlow.api import (
    GAP_CODE,
    RNA_CLASSES,
    UNKNOWN_CODE,
    consensus_energies,
    fold_energies,
    pair_shuffles,
)
from marlow_plugins.rna_tools.descriptors import energies
from marlow_plugins.rna_tools.learned import LearnedTool
from marlow_plugins.rna_tools.mfe import Mfe

TOOL = LearnedTool()
both_scores = pytest.mark.parametrize("score", [TOOL.score, TOOL.screen], ids=["score", "screen"])


def codes(*rows):
    return np.array([["ACGUN-".index(letter) for letter in row] for row in rows], np.uint8)


def random_pairs(count, columns=75):
    random = np.random.default_rng(1)
    pairs = random.integers(4, size=(count, 1, columns), dtype=np.uint8).repeat(2, axis=1)
    changed = random.random((count, columns)) < 0.2
    pairs[:, 1][changed] = random.integers(4, size=changed.sum())
    return pairs


def hairpins(count):
    """Stems of 28 pairs with two mismatches, in which every change is compensated."""
    pairs = random_pairs(count)
    pairs[:, :, -30:-2] = 3 - pairs[:, :, 29:1:-1]
    pairs[:, :, [10, 20]] = pairs[:, :, [-11, -21]]
    return pairs


def shuffled(pairs, seed):
    return np.array([pair_shuffles(pair, seed + i, 1)[0] for i, pair in enumerate(pairs)])


def auc(first, second):
    return mannwhitneyu(first, second).statistic / len(first) / len(second)


@both_scores
def test_conserved_hairpins_beat_their_shuffles(score):
    real = hairpins(20)
    assert auc(score(real, range(20)), score(shuffled(real, 100), range(20))) > 0.97


@both_scores
def test_a_shuffle_cannot_be_told_from_a_shuffle_of_it(score):
    once = shuffled(hairpins(200), 1000)
    twice = shuffled(once, 2000)
    wins = score(once, range(200)) > score(twice, range(200, 400))
    assert wins.mean() == pytest.approx(0.5, abs=0.1)


@both_scores
@pytest.mark.parametrize("unit", ["A", "AU", "GC", "GU", "CAG", "AAUU", "GGGGCC"])
def test_simple_repeats_score_below_hairpins(score, unit):
    repeat = codes(*[(unit * 75)[:75]] * 2)
    assert score(repeat[None], [0])[0] < min(0, np.median(score(hairpins(5), range(5))))


@both_scores
def test_a_score_does_not_depend_on_its_batch(score):
    pairs = random_pairs(5)
    pairs[2, 1, 30:34] = GAP_CODE
    apart = [score(pair[None], [seed])[0] for seed, pair in enumerate(pairs)]
    assert score(pairs, range(5)).tolist() == apart


@both_scores
def test_a_lone_row_counts_as_two(score):
    [pair] = hairpins(1)
    assert score(pair[None, :1], [0]) == score(pair[None, [0, 0]], [0])


def test_the_screen_and_two_rows_take_the_best_aligned_partner():
    [pair] = hairpins(1)
    partial = np.where(np.arange(75) < 20, GAP_CODE, pair[0]).astype(np.uint8)
    for score in (TOOL.screen, LearnedTool(max_rows=2).score):
        assert score(np.array([[pair[0], partial, pair[1]]]), [0]) == score(pair[None], [0])


def test_a_further_row_that_breaks_the_stem_lowers_the_score():
    [pair] = hairpins(1)
    broken = pair[0].copy()
    broken[2:30:2] ^= 1
    deep = np.array([[*pair, pair[1]], [*pair, broken]])
    kept, lost = TOOL.score(deep, [0, 0])
    assert kept > lost + 1


@both_scores
def test_length_alone_earns_no_score_and_hides_no_hairpin(score):
    long = random_pairs(3, 500)
    plain = score(long, range(3))
    assert plain.mean() < 0
    long[:, :, 200:275] = hairpins(3)
    assert score(long, range(3)).min() > plain.max() + 2


@both_scores
@pytest.mark.parametrize(
    "rows", [("A", "A"), ("N" * 75,) * 2, ("ACGU", "----"), ("--", "--"), ("GC--", "--GC")]
)
def test_blocks_with_nothing_to_fold_score_low(score, rows):
    assert score(codes(*rows)[None], [0])[0] < 0


@both_scores
@pytest.mark.parametrize("rows", [[0], [1], [0, 1]])
@pytest.mark.parametrize("unknown", [10, 35, 70])
def test_unknown_bases_are_no_evidence(score, rows, unknown):
    pairs = random_pairs(10)
    pairs[:, rows, :unknown] = UNKNOWN_CODE
    assert score(pairs, range(10)).mean() < 0


# Yeast's tRNA-Phe, and human mir-21.
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("GCGGAUUUAGCUCAGUUGGGAGAGCGCCAGACUGAAGAUCUGGAGGUCCUGUGUUCGAUCCACAGAAUUCGCA", "tRNA-like"),
        (
            "UGUCGGGUAGCUUAUCAGACUGAUGUUGACUGUUGAAUCUCAUGGCAACACCAGUCGAUGGGCUGUCUGACA",
            "miRNA precursor",
        ),
    ],
)
def test_known_rnas_get_their_class(row, expected):
    [found] = TOOL.classify(codes(row, row)[None], [0])
    assert found.sum() == pytest.approx(1)
    assert RNA_CLASSES[found.argmax()] == expected


def test_energies_are_those_of_the_rows_without_their_gaps():
    [pair] = hairpins(1)
    pair[:, -1] = UNKNOWN_CODE
    gapped = np.insert(pair, [5, 5, 40], GAP_CODE, axis=1)
    stability, consensus = energies(gapped[None])[0]
    assert stability == pytest.approx(fold_energies(pair).mean() / -100)
    assert consensus == pytest.approx(consensus_energies(pair[None])[0] / -100)


def test_mfe_is_the_stability_of_the_reference_without_its_gaps():
    [pair] = hairpins(1)
    pair[:, -1] = UNKNOWN_CODE
    gapped = np.insert(pair, [5, 40], GAP_CODE, axis=1)
    assert Mfe().score(gapped[None], [0]) == fold_energies(pair[:1]) / -100
