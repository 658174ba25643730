import pytest

from marlow.homology.products import product_of_domain, product_of_header


@pytest.mark.parametrize(
    ("header", "product"),
    [
        ("sp|P1|ENO_X Enolase 1 OS=Mus musculus OX=10090 GN=Eno1 PE=1 SV=3", "enolase 1"),
        ("sp|P1|X Citrate synthase, mitochondrial (Fragment) OS=Zea mays", "citrate synthase"),
        ("sp|P1|X Probable 3-Oxoacyl reductase At1g01010 OS=A b", "putative 3-oxoacyl reductase"),
        ("sp|P1|X Catalase [NAD(P)+] OS=A b", "catalase (NAD(P)+)"),
        ("P1 Superoxide dismutase [Cu-Zn]", "superoxide dismutase (Cu-Zn)"),
        ("P1 Superoxide dismutase [Mn] OS=A b", "superoxide dismutase (Mn)"),
        ("XP_1.1 PREDICTED: RecA homolog isoform X2 [[Candida] auris]", "RecA-like protein"),
        ("XP_1.1 actin, partial [Homo sapiens]\1XP_2.1 other [Mus musculus]", "actin"),
        ("P1.2 RecName: Full=Tubulin \u03b2 chain; AltName: Full=B [A b]", "tubulin beta chain"),
        ("lcl|NC_1_prot_1 [gene=PGK1] [protein=kinase [ATP]] [protein_id=NP_1]", "kinase (ATP)"),
        ("UniRef90_P1 Enolase n=2 Tax=Mus TaxID=1", "enolase"),
        ("ENSP1 pep gene:ENSG1 description:enolase 1 [Source:HGNC Symbol;Acc:1]", "enolase 1"),
        ("P1\t=SUM(A1);ID=<b>x</b>", "SUM(A1) ID b x /b"),
        ("ENSP1 pep:novel scaffold:a:1 gene:ENSG1", ""),
        ("XP_1.1 uncharacterized protein KLLA0_A00154g [Kluyveromyces lactis]", ""),
        ("sp|P1|X Protein YAL001C OS=A b", ""),
        ("P1 [Homo sapiens]", ""),
        ("P1", ""),
    ],
)
def test_the_product_of_a_header(header, product):
    assert product_of_header(header) == product


@pytest.mark.parametrize(
    ("name", "description", "product"),
    [
        ("Pkinase", "Protein kinase domain", "protein kinase domain-containing protein"),
        ("MFS_1", "Major Facilitator Superfamily", "major facilitator superfamily protein"),
        ("Enolase_C", "Enolase, C-terminal TIM barrel domain", "enolase domain-containing protein"),
        ("DUF12", "Domain of unknown function (DUF12)", "DUF12 domain-containing protein"),
        ("RT_RNaseH", "Domain found in transcriptases", "RT-RNaseH domain-containing protein"),
        ("MutS_V", "MutS domain V", "MutS domain-containing protein"),
        ("WD40", "", "WD40 domain-containing protein"),
    ],
)
def test_the_product_of_a_domain(name, description, product):
    assert product_of_domain(name, description) == product
