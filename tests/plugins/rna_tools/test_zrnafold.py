from statistics import mean, stdev

import numpy as np
import pytest
import RNA

from marlow.api import RNA_ALPHABET, fold_energies, pair_shuffles
from marlow_plugins.rna_tools.zrnafold import ZRnaFold, ZRnaFoldDual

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


@pytest.mark.parametrize("length", [1, 4, 50])
def test_energies_are_viennas(length):
    batch = np.random.default_rng(0).choice(5, (20, length), p=[0.24] * 4 + [0.04]).astype("u1")
    assert fold_energies(batch).tolist() == [round(100 * vienna(row)) for row in batch]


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
