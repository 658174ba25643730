"""The protein kernels against plain searches."""

import random

import numpy as np
import pytest
from Bio.Align import PairwiseAligner

from marlow.data.genetic_code import genetic_code
from marlow.evidence.aligning.protein_search.residues import (
    CLASSES,
    RESIDUES,
    coded_residues,
    substitution_scores,
)
from marlow.evidence.aligning.protein_search.windows import Stretch, Window
from marlow_kernels.align.seeding import SeedIndex
from marlow_kernels.align.splicing import SplicedAligner

SCORES = substitution_scores()


@pytest.mark.parametrize("seed", range(10))
def test_a_hit_is_the_best_stretch_of_its_diagonal(seed):
    rng = np.random.default_rng(seed)
    text, protein = rng.integers(20, size=3000, dtype=np.uint8), rng.integers(20, size=100)
    protein[20:80] = np.where(rng.random(60) < 0.85, text[520:580], protein[20:80])
    index = SeedIndex(text, 1, np.array([0, 3000], np.int32), CLASSES, SCORES)
    [(_, score, _, at, first, length)] = index.chains(
        protein.astype(np.uint8), np.array([0, 100]), 90, 1000
    )
    pairs = SCORES[protein, text[500:600]].astype(int)
    assert at - first == 500
    assert score == pairs[first : first + length].sum()
    assert score == max(pairs[a:b].sum() for a in range(100) for b in range(a, 101))


@pytest.mark.parametrize("seed", range(10))
def test_between_hits_the_alignment_is_the_best_one(seed):
    # Without G there is no splice site, and the best alignment is that of two proteins.
    rng, code = random.Random(seed), genetic_code(1)
    codons = [a + b + c for a in "ACT" for b in "ACT" for c in "ACT" if a + b + c != "TAA"]
    letters = "".join(rng.choices(codons, k=80)).encode()
    own = code.translate(letters)
    other = own[:20] + own[23:40] + "".join(rng.choices(RESIDUES[:20], k=6)) + own[42:]
    window = Window([Stretch("a", (0, 240), (0, 240))], {"a": letters}, code)
    start, end = window.bounds(0)
    protein = coded_residues(other.encode())
    hits = np.array([[start, 0, 1], [end - 3, len(other) - 1, 1]], np.int32)
    aligner = SplicedAligner(window.bases, window.text, window.code, SCORES)
    placed = aligner.align(protein, hits, start, end)
    [rows] = np.nonzero(placed[:, 0])
    gaps = np.r_[np.diff(rows), np.diff(placed[rows, 0]) // 3] - 1
    score = SCORES[protein[rows], placed[rows, 1]].sum() - (11 + gaps[gaps > 0]).sum()
    assert score == PairwiseAligner(scoring="blastp").score(own, other)
