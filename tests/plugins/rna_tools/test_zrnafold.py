from statistics import mean, stdev

import numpy as np
import pytest
import RNA

from marlow.api import GAP_CODE, RNA_ALPHABET, pair_shuffles
from marlow.rna.fold.folding import vienna_energies
from marlow_plugins.rna_tools.zrnafold import Alifoldz, ZMfold, ZRnaFold, ZRnaFoldDual

HAIRPIN = np.array(
    [
        [RNA_ALPHABET.index(letter) for letter in row]
        for row in (
            b"GCAUGACUGGUACGAUCAGUCUUNGA-AGACUGAUCGUACCAGUCAUGC",
            b"GCAUGACUAGUACGAUCAGUCUU--ACAGACUGAUCGUACUAGUCAUGC",
        )
    ],
    np.uint8,
)


def vienna(row):
    return RNA.fold("".join(chr(RNA_ALPHABET[code]) for code in row).replace("-", ""))[1]


def test_scores_follow_the_papers_definition():
    shuffles, expected = pair_shuffles(HAIRPIN, 5, 100), []
    for row in range(2):
        pool = [vienna(each[row]) for each in shuffles]
        expected.append(-(vienna(HAIRPIN[row]) - mean(pool)) / stdev(pool))
    assert min(expected) > 3
    assert ZRnaFold().score(HAIRPIN[None], [5]) == pytest.approx([expected[0]], rel=1e-5)
    assert ZRnaFoldDual().score(HAIRPIN[None], [5]) == pytest.approx([sum(expected)], rel=1e-5)


def test_a_control_scores_the_same_with_or_without_its_real_alignment():
    tool, controls = ZRnaFoldDual(shuffles=10), pair_shuffles(HAIRPIN, 1, 3)
    together = tool.score(np.concatenate([[HAIRPIN], controls]), [0, 1, 2, 3])
    alone = [tool.score(each[None], [seed])[0] for seed, each in enumerate(controls, start=1)]
    assert together[1:].tolist() == alone
    assert together[0] > max(alone)


def test_alifoldz_and_zmfold_use_their_own_energies():
    pool = np.concatenate([[HAIRPIN], pair_shuffles(HAIRPIN, 5, 100)])
    older = vienna_energies(pool[:, 0, HAIRPIN[0] != GAP_CODE], "turner1999")
    for tool, energies in (Alifoldz(), vienna_energies(pool)), (ZMfold(), older):
        real, *rest = energies.tolist()
        assert tool.score(HAIRPIN[None], [5]) == pytest.approx([(mean(rest) - real) / stdev(rest)])


@pytest.mark.parametrize("tool", [ZRnaFoldDual(shuffles=5), Alifoldz(shuffles=5)])
def test_packing_pairs_of_mixed_lengths_changes_no_score(tool):
    rng = np.random.default_rng(0)
    batch = np.repeat(rng.integers(4, size=(40, 1, 60), dtype=np.uint8), 2, axis=1)
    batch[rng.random(batch.shape) < 0.02] = GAP_CODE
    alone = [tool.score(each[None], [seed])[0] for seed, each in enumerate(batch)]
    np.testing.assert_array_equal(tool.score(batch, range(40)), alone)
