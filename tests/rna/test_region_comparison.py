from collections import Counter

import numpy as np
import pytest
from scipy.stats import wilcoxon

from marlow.data.annotation import Gene, Transcript
from marlow.evaluation.known_rnas import KnownRnas, recall
from marlow.evaluation.region_comparison import compare_regions
from marlow.evaluation.utr_agreement import compare_tools
from marlow.rna.scan.paired_scores import PairedScores, signed_rank_p
from marlow.rna.scan.region_map import RegionMap
from marlow.rna.scan.results import Locus, ScanCounts, ScanResults, window_record

#: Every 5,000 bases: a CDS of 1,500, then a 3' UTR of 1,500.
GENES = RegionMap(
    Gene(
        "g",
        "c",
        "+",
        (Transcript("t", ((at, at + 1500),), untranslated=((at + 1500, at + 3000),)),),
    )
    for at in range(0, 150_000, 5000)
)


def random_scan(loci=()):
    windows = np.zeros(5000, window_record(2, 1))
    windows["start"] = 30 * np.arange(len(windows))
    windows["end"], windows["strand"], windows["changed"] = windows["start"] + 75, 1, 0.5
    windows["screen"] = np.random.default_rng(0).normal(size=windows["screen"].shape)
    return ScanResults(
        ("a", "b"), 1, 0.1, ("c",), windows, list(loci), [], ScanCounts(), None, 0, {}
    )


def test_the_rank_test_is_scipys():
    values = np.random.default_rng(1).integers(-5, 7, 200)
    expected = wilcoxon(values, method="approx").pvalue
    assert signed_rank_p(Counter(values.tolist())) == pytest.approx(expected)


def test_overlapping_windows_do_not_make_false_verdicts():
    rng, p = np.random.default_rng(2), []
    for _ in range(100):
        tally, windows = PairedScores(), np.zeros(300, window_record(1, 1))
        windows["start"] = 250 * np.arange(300)
        windows["end"] = windows["start"] + 75
        windows["screen"][:, 0] = np.repeat(rng.normal(size=(30, 2)), 10, axis=0)
        tally.add(windows, 0)
        p.append(tally.test().p)
    assert np.mean(np.array(p) < 0.05) <= 0.1


def test_slices_do_not_change_the_comparisons(monkeypatch):
    def metrics():
        return [
            compare(random_scan(), GENES).metrics for compare in (compare_regions, compare_tools)
        ]

    whole = metrics()
    monkeypatch.setattr("marlow.rna.scan.results._SLICE", 334)
    assert metrics() == whole


def test_only_the_depleted_region_is_reported():
    scan = random_scan()
    scan.windows["screen"][(scan.windows["start"] + 37) % 5000 < 1500, 0, 0] -= 1
    first, second = ({r[0]: r[-1] for r in t.rows} for t in compare_regions(scan, GENES).tables)
    assert first["CDS"] == "below shuffles"
    assert {first["3' UTR"], first["intergenic"], *second.values()} == {"no clear difference"}


def test_tools_that_agree_on_real_windows_only():
    scan = random_scan()
    scan.windows["screen"][:, 1, 0] = 2 * scan.windows["screen"][:, 0, 0]
    metrics = compare_tools(scan, GENES).metrics
    assert metrics["3' UTR.real.correlation"] == pytest.approx(1)
    assert metrics["3' UTR.real.near"] == pytest.approx(100)
    assert metrics["3' UTR.shuffled.near"] < 35
    assert metrics["3' UTR.real.near_by_chance"] == pytest.approx(100 * 7 / 50, abs=1)


def test_recall_is_of_the_scanned_rnas():
    known = KnownRnas(
        Gene("r", "c", "-", (Transcript("r", untranslated=((at, at + 72),)),), biotype="tRNA")
        for at in (100, 1000, 900_000)
    )
    loci = [Locus("c", at, at + 75, "+", 1, 0, 1, (0, 0), (), "") for at in (90, 1060)]
    metrics = recall(random_scan(loci), known).metrics
    assert [metrics[f"tRNA.{key}"] for key in ("annotated", "scanned", "found")] == [3, 2, 1]
    assert metrics["loci_on_known_rnas"] == 1
