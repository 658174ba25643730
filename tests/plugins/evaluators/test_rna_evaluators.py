import numpy as np
import pytest
from scipy.stats import spearmanr

from marlow.api import BenchmarkScores, Results
from marlow.rna.benchmark.scores import Controls
from marlow_plugins.evaluators.rna_agreement import RnaAgreement
from marlow_plugins.evaluators.rna_dinucleotides import RnaDinucleotides
from marlow_plugins.evaluators.rna_identity import RnaIdentity
from marlow_plugins.evaluators.rna_precision import RnaPrecision
from marlow_plugins.evaluators.rna_real_shuffled import RnaRealShuffled
from marlow_plugins.evaluators.rna_statistics import Calls, reaching

ALL = [RnaAgreement, RnaDinucleotides, RnaIdentity, RnaPrecision, RnaRealShuffled]
RANDOM = np.random.default_rng(0)
REAL = RANDOM.normal(1.5, 1, 100)
PAIR, COLUMN = RANDOM.normal(0.5, 1, (100, 20)), RANDOM.normal(0, 1, (100, 20))


def scores(real=REAL, pair=PAIR, column=COLUMN, families=None):
    """Tool `a` has these scores and `b` twice them. Controls over 1 are rich in AA."""

    def controls(values):
        counts = np.ones((*values.shape, 16), np.uint16)
        counts[values > 1, 0] = 8
        return Controls({"a": values, "b": 2 * values}, np.zeros(values.shape), counts)

    even = np.arange(len(real)) % 2 == 0
    return BenchmarkScores(
        classes=np.where(even, "even", "odd"),
        families=np.arange(len(real)) if families is None else families,
        identity=np.where(even, 0.6, 1.0),
        dinucleotides=np.ones((len(real), 16), np.uint16),
        real={"a": real, "b": 2 * real},
        controls={"pair": controls(pair), "column": controls(column)},
    )


def metrics(evaluator, **parts):
    return evaluator().evaluate(Results(rna=scores(**parts))).metrics


def test_reaching_matches_brute_force_with_ties_and_missing_scores():
    values = np.where(PAIR < -1, -np.inf, PAIR.round())
    thresholds = np.array([1, -np.inf, 0.5, 1, 9, 0])
    assert np.allclose(reaching(values, thresholds), [(values >= t).mean(1) for t in thresholds])


def test_precision_matches_a_plain_count():
    found, threshold = metrics(RnaPrecision), np.sort(REAL)[-15]
    assert found["a/15/recall"] == 0.15
    false = (threshold <= COLUMN).sum()
    assert found["a/15/precision/column"] == pytest.approx(15 / (15 + 5 * false))
    assert found["a/15/pair_over_column"] == pytest.approx((threshold <= PAIR).sum() / false)
    true, false = (REAL[::2] >= threshold).sum(), (PAIR[::2] >= threshold).sum()
    assert found["a/15/class/even/precision/pair"] == pytest.approx(true / (true + 5 * false))


def test_precision_does_not_depend_on_the_number_of_controls():
    more = metrics(RnaPrecision, pair=np.tile(PAIR, 5), column=np.tile(COLUMN, 5))
    assert more == pytest.approx(metrics(RnaPrecision), nan_ok=True)


def test_each_resample_chooses_its_own_threshold():
    data = scores(families=np.arange(100) // 5)
    thresholds = Calls.at_recall(data, "a", 50).thresholds
    for weights, threshold in zip(data.weights[:20], thresholds, strict=False):
        assert threshold == np.sort(np.repeat(REAL, weights.astype(int)))[-50]


def test_copies_within_a_family_do_not_narrow_an_interval():
    copied = {"real": REAL.repeat(4), "pair": PAIR.repeat(4, 0), "column": COLUMN.repeat(4, 0)}

    def width(**parts):
        found = metrics(RnaPrecision, **parts)
        return found["a/50/precision/pair/high"] - found["a/50/precision/pair/low"]

    assert width(**copied, families=np.arange(400) // 4) == pytest.approx(width())
    assert width(**copied) < 0.7 * width()
    assert np.isnan(width(families=np.arange(100) % 2))


def test_identity_splits_the_same_calls():
    by_identity, by_class = metrics(RnaIdentity), metrics(RnaPrecision)
    assert by_identity["a/60-70%/precision"] == by_class["a/50/class/even/precision/pair"]
    assert by_identity["a/90-100%/recall"] == by_class["a/50/class/odd/recall"]


def test_tools_of_one_ranking_agree():
    assert metrics(RnaAgreement)["a/b/kappa"] == pytest.approx(1)


def test_a_planted_dinucleotide_bias_is_found():
    found = metrics(RnaDinucleotides)
    assert found["a/column/AA/low"] > 1 > 0 > found["a/column/GC/high"]


def test_real_against_shuffled_is_spearmans_correlation():
    expected = spearmanr(REAL, PAIR[:, 0]).statistic
    assert metrics(RnaRealShuffled)["a/pair/spearman"] == pytest.approx(expected)


@pytest.mark.parametrize("value", [0.0, -np.inf])
def test_a_tool_that_says_nothing_is_at_chance(value):
    same = np.full((100, 3), value)
    found = {}
    for evaluator in ALL:
        found |= metrics(evaluator, real=same[:, 0], pair=same, column=same)
    assert found["a/50/precision/pair"] == pytest.approx(1 / 101)


@pytest.mark.parametrize("evaluator", ALL)
def test_nothing_is_said_without_a_benchmark(evaluator):
    assert evaluator().evaluate(Results()) is None
