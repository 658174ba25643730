import numpy as np
import pytest

from marlow.rna.scan.candidates import Candidate
from marlow.rna.scan.loci import call_loci
from marlow.rna.scan.rates import CAUTION, Tail, qvalues_of


@pytest.mark.parametrize("seed", range(20))
def test_qvalues_match_a_trial_of_every_threshold(seed):
    random = np.random.default_rng(seed)
    ranks, real = random.integers(8, size=30).astype(float), random.random(30) < 0.7

    def rate(bar):
        true = (real & (ranks >= bar)).sum()
        return min((1 + (~real & (ranks >= bar)).sum()) / 3 / true, 1) if true else 1

    expected = [min(rate(bar) for bar in ranks if bar <= rank) for rank in ranks]
    assert qvalues_of(ranks, real, 3, Tail()) == pytest.approx(expected)


@pytest.mark.parametrize("count", [4, 20, 400])
def test_the_tail_foretells_how_far_a_further_locus_leads(count):
    random = np.random.default_rng(count)
    # Past the best so far, an exponential starts afresh.
    tails = [Tail.of(random.exponential(3, count)) for _ in range(2000)]
    shares = [tail.beyond(tail.best + random.exponential(3)) ** CAUTION for tail in tails]
    assert np.quantile(shares, [0.1, 0.5]) == pytest.approx([0.1, 0.5], abs=0.03)


@pytest.mark.parametrize("draw", ["exponential", "normal", "gumbel", "logistic"])
@pytest.mark.parametrize("count", [10, 1000])
def test_few_scans_without_rnas_have_a_hit(draw, count):
    random, hits = np.random.default_rng(count), []
    for _ in range(500):
        ranks, real = getattr(random, draw)(size=count), random.random(count) < 0.5
        hits.append((qvalues_of(ranks, real, 1, Tail.of(ranks[~real]))[real] <= 0.1).any())
    assert np.mean(hits) < 0.05


@pytest.mark.parametrize("ranks", [[], [1, 2, 3], [5] * 20])
def test_controls_that_show_no_slope_leave_the_one_whole(ranks):
    assert Tail.of(np.array(ranks, float)).beyond(np.array([100.0])) == 1


@pytest.mark.parametrize(("shuffle", "called"), [(2, True), (29.9, False)])
def test_a_place_where_the_shuffle_scores_as_high_is_not_called(shuffle, called):
    scores = np.random.default_rng(0).exponential(size=200)
    places = [(1, 100 * n, score) for n, score in enumerate(scores, 1)]
    candidates = [
        Candidate(version, "chr1", start, start + 75, "+", score, 0.5, 1, np.uint8([[0] * 9]))
        for version, start, score in [(0, 0, 30), (1, 0, shuffle), *places]
    ]
    [locus], _ = call_loci(candidates, 1, 0.1)
    assert (locus.qvalue <= 0.1) == called


def test_a_few_lucky_wins_make_no_locus_sure():
    candidates = [
        Candidate(int(n > 2), "chr1", 100 * n, 100 * n + 75, "+", -n, 0.5, 1, np.uint8([[0] * 9]))
        for n in range(40)
    ]
    loci, _ = call_loci(candidates, 1, 0.1)
    assert all(locus.probability <= 1 - locus.qvalue < 0.8 for locus in loci)


def test_no_candidates_give_no_loci():
    assert call_loci([], 1, 0.1)[0] == []


@pytest.mark.parametrize("controls", [9, 100])
def test_with_many_controls_scans_without_rnas_have_a_hit_no_more_often_than_stated(controls):
    random, hits = np.random.default_rng(controls), []
    for _ in range(2000):
        ranks, real = random.exponential(size=200), random.random(200) < 1 / (1 + controls)
        hits.append((qvalues_of(ranks, real, controls, Tail.of(ranks[~real]))[real] <= 0.1).any())
    assert np.mean(hits) < 0.12
