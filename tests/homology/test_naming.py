import pytest

from made_profiles import random_protein
from marlow.errors import MarlowError
from marlow.homology.naming import name_proteins, read_named_proteins
from marlow.homology.products import common_family, family_of, symbol_of_header

A, B, C = (random_protein(seed, 300) for seed in range(3))


def changed(protein, of_twenty, to="G"):
    """So many residues in each twenty are replaced; the ends stay, so that all of it aligns."""
    return "".join(
        to if 5 < at < 295 and at % 20 < of_twenty else each for at, each in enumerate(protein)
    )


def names(tmp_path, text, proteins, threads=1):
    (tmp_path / "n.fa").write_text(text)
    found = name_proteins(read_named_proteins(tmp_path / "n.fa"), proteins, threads)
    return {name: (each.product, each.symbol) for name, each in found.items()}


@pytest.mark.parametrize("threads", [1, 2])
def test_only_the_reciprocal_best_hit_gets_the_name_and_the_symbol(tmp_path, threads):
    text = (
        f">far Paralog\n{changed(A, 10)}\n>none hypothetical protein\n{A}\n"
        f">a WRKY transcription factor 66 OS=X GN=WRKY66\n{A}\n>b Actin GN=act\n{B}\n"
    )
    proteins = {
        "paralogue": changed(A, 2, "P"),
        "same": A,
        "distant": changed(B, 13, "N"),
        "half": B[:160],
        "other": C,
        "empty": "",
    }
    assert names(tmp_path, text, proteins, threads) == {
        "same": ("WRKY transcription factor 66", "WRKY66"),
        "paralogue": ("WRKY transcription factor family protein", ""),
    }


def test_a_hit_that_is_shared_either_way_gives_the_family(tmp_path):
    family = ("actin family protein", "")
    assert names(tmp_path, f">b Actin GN=act\n{B}\n", {"x": B, "y": B}) == {
        "x": family,
        "y": family,
    }
    text = f">1 Actin GN=act\n{changed(B, 3)}\n>2 Centractin GN=arp\n{changed(B, 3)}\n"
    assert names(tmp_path, text, {"x": B}) == {}
    text = f">1 RNA helicase DbpA\n{changed(B, 3)}\n>2 RNA helicase CshA\n{changed(B, 3)}\n"
    assert names(tmp_path, text, {"x": B}) == {"x": ("RNA helicase family protein", "")}


def test_most_of_a_protein_gets_the_family_whatever_a_distant_hit_is_called(tmp_path):
    text = f">1 Actin GN=act\n{B}\n>2 Centractin\n{changed(B, 12)}\n"
    assert names(tmp_path, text, {"x": B[:225]}) == {"x": ("actin family protein", "")}


@pytest.mark.parametrize(
    ("products", "family"),
    [
        (["actin-7", "putative actin"], "actin family protein"),
        (
            ["tyrosine-protein kinase Src", "putative tyrosine-protein kinase abl-1"],
            "tyrosine-protein kinase family protein",
        ),
        (["DEAD-box RNA helicase CshA", "RNA helicase DbpA"], "RNA helicase family protein"),
        (["serine protease 2", "serine protease inhibitor 2"], ""),
        (["isoprene synthase", "germacrene synthase"], ""),
        (["putative kinase", "putative kinase SRK"], ""),
        (["carboxylase large subunit", "terminase large subunit"], ""),
        (["maurocalcin", "opicalcin-1"], ""),
    ],
)
def test_a_family_is_what_the_names_agree_on(products, family):
    assert common_family(products) == family


def test_a_number_needs_a_close_hit_or_a_second_one(tmp_path):
    text = f">1 Myrosinase 4 GN=TGG4\n{changed(A, 5)}\n"
    assert names(tmp_path, text, {"x": A}) == {"x": ("myrosinase family protein", "")}
    text += f">2 Myrosinase 4\n{changed(A, 6, 'P')}\n"
    assert names(tmp_path, text, {"x": A}) == {"x": ("myrosinase 4", "TGG4")}


def test_a_symbol_is_given_once(tmp_path):
    text = f">1 Enolase GN=ENO\n{A}\n>2 Enolase GN=eno\n{B}\n"
    found = names(tmp_path, text, {"x": changed(A, 2), "y": B})
    assert found == {"x": ("enolase family protein", ""), "y": ("enolase", "eno")}


@pytest.mark.parametrize(
    ("product", "family"),
    [
        ("putative WRKY transcription factor 66", "WRKY transcription factor family protein"),
        ("ABC transporter G family member 42", "ABC transporter G family protein"),
        ("auxin-responsive protein SAUR41", "auxin-responsive protein SAUR family protein"),
        ("U-box domain-containing protein 51", "U-box domain-containing protein"),
        ("tubulin beta-4 chain", "tubulin beta chain family protein"),
        ("cytochrome P450 52C2", "cytochrome P450 family protein"),
        ("50S ribosomal protein L31", "50S ribosomal protein L31 family protein"),
        ("NADH dehydrogenase subunit 5", "NADH dehydrogenase subunit 5 family protein"),
        ("protein kinase 2", "protein kinase family protein"),
        (
            "large ribosomal subunit protein uL2z",
            "large ribosomal subunit protein uL2 family protein",
        ),
        ("glutathione S-transferase U19", "glutathione S-transferase U family protein"),
        ("phospholipase A2", "phospholipase A2 family protein"),
        ("expansin-A1", "expansin-A family protein"),
        ("histone H2B.1", "histone H2B family protein"),
        ("protein NRT1/ PTR FAMILY 2.13", "NRT1/ PTR family protein"),
        ("protein RecA", "RecA family protein"),
        ("", ""),
    ],
)
def test_families(product, family):
    assert family_of(product) == family


@pytest.mark.parametrize(
    ("header", "symbol"),
    [
        ("sp|P1|X Enolase OS=Mus musculus GN=Eno1 PE=1", "Eno1"),
        ("sp|P1|X F-box protein OS=Arabidopsis thaliana GN=At1g71320 PE=1", ""),
        ("lcl|1 [gene=ENO2] [protein=enolase]", "ENO2"),
        ("ENSP1 pep gene:ENSG1 gene_symbol:TP53 description:p53", "TP53"),
        ("AT1G01010.1 | Symbols: NAC001, ANAC001 | NAC domain protein", "NAC001"),
        ("P1 enolase GN==cmd", ""),
    ],
)
def test_symbols(header, symbol):
    assert symbol_of_header(header) == symbol


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no named protein"),
        (f">a\n{A}\n", "no named protein"),
        (">a actin\nACGTTGCA\n", "nucleotide FASTA"),
        ("HMMER3/f\n", "line 1: expected a FASTA header"),
    ],
)
def test_a_file_without_named_proteins_is_refused(tmp_path, text, cause):
    (tmp_path / "n.fa").write_text(text)
    with pytest.raises(MarlowError, match=cause):
        read_named_proteins(tmp_path / "n.fa")
