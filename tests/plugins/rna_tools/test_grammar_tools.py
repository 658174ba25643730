from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm

from marlow.api import GAP_CODE, RNA_ALPHABET, UNKNOWN_CODE
from marlow_plugins.rna_tools.evofold import EvoFold, average_linkage, pairing_odds
from marlow_plugins.rna_tools.grammar import trained
from marlow_plugins.rna_tools.qrna import Qrna, coding_log_odds, codon_log_odds

both_tools = pytest.mark.parametrize("tool", [EvoFold(), Qrna()], ids=lambda tool: tool.name)
HAIRPIN = "GCAUGACUGGUACGUUCGCGUACCAGUCAUGC"
COMPENSATED = "GCGUGACCGGUACGUUCGCGUACCGGUCACGC"
BROKEN = "GCCUGACAGGUACGUUCGCGUACCCGUCAAGC"


def codes(*rows):
    return np.array([[RNA_ALPHABET.index(letter) for letter in row.encode()] for row in rows], "u1")


def score(tool, alignment):
    return tool.score(alignment[None], [0])[0]


@both_tools
def test_compensated_changes_count_for_a_stem_and_others_against(tool):
    kept, same, lost = (score(tool, codes(HAIRPIN, row)) for row in (COMPENSATED, HAIRPIN, BROKEN))
    assert kept > same > lost
    assert same > 0 > score(tool, codes("AC" * 16, "AC" * 16))


@both_tools
def test_columns_of_gaps_the_order_of_a_pair_and_the_batch_change_nothing(tool):
    pair = codes(HAIRPIN, COMPENSATED)
    expected = score(tool, pair)
    assert score(tool, np.insert(pair, [0, 5, 5], GAP_CODE, axis=1)) == pytest.approx(expected)
    assert score(tool, pair[::-1]) == pytest.approx(expected, abs=0.02)
    assert tool.score(np.stack([codes(HAIRPIN, BROKEN), pair]), [1, 2])[1] == expected


@both_tools
@pytest.mark.parametrize("shape", [(2, 1), (2, 3), (2, 4), (3, 40), (60, 30)])
def test_any_letters_get_a_score(tool, shape):
    mixed = np.random.default_rng(0).integers(6, size=shape, dtype=np.uint8)
    for alignment in mixed, np.full_like(mixed, GAP_CODE), np.full_like(mixed, UNKNOWN_CODE):
        assert np.isfinite(score(tool, alignment))


def test_evofold_uses_every_row():
    third = [score(EvoFold(), codes(HAIRPIN, HAIRPIN, row)) for row in (COMPENSATED, BROKEN)]
    assert third[0] > score(EvoFold(), codes(HAIRPIN, HAIRPIN)) > third[1]


def test_pruning_equals_a_sum_over_ancestors():
    alignment = codes("GACUA-GGCA", "CAGUNUCGCU", "GACUAUGGUA")
    tree = average_linkage(alignment)
    (first, near), (second, _) = tree[0]
    assert {first, second} == {0, 2}
    branch = dict(tree[1])

    def likelihood(model, leaves):
        frequencies, flows = (np.array(v) for v in trained()["evofold"][model].values())
        rates = (flows - np.diag(flows.sum(axis=1))) / frequencies[:, None]
        short, inner, long = (expm(rates * time) for time in (near, branch[3], branch[1]))
        return np.einsum(
            "r,ri,ia,a,rb,b,ic,c",
            *(frequencies, inner, short, leaves[0], long, leaves[1], short, leaves[2]),
        )

    odds = pairing_odds(alignment, tree)
    allowed = (alignment.T[..., None] == np.arange(4)) | (alignment.T[..., None] >= UNKNOWN_CODE)
    for i, j in [(0, 2), (2, 0), (4, 5), (1, 8), (8, 9)]:
        paired = likelihood("paired", list(map(np.kron, allowed[i], allowed[j])))
        apart = likelihood("unpaired", allowed[i]) * likelihood("unpaired", allowed[j])
        assert odds[i, j] == pytest.approx(paired / apart)


@pytest.mark.parametrize("columns", [3, 4, 14])
def test_the_coding_model_averages_every_run_of_codons(columns):
    pair = np.random.default_rng(columns).choice(6, (2, columns), p=[0.23] * 4 + [0.04] * 2)
    table, runs = codon_log_odds().reshape((6,) * 6), []
    for strand, start in product([pair, np.where(pair < 4, 3 - pair, pair)[:, ::-1]], range(12)):
        codons = [table[*strand[:, at : at + 3].ravel()] for at in range(start, columns - 2, 3)]
        runs.extend(np.cumsum(codons))
    assert coding_log_odds(pair.astype("u1")) == pytest.approx(np.log(np.exp(runs).mean()))


def test_synonymous_changes_look_coding_and_the_same_columns_scattered_do_not():
    synonymous = codes("AUGGCUAAAGAUCUGUUCGGUUGGCAUACC" * 2, "AUGGCCAAGGACCUAUUUGGAUGGCACACG" * 2)
    scattered = synonymous[:, np.random.default_rng(0).permutation(60)]
    assert coding_log_odds(synonymous) > coding_log_odds(scattered) + 5
