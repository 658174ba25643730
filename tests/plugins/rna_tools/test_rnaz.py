import numpy as np
import pytest
import RNA

from marlow.api import RNA_ALPHABET, derive_seed, shuffles
from marlow_plugins.rna_tools.rnaz import Rnaz

ROWS = [
    "GCAUGACUGGUACGAUCAGUCUUCGA-AGACUGAUCGUACCAGUCAUGC",
    "GCAUGACUAGUACGAUCAGUCUUCGACAGACUGAUCGUACUAGUCAUGC",
    "GCAUGACUGGUACGAUCAGUCUUCGA-AGACUGAUCGUACCAGUCAUGC",
]
CODES = np.array([[RNA_ALPHABET.index(base) for base in row.encode()] for row in ROWS], np.uint8)


def energy(row):
    return RNA.fold("".join(chr(RNA_ALPHABET[code]) for code in row).replace("-", ""))[1]


@pytest.mark.parametrize(("rows", "bits"), [(2, 1), (3, np.log2(3) - 2 / 3)])
def test_descriptors_follow_their_definitions(rows, bits):
    z_scores = []
    for number, row in enumerate(CODES[:rows]):
        pool = shuffles(row[None, row < 5], "single", derive_seed(3, "rnaz", number), 10)
        energies = [energy(each[0]) for each in pool]
        z_scores.append((energy(row) - np.mean(energies)) / np.std(energies, ddof=1))
    conservation = RNA.alifold(ROWS[:rows])[1] / np.mean([energy(row) for row in CODES[:rows]])
    expected = [np.mean(z_scores), conservation, 3 * bits / len(ROWS[0])]
    described = Rnaz(shuffles=10).describe(CODES[None, :rows], [3])
    assert described[0] == pytest.approx(expected, rel=1e-3)


def test_a_hairpin_is_called_rna_and_noise_is_not():
    noise = np.random.default_rng(0).integers(4, size=(1, 2, 60), dtype=np.uint8)
    assert Rnaz().score(CODES[None], [0]) > 0 > Rnaz().score(noise, [0])


def test_a_feeble_fold_among_unfolded_shuffles_is_not_significant():
    rows = np.random.default_rng(0).choice(4, (300, 1, 20), p=[0.35, 0.15, 0.15, 0.35]).astype("u1")
    z_scores = Rnaz().describe(rows.repeat(2, axis=1), range(300))[:, 0]
    assert z_scores.min() > -5
