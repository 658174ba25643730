"""What ddbrna, msari and rnaz make of a hairpin with compensatory mutations."""

import numpy as np
import pytest

from marlow.api import RNA_ALPHABET, RnaTool, shuffles
from marlow.plugin.registry import create

TOOLS = ["ddbrna", "msari", "rnaz"]


def codes(*rows):
    return np.array([[RNA_ALPHABET.index(base) for base in row.encode()] for row in rows], "u1")


HAIRPIN = codes(
    "GCAUGACUGGUACGAUCAGUCUUNGA-AGACUGAUCGUACCAGUCAUGC",
    "GCUUGAGUGGAACGUUCACUCUU--ACAGAGUGAACGUUCCACUCAAGC",
    "GGAUCACUGCUACCAUCUGUCUUCGA-AGACAGAUGGUAGCAGUGAUCC",
)


def score(name, *alignments):
    return create(RnaTool, name).score(np.array(alignments), [7] * len(alignments))


@pytest.mark.parametrize("name", TOOLS)
@pytest.mark.parametrize("rows", [2, 3])
def test_a_hairpin_beats_its_shuffles_whatever_the_batch(name, rows):
    controls = shuffles(HAIRPIN[:rows], "column", 1, 10)
    scores = score(name, HAIRPIN[:rows], *controls)
    assert scores[0] > scores[1:].max()
    assert score(name, controls[4]) == scores[5]


@pytest.mark.parametrize("name", ["ddbrna", "msari"])
def test_identical_rows_are_no_evidence_and_a_third_row_is_more(name):
    assert score(name, HAIRPIN[[0, 0]]) == 0
    assert score(name, HAIRPIN) > score(name, HAIRPIN[:2])


def test_msari_counts_a_compensatory_mutation_once():
    # GC and CG: either row pairs by chance half of the time.
    pair = codes("GGGGGGAAAACCCCCC", "GGCGGGAAAACCCGCC")
    assert score("msari", pair) == pytest.approx([np.log10(4)])


@pytest.mark.parametrize("name", TOOLS)
@pytest.mark.parametrize("rows", [("A", "C"), ("NNNN", "NNNN"), ("GGGAAACCC", "-" * 9), ("-", "-")])
def test_blocks_without_structure_get_a_low_score(name, rows):
    assert score(name, codes(*rows))[0] < score(name, HAIRPIN[:2])[0]
