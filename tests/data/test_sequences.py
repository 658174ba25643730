import numpy as np
from Bio import Seq

from marlow.data.sequences import coded, coded_row, other_strand, reverse_complement

LETTERS = b"ACGTURYKMBVDHSWN-acgturykmbvdhswn"


def test_the_reverse_complement_is_biopythons():
    assert reverse_complement(LETTERS).decode() == Seq.reverse_complement(LETTERS.decode())


def test_only_a_row_of_an_alignment_has_gaps():
    assert coded(b"AcGtUnR-").tolist() == [0, 1, 2, 3, 3, 4, 4, 4]
    assert coded_row(b"AcGtUnR-").tolist() == [0, 1, 2, 3, 3, 4, 4, 5]


def test_codes_turn_as_their_letters_do():
    rows = [LETTERS, LETTERS[::-1]]
    turned = other_strand(np.stack([coded_row(row) for row in rows]))
    assert turned.tolist() == [coded_row(reverse_complement(row)).tolist() for row in rows]
