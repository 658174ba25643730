import pytest

from marlow.formats.function_tables import Described, read_function_table
from marlow.homology.functions import function_of

MD5 = "0123456789ABCDEF" * 2


@pytest.mark.parametrize(
    ("description", "product"),
    [
        ("Catalyzes a step. Belongs to the enolase family", "enolase family protein"),
        ("serine-type endopeptidase activity", "serine-type endopeptidase family protein"),
        ("ribosomal protein", "ribosomal protein"),
        ("Protein kinase domain", "protein kinase domain-containing protein"),
        ("positive regulation of protein kinase", ""),
        ("Uncharacterized protein", ""),
    ],
)
def test_only_a_description_that_is_a_name_gives_a_product(description, product):
    found = function_of([Described("a", description=description)], 100)
    assert (found.family or found.by_domain) == product


def test_interproscan_with_and_without_its_optional_columns(tmp_path):
    (tmp_path / "t").write_text(
        f"a\t{MD5}\t100\tPfam\tPF00113\tEnolase, C-terminal\t1\t50\t1E-9\tT\t01-02-2020\n"
        f"a\t{MD5}\t100\tPANTHER\tPTHR11902\t\t1\t90\t0.0\tT\t01-02-2020\tIPR000941\tEnolase\t"
        "GO:0000015|GO:0004634\tKEGG: 00010+4.2.1.11|MetaCyc: PWY-1.2.3.4\n"
    )
    [row] = read_function_table(tmp_path / "t")
    assert row.md5 == MD5.lower()
    assert function_of([row], 100) == (
        "enolase family protein",
        "enolase domain-containing protein",
        "",
        ["GO:0000015", "GO:0004634"],
        ["4.2.1.11"],
        ["InterPro:IPR000941", "PFAM:PF00113"],
    )
    assert not function_of([row], 200).family


def test_eggnog_3_which_has_no_description_and_places_its_domains(tmp_path):
    (tmp_path / "t").write_text(
        "#query\tseed_ortholog\tevalue\tscore\tPreferred_name\tPFAMs\tannotation_confidence\n"
        "a\t1.X\t0.0\t694.0\t-\tNB-ARC_175_460,Glyco_trans_1_4_5_90,Glyco_trans_1_4\thl-\n"
    )
    [row] = read_function_table(tmp_path / "t")
    assert row.pfam_names == ["NB-ARC", "Glyco_trans_1_4", "Glyco_trans_1_4"]
    assert function_of([row], 500).by_domain == "NB-ARC domain-containing protein"


def test_eggnog_2_0_whose_header_names_fewer_columns_than_its_rows_have(tmp_path):
    (tmp_path / "t").write_text(
        "# emapper version: emapper-2.0.1\n#query_name\tseed_eggNOG_ortholog\t"
        "seed_ortholog_evalue\tseed_ortholog_score\tbest_tax_level\tPreferred_name\tGOs\tEC\n"
        "a\t4932.Y\t1e-9\t70.5\tFungi\tENO1\t\t4.2.1.11,3.1.-.-\tmore\nb\t4932.Z\t1e-9\t60\tFungi\t\t\t\n"
    )
    assert read_function_table(tmp_path / "t") == [
        Described("a", score=70.5, symbol="ENO1", ec_numbers={"4.2.1.11", "3.1.-.-"}),
        Described("b", score=60),
    ]
