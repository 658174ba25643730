import pytest

from marlow.api import Gene, Results, Transcript
from marlow_plugins.evaluators.whole_transcripts import WholeTranscripts

A, B, C = (500, 600), (700, 800), (900, 1000)


def gene(*isoforms, utrs=(), strand="+"):
    return Gene("g", "s", strand, tuple(Transcript("t", c, untranslated=utrs) for c in isoforms))


def test_says_nothing_of_one_cds_for_each_gene():
    assert WholeTranscripts().evaluate(Results([gene((A,), (B,))], [gene((A,))])) is None


def test_counts_main_and_further_isoforms():
    results = Results([gene((A, B), (A, C))], [gene((A,), (A, C), (B, C))])
    metrics = WholeTranscripts().evaluate(results).metrics
    assert (metrics["main_right"], metrics["further_right"]) == (0, 1)
    assert metrics["further_specificity"] == metrics["transcript_sensitivity"] == 50


@pytest.mark.parametrize(("strand", "left", "right"), ["+53", "-35"])
def test_measures_the_ends_of_utrs(strand, left, right):
    known = gene((A,), utrs=((100, 200), (450, 500), (600, 700)), strand=strand)
    predicted = gene((A,), utrs=((400, 500), (600, 690)), strand=strand)
    metrics = WholeTranscripts().evaluate(Results([known], [predicted])).metrics
    for end, expected in (left, [300, 0, 0]), (right, [10, 100, 100]):
        assert [metrics[f"utr{end}_{m}"] for m in ("distance", "near", "spliced_alike")] == expected
