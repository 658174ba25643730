import random

import pytest
from Bio.Data.CodonTable import standard_dna_table

from marlow.data.sequences import reverse_complement
from marlow.repeats import classes
from marlow.repeats.classes import Classed, classes_of
from marlow.repeats.transposons import transposon_profiles

CODON = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}


def filler(seed, length):
    return bytes(random.Random(seed).choices(b"ACGT", k=length))


def element(*domains, site="AAAA"):
    """Each profile's consensus, in a frame of its own. `site` ends at RVT_1's first aspartate."""
    known = {each.name: each.consensus.upper() for each in transposon_profiles()}
    at = known["RVT_1"].index("DD") + 1
    known["RVT_1"] = known["RVT_1"][: at - 4] + site + known["RVT_1"][at:]
    genes = ("".join(map(CODON.get, known[name])).encode() for name in domains)
    return b"".join(filler(n, 100) + gene for n, gene in enumerate(genes)) + filler(9, 100)


@pytest.mark.parametrize(
    ("domains", "site", "kind"),
    [
        ("Retrotrans_gag RVT_1 RT_RNaseH rve", "VYLD", "LTR/Gypsy"),
        ("RVT_1", "VYLD", "LTR/Gypsy"),
        ("RVT_1 RT_RNaseH RT_RNaseH_2 rve", "QYVD", "LTR/ERV"),
        ("RVT_1 Integrase_H2C2 rve", "FYVD", "LTR/Pao"),
        ("RVT_1", "LFAD", "LINE"),
        ("RVT_1 zf-RVT", "LFAD", "LINE/L1"),
        ("rve RVT_2", "AAAA", "LTR/Copia"),
        ("rve RVT_3", "AAAA", "LTR/Copia"),
        ("RVT_3 rve", "AAAA", "LTR/Gypsy"),
        ("rve", "AAAA", "LTR"),
        ("DBD_Tnp_Mut MULE PMD", "AAAA", "DNA/MULE-MuDR"),
        ("Helitron_like_N Dimer_Tnp_hAT", "AAAA", "RC/Helitron"),
    ],
)
def test_domains_tell_the_kind_on_either_strand(domains, site, kind):
    letters = element(*domains.split(), site=site)
    forward, back = classes_of([letters, reverse_complement(letters).lower()], 1)
    assert forward[:2] == (kind, 1)
    assert back == (kind, -1, forward.domains)
    assert set(domains.split()) <= set(forward.domains)


def test_a_domain_of_several_classes_tells_none():
    assert classes_of([element("PMD")], 1) == [Classed(domains=("PMD",))]


def test_what_lies_in_an_ltr_element_does_not_change_its_class():
    insides = [element("Transposase_21", "gag_pre-integrs"), element("MULE"), b""]
    assert [each.kind for each in classes_of(insides, 1, ltr=True)] == ["LTR/Copia", "LTR", "LTR"]


def test_batches_change_nothing(monkeypatch):
    sequences = [element("MULE"), b"", element("RVT_2"), b"N" * 500, b"A"]
    whole = classes_of(sequences, 1)
    monkeypatch.setattr(classes, "_BATCH", 100)
    assert classes_of(sequences, 2) == whole
    assert classes_of([], 1) == []


def test_every_telling_domain_is_bundled():
    assert classes._KINDS.keys() <= {each.name for each in transposon_profiles()}


@pytest.mark.parametrize(
    ("terminus", "kind"),
    [
        (b"CACTACAAGAAAACG", "DNA/CMC-EnSpm"),
        (b"CTCCCTCCGTTCCAT", "DNA/TcMar"),
        (b"GATTCGACCTGAGTC", "DNA"),
    ],
)
def test_inverted_repeats_tell_a_dna_transposon_despite_ragged_ends(terminus, kind):
    letters = b"G" * 9 + terminus + filler(1, 300) + reverse_complement(terminus) + b"AAA"
    assert classes_of([letters], 1) == [Classed(kind)]


def test_helitrons_and_sines_have_a_strand():
    helitron = b"TC" + filler(2, 400) + b"CCCGCGTTAACGCGGGTTAAAATCTAG"
    trna = filler(3, 8) + b"TGGCTCAGTTGG" + filler(4, 32) + b"GGTTCGAATCC" + filler(5, 90)
    alu = b"GGCCGGGCGCGGTGGCTCACGCCTGTA" + filler(6, 45) + b"GAGATCGAGACC" + filler(7, 190)
    sequences = [helitron, trna + b"A" * 12, reverse_complement(alu), trna]
    assert classes_of(sequences, 1) == [
        Classed("RC/Helitron", 1),
        Classed("SINE", 1),
        Classed("SINE", -1),
        Classed(),
    ]


def test_chance_and_simple_repeats_give_no_class():
    simple = [b"TA" * 200, b"A" * 60 + filler(0, 99) + b"T" * 60, b"CATG" * 99]
    assert set(classes_of([*simple, *(filler(n, 300) for n in range(50))], 1)) == {Classed()}
