import random

import pytest

from marlow.api import Gene, Results, Transcript
from marlow_plugins.evaluators.calibration import Calibration


def gene(*transcripts, strand="+"):
    return Gene("g", "s", strand, transcripts)


def test_a_worked_example():
    a, b, c = (0, 9), (20, 29), (40, 49)
    reference = [gene(Transcript("t", (a, c)), Transcript("u", (a, b)))]
    predicted = [
        gene(Transcript("second isoform", (a, b), probability=0.9, exon_probabilities=(1, 0.9))),
        gene(Transcript("right exon", (c,), probability=0.3, exon_probabilities=(0.3,))),
        gene(Transcript("antisense", (a, b), probability=1.0), strand="-"),
    ]
    verdict = Calibration().evaluate(Results(reference, predicted))
    assert verdict.metrics == pytest.approx(
        {
            "gene_calibration_error": (0.9 + 0.3) / 3,
            "gene_brier_score": (0.01 + 0.09 + 1) / 3,
            "exon_calibration_error": (0.1 + 0.7) / 3,
            "exon_brier_score": (0.01 + 0.49) / 3,
        }
    )
    genes = verdict.tables[1].rows
    assert genes[3] == ["0.3 to 0.4", 1, 0, 0.3, 0]
    assert genes[9] == ["0.9 to 1.0", 2, 1, 0.95, 0.5]
    (chart,) = verdict.charts
    assert (chart.exact_x["Genes"][9], chart.series["Genes"][9]) == (0.95, 0.5)


@pytest.mark.parametrize(("power", "error"), [(1, 0), (2, 1 / 6)])
def test_tells_honest_probabilities_from_overconfident_ones(power, error):
    rng = random.Random(0)
    predicted = [
        gene(Transcript("t", ((i, i + 1),), probability=rng.random())) for i in range(9999)
    ]
    reference = [g for g in predicted if rng.random() < g.main.probability**power]
    metrics = Calibration().evaluate(Results(reference, predicted)).metrics
    assert metrics["gene_calibration_error"] == pytest.approx(error, abs=0.02)


def test_has_no_verdict_without_probabilities_or_reference():
    plain = [gene(Transcript("t", ((0, 9),)))]
    scored = [gene(Transcript("t", ((0, 9),), probability=0.5))]
    for results in Results(scored, plain), Results(plain, []), Results(predicted=scored):
        assert Calibration().evaluate(results) is None
