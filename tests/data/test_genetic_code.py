import random
from itertools import product

import pytest
from Bio.Data.IUPACData import ambiguous_dna_values
from Bio.Seq import Seq

from marlow.data.annotation import Transcript
from marlow.data.genetic_code import coding_sequence, genetic_code
from marlow.errors import MarlowError
from marlow.formats.annotation.gene_files import translation


@pytest.mark.parametrize("table", [1, 4, 6, 12])
def test_codons_translate_as_in_biopython(table):
    codons = "".join(map("".join, product("ACGT", repeat=3)))
    code = genetic_code(table)
    assert code.translate(codons.encode()) == code.amino_acids == Seq(codons).translate(table)


def test_stops_follow_the_code():
    assert genetic_code(1).stops == ("TAA", "TAG", "TGA")
    assert genetic_code(6).stops == ("TGA",)


def test_ambiguous_codons_translate_only_where_certain():
    assert genetic_code(1).translate(b"GCNtarNNNAT-RAYAT") == "A*XXX"


@pytest.mark.parametrize(("table", "message"), [(7, "unknown"), (27, "not supported")])
def test_refuses_codes(table, message):
    with pytest.raises(MarlowError, match=message):
        genetic_code(table)


def test_minus_strand_is_the_reverse_complement():
    letters = "".join(random.Random(0).choices("ACGTRYKMSWBDHVNacgt", k=300))
    found = coding_sequence(letters.encode(), "-", Transcript("t", ((0, 100), (150, 300))))
    assert found.decode() == Seq(letters[:100] + letters[150:]).reverse_complement().upper()


def test_protein_honours_phase_and_drops_the_stop():
    transcript = Transcript("t", ((0, 4), (8, 15)), phase=2, partial5=True)
    assert translation(b"CCAAgtagATGGTAA", "+", transcript, 1) == "KW"


@pytest.mark.parametrize("length", [0, 2, 3, 3001])
def test_any_letters_translate_as_all_their_readings_do(length):
    letters = "".join(random.Random(0).choices("ACGTACGTacgtRYKMSWBDHVN", k=length))
    expected = ""
    for at in range(0, length - 2, 3):
        readings = product(*(ambiguous_dna_values[each] for each in letters[at : at + 3].upper()))
        residues = {str(Seq("".join(codon)).translate()) for codon in readings}
        expected += residues.pop() if len(residues) == 1 else "X"
    assert genetic_code(1).translate(letters.encode()) == expected
