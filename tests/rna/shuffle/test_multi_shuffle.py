import csv
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import marlow
from marlow.api import GAP_CODE, UNKNOWN_CODE, best_rows, consensus_energies, shuffles
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.encoding import encode
from marlow.rna.shuffle.controls import DRIFT_LIMIT, changed_fraction, dinucleotide_drift
from marlow_plugins.rna_tools.zrnafold import Alifoldz


def relatives(seed, rows, columns, mutated=0.15, gaps=0.0, unknown=0.0):
    """Mutated copies of one sequence, whose dinucleotides are far from independent."""
    random = np.random.default_rng(seed)
    ancestor = random.choice(4, columns, p=[0.1, 0.6, 0.2, 0.1]).cumsum() % 4
    codes = np.tile(ancestor, (rows, 1)).astype(np.uint8)
    substitutes = random.integers(4, size=codes.shape, dtype=np.uint8)
    for rate, new in (mutated, substitutes), (gaps, GAP_CODE), (unknown, UNKNOWN_CODE):
        codes = np.where(random.random(codes.shape) < rate, new, codes)
    return codes


def plain_drift(real, control):
    def words(row):
        return Counter(w for w in pairwise(row[row != GAP_CODE].tolist()) if UNKNOWN_CODE not in w)

    rows = [(words(old), words(new)) for old, new in zip(real, control, strict=True)]
    return max((old - new).total() / max(old.total(), 1) for old, new in rows)


def relations(codes):
    """For each column and two rows: whether they agree, and whether they would but for A-G, C-U."""
    return np.array([codes[:, None] == codes, codes[:, None] % 2 == codes % 2])


@pytest.mark.parametrize("seed", range(60))
def test_invariants_and_the_bound_on_drift(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 13), random.choice([1, 2, 5, 12, 40, 150])
    real = relatives(seed, *shape, *random.choice([0, 0.02, 0.1, 0.5], 3))
    controls = shuffles(real, "multi", seed, 4)
    for control, drift in zip(controls, dinucleotide_drift(real, controls), strict=True):
        assert ((control == real) | ((real < UNKNOWN_CODE) & (control < UNKNOWN_CODE))).all()
        assert (relations(control)[0] == relations(real)[0]).all()
        assert drift == plain_drift(real, control) <= DRIFT_LIMIT


def test_rows_keep_their_numbers_of_transitions():
    real = relatives(0, 5, 100)
    for control in shuffles(real, "multi", 0, 5):
        assert (relations(control).sum(axis=3) == relations(real).sum(axis=3)).all()


# Eight unrelated sets of mutations leave few columns alike, so fewer can move.
@pytest.mark.parametrize(
    ("rows", "columns", "least"), [(3, 75, 0.5), (4, 2000, 0.5), (8, 120, 0.3)]
)
def test_much_changes_with_far_less_drift_than_a_column_shuffle(rows, columns, least):
    real = relatives(1, rows, columns, gaps=0.02)
    multi, column = (shuffles(real, method, 0, 5) for method in ("multi", "column"))
    assert changed_fraction(real, multi).mean() > least
    assert dinucleotide_drift(real, multi).mean() < dinucleotide_drift(real, column).mean() / 2


@pytest.mark.parametrize("gc", [0.25, 0.75])
def test_shuffles_do_not_pull_the_composition_towards_even(gc):
    random, shares = np.random.default_rng(5), np.array([1 - gc, gc, gc, 1 - gc]) / 2
    ancestors = random.choice(4, (600, 1, 150), p=shares)
    substitutes = random.choice(4, (600, 4, 150), p=shares)
    real = np.where(random.random(substitutes.shape) < 0.12, substitutes, ancestors).astype(
        np.uint8
    )
    controls = [shuffles(each, "multi", seed, 1)[0] for seed, each in enumerate(real)]
    assert np.isin(controls, [1, 2]).mean() == pytest.approx(
        np.isin(real, [1, 2]).mean(), abs=0.003
    )


def test_a_replicate_depends_on_its_seed_and_number_alone():
    real = relatives(2, 4, 60)
    drawn = shuffles(real, "multi", 7, 6)
    assert (drawn[4:] == shuffles(real, "multi", 7, 2, first=4)).all()
    assert len({each.tobytes() for each in [*drawn, *shuffles(real, "multi", 8, 6)]}) == 12


@pytest.mark.parametrize(("rows", "method"), [(1, "pair"), (2, "pair"), (3, "multi")])
def test_auto_goes_by_the_number_of_rows(rows, method):
    real = relatives(3, rows, 60)
    assert (shuffles(real, "auto", 1, 3) == shuffles(real, method, 1, 3)).all()


def test_alifoldz_folds_its_best_rows_against_multi_shuffles():
    real = relatives(4, 4, 60, mutated=0.05)
    real[1, :20] = GAP_CODE
    assert best_rows(real, 3) == [0, 2, 3]
    kept = real[[0, 2, 3]]
    first, *rest = consensus_energies(np.concatenate([[kept], shuffles(kept, "multi", 5, 20)]))
    expected = (np.mean(rest) - first) / np.std(rest, ddof=1)
    assert Alifoldz(shuffles=20, max_rows=3).score(real[None], [5]) == pytest.approx([expected])


@pytest.fixture
def families(tmp_path):
    """Stockholm alignments of five rows and of two."""
    text = ""
    for rows in 5, 2:
        text += f"# STOCKHOLM 1.0\n#=GF AC   RF0000{rows}\n"
        for number, row in enumerate(relatives(rows, rows, 60)):
            text += f"s{number} {''.join('ACGU'[code] for code in row)}\n"
        text += "//\n"
    (path := tmp_path / "families.sto").write_text(text)
    return path


def test_shuffle_keeps_every_row_and_reports_the_drift(families, tmp_path):
    summary = marlow.shuffle(families, out := tmp_path / "out.maf", n=1)
    real, controls = ([encode(block) for block in read_alignment(p)] for p in (families, out))
    drift = plain_drift(real[0], controls[0])
    assert summary.worst_drift == 2 * summary.drift == drift > 0
    assert f"block=1 replicate=1 drift={drift:.3g} changed=" in out.read_text()


@pytest.mark.parametrize(
    ("options", "overall", "methods"),
    [
        ({}, "auto", {"RF00005": "multi", "RF00002": "pair"}),
        ({"rows": 2}, "pair", {"RF00005": "pair", "RF00002": "pair"}),
    ],
)
def test_the_benchmark_chooses_the_shuffle(families, tmp_path, options, overall, methods):
    results = marlow.benchmark_rna(families, tmp_path, tools=["qrna"], n=1, threads=1, **options)
    rows = list(csv.DictReader((tmp_path / "scores.tsv").read_text().splitlines(), delimiter="\t"))
    assert {row["family"]: row["shuffle"] for row in rows[1::3]} == methods
    drift = np.mean([float(row["drift"]) for row in rows[1::3]])
    assert results.drift[overall] == pytest.approx(drift, abs=1e-3)
    assert f"qrna/50/precision/{overall}" in results.evaluations["rna-precision"].metrics
