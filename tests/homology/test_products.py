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
        ("P1\t=SUM(A1);ID=<b>x</b>", ""),
        ("P1 Calcitonin gene-related peptide 1 OS=A b", "calcitonin gene-related peptide 1"),
        ("P1 Isoform Short of Cellular tumor antigen p53 OS=A b", "cellular tumor antigen p53"),
        (
            "P1 Cytochrome c oxidase subunit 4 isoform 1, mitochondrial",
            "cytochrome c oxidase subunit 4",
        ),
        ("P1 Aquaporin PIP2;1 OS=A b", "aquaporin PIP2-1"),
        (
            "P1 NADH:ubiquinone reductase (H(+)-translocating)",
            "NADH:ubiquinone reductase (H(+)-translocating)",
        ),
        ('1_0:0a {"og_name":"Kinase","description":"enolase 2","level_taxid":2}', "enolase 2"),
        ('1_0:0a {"pub_og_id":"1at2759","og_name":"enolase"}', "enolase"),
        ('1_0:0a {"pub_og_id":"1at2759"}', ""),
        (
            "PF3D7_1.1-p1 | gene=PF3D7_1 | organism=P_f | gene_product=enolase | length=446",
            "enolase",
        ),
        ('T21B10.2 wormpep=CE03684 locus=enol-1 product="Enolase"', "enolase"),
        ("AT2G36530.1 | Symbols: LOS2, ENO2 | Enolase | chr2:15321081-15323786 REVERSE", "enolase"),
        ('YAL001C TFC3 SGDID:S000000001, Chr I from 151006-147594, Verified ORF, "Subunit"', ""),
        ("maker-1-mRNA-1 protein AED:0.10 eAED:0.10 QI:0|0|0", ""),
        ("T1.p1 T1~~T1.p1 ORF type:complete len:300 (+),score=50 T1:1-900(+)", ""),
        ("c_1 # 2 # 400 # 1 # ID=1_1;partial=00", ""),
        ("101m_A mol:protein length:154 MYOGLOBIN", ""),
        ("P1 \u03949 desaturase", "delta9 desaturase"),
        ("P1 KLLA0F19745p OS=A b", ""),
        ("P1 Os01g0100100 protein (Fragment) OS=A b", ""),
        ("P1 AGAP001234-PA OS=A b", ""),
        ("P1 CG1234, isoform B OS=A b", ""),
        ("P1 Si:ch211-1a2.3 OS=A b", ""),
        ("P1 RIKEN cDNA 1110002E22 gene OS=A b", ""),
        ("P1 Chromosome undetermined scaffold_1, whole genome shotgun sequence OS=A b", ""),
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
