"""What other tools state reaches a submission, or a warning names it."""

import shutil
import subprocess
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement

import marlow

FLANK, CODONS = "CA" * 30, "GCTGAAGTC" * 6
SOUND = f"ATG{CODONS}TAA"
TRNA = "GCGGATTTAGCTCAGTTGGGAGAGCGCCAGACTGAAGATCTGGAGGTCCTGTGTTCGATCCACAGAATTCGCA"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(rows, letters, header="", strand="+"):
    lines = (f"s\ttool\t{k}\t{a}\t{b}\t.\t{strand}\t0\t{tags}\n" for k, a, b, tags in rows)
    Path("a.gff3").write_text("".join(lines), "utf-8")
    Path("a.fa").write_text(f">s {header}\n{letters}\n")


def gene_rows(gene="", mrna="", cds="", name="g", start=61, length=60):
    tags = {
        "gene": f"ID={name};{gene}",
        "mRNA": f"ID={name}.t;Parent={name};{mrna}",
        "CDS": f"ID={name}.c;Parent={name}.t;{cds}",
    }
    return [(kind, start, start + length - 1, text) for kind, text in tags.items()]


def submitted(source="a.gff3"):
    """The EMBL record. tbl2asn, where it is installed, must find no error in the table."""
    for name in "b.embl", "b.tbl":
        marlow.convert(source, name, genome="a.fa", locus_tag="ABC", organism="Aspergillus niger")
    if shutil.which("tbl2asn"):
        command = "tbl2asn -i b.fsa -M n -a r10u -V v -R F -T F -P F"
        subprocess.run(command.split(), check=True, capture_output=True, timeout=60)
        assert "ERROR" not in Path("b.val").read_text()
    return SeqIO.read("b.embl", "embl")


def values(record, key, tag):
    found = (
        v for each in record.features if each.type == key for v in each.qualifiers.get(tag, ())
    )
    return [value for value in found if not value.startswith("GFF3 ID")]


pytestmark = pytest.mark.usefixtures("unsanitized")


@pytest.mark.parametrize(
    ("row", "tags", "key", "qualifier", "expected"),
    [
        ("gene", "Name=GDH3", "gene", "gene", ["GDH3"]),
        ("gene", "Name=other;symbol=kin7", "gene", "gene", ["kin7"]),
        ("gene", "Name=g", "gene", "gene", []),
        (
            "gene",
            "description=casein kinase, small [Source:SGD]",
            "CDS",
            "product",
            ["casein kinase, small"],
        ),
        ("mrna", "gene_product=rank%3D1%3Bterm%3Denolase%3Bnote%3D", "CDS", "product", ["enolase"]),
        ("mrna", "product=enolase;description=seen in buds", "CDS", "note", ["seen in buds"]),
        ("mrna", "product=\u03b2-lactamase", "CDS", "product", ["beta-lactamase"]),
        (
            "mrna",
            'Ontology_term="GO:0004354";Dbxref=Pfam:PF00208',
            "CDS",
            "db_xref",
            ["PFAM:PF00208", "GO:0004354"],
        ),
        ("mrna", "Dbxref=PANTHER:PTHR43571", "CDS", "note", ["PANTHER:PTHR43571"]),
        ("gene", "product=kinase;EC_number=1.4.1", "CDS", "EC_number", ["1.4.1.-"]),
        ("cds", "go_function=DNA binding|0003677||IEA", "CDS", "db_xref", ["GO:0003677"]),
        ("cds", "inference=protein motif:Pfam:PF00208,a guess", "CDS", "note", ["a guess"]),
        ("cds", "exception=alternative start codon", "CDS", "exception", []),
        ("gene", "pseudogene=Processed", "CDS", "pseudogene", ["processed"]),
    ],
)
def test_an_attribute_becomes_its_qualifier(caplog, row, tags, key, qualifier, expected):
    write(gene_rows(**{row: tags}), FLANK + SOUND + FLANK)
    assert values(submitted(), key, qualifier) == expected
    assert not caplog.text


def test_what_has_no_qualifier_is_named(caplog):
    rows = gene_rows(
        "Name=maker-s-snap-gene-0.1;owner=me",
        "valid_ORF=True;EC_number=1.1.1.1",
        "colour=3;Note=\u0433\u0435\u043d",
    )
    rows += [("non_canonical_five_prime_splice_site", 70, 70, "Parent=g.t")]
    write([*rows, ("insertion_artifact", 9, 9, "ID=i")], FLANK + SOUND + FLANK)
    assert values(submitted(), "gene", "gene") == []
    assert "EC_number without" in caplog.text and "Note (1)" in caplog.text
    for word in "Name", "owner", "valid_ORF", "colour", "splice_site rows", "insertion_artifact":
        assert f"{word} (1)" in caplog.text


@pytest.mark.parametrize(("name", "is_named"), [("kin7-00001", False), ("cek1", True)])
def test_a_transcripts_name_is_named_unless_it_is_its_genes(caplog, name, is_named):
    write(gene_rows("Name=kin7", f"Name={name}"), FLANK + SOUND + FLANK)
    marlow.convert("a.gff3", "b.embl", genome="a.fa", locus_tag="ABC")
    assert ("Name (1)" in caplog.text) == is_named


def test_lifted_copies_get_their_own_names_and_a_broken_one_no_protein():
    tags = {"gene": "locus_tag=ABC_7", "cds": "protein_id=NP_1.1"}
    broken = gene_rows(**tags, mrna="inframe_stop_codon=True", name="c", start=181)
    rows = [*gene_rows(**tags), *gene_rows(**tags, name="b", start=121), *broken]
    write(rows, FLANK + SOUND * 2 + SOUND.replace("GAA", "TAA", 1) + FLANK)
    record = submitted()
    assert values(record, "gene", "locus_tag") == ["ABC_7", "ABC_000001", "ABC_000002"]
    assert values(record, "CDS", "protein_id") == ["NP_1.1"]
    assert len(values(record, "CDS", "translation")) == 2
    assert values(record, "CDS", "pseudo") == [""]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("isotype", "product", "is_placed"),
    [("Phe", "tRNA-Phe", True), ("Ile2", "tRNA-Ile", False), ("Undet", "tRNA-Xxx", False)],
)
def test_trnascans_rows(caplog, strand, isotype, product, is_placed):
    tags = f"ID=t;Name=s.tRNA1-{isotype}GAA;isotype={isotype};anticodon=GAA"
    letters = FLANK + (TRNA if strand == "+" else reverse_complement(TRNA)) + FLANK
    write([("tRNA", 61, 133, tags), ("exon", 61, 133, "Parent=t")], letters, strand=strand)
    record, place = submitted(), "94..96" if strand == "+" else "complement(98..100)"
    assert values(record, "tRNA", "product") == [product]
    assert values(record, "tRNA", "anticodon") == [f"(pos:{place},aa:Phe,seq:gaa)"] * is_placed
    assert ("anticodon GAA" in values(record, "tRNA", "note")) != is_placed
    assert not caplog.text


@pytest.mark.parametrize("tags", ["product=trnF-GAA", "product=tRNA-Phe;pseudo=True"])
def test_other_ways_to_describe_a_trna(tags):
    write([("gene", 61, 133, "ID=g"), ("tRNA", 61, 133, f"ID=t;Parent=g;{tags}")], FLANK + TRNA)
    record = submitted()
    assert values(record, "tRNA", "product") == ["tRNA-Phe"]
    assert values(record, "tRNA", "pseudo") == [""] * ("pseudo" in tags)


def test_one_isoform_may_be_pseudo():
    second = [("mRNA", 61, 180, "ID=u;Parent=g"), ("CDS", 61, 180, "Parent=u;pseudo=true")]
    write([("gene", 61, 180, "ID=g"), *gene_rows()[1:], *second], FLANK + SOUND * 2 + FLANK)
    record = submitted()
    assert [values(record, key, "pseudo") for key in ("gene", "CDS")] == [[], [""]]
    assert len(values(record, "CDS", "translation")) == 1


@pytest.mark.parametrize(("last", "residue"), [("GT", "V"), ("AT", ""), ("G", "")])
def test_two_bases_of_a_cut_codon_may_settle_its_residue(last, residue):
    write(gene_rows(length=57 + len(last)), FLANK + SOUND[:-3] + last)
    assert values(submitted(), "CDS", "translation") == [f"M{'AEV' * 6}{residue}"]


def test_an_edited_protein_outlasts_every_format(caplog):
    protein = f"MV{'EVA' * 5}EV"
    write(gene_rows(cds="exception=RNA editing"), f"{FLANK}ACG{SOUND[3:]}{FLANK}")
    assert values(submitted(), "CDS", "translation") == [f"M{'AEV' * 6}"]
    assert "unedited protein stands in for that of 'g.t'" in caplog.text
    Path("c.embl").write_text(Path("b.embl").read_text().replace('"MAEV', '"MVEV'))
    marlow.convert("c.embl", "c.gff3")
    with pytest.raises(marlow.MarlowError, match=r"b\.pep.*--force"):
        submitted("c.gff3")
    Path("b.pep").unlink()
    assert values(submitted("c.gff3"), "CDS", "translation") == [protein]
    assert Path("b.pep").read_text().split() == [">gnl|ABC|ABC_000001.p1", protein]


def test_a_stop_that_the_genome_completes_is_whole_in_a_table():
    write(gene_rows(cds="transl_except=(pos:118..119%2Caa:TERM)", length=59), FLANK + SOUND + FLANK)
    assert values(submitted(), "CDS", "transl_except") == ["(pos:118..119,aa:TERM)"]
    assert "61\t120\tCDS" in Path("b.tbl").read_text()


def test_what_a_header_states_holds(caplog):
    coding = SOUND.replace("GAA", "TGA", 1)
    header = "[topology=circular] [location=mitochondrion] [mgcode=4] [strain=K1]"
    write(gene_rows(start=151), coding[30:] + FLANK * 2 + coding[:30], header)
    record = submitted()
    assert record.annotations["topology"] == "circular"
    assert values(record, "source", "organelle") == ["mitochondrion"]
    assert values(record, "source", "strain") == ["K1"]
    assert values(record, "CDS", "translation") == [f"MAWV{'AEV' * 5}"]
    [warning] = caplog.messages
    assert warning.endswith("begin the sequence outside 'g'")


def test_a_fault_that_would_be_rejected_is_named(caplog):
    rows = [("CDS", 61, 90, "ID=c"), ("CDS", 97, 120, "ID=c")]
    write(rows, FLANK + SOUND + FLANK)
    marlow.convert("a.gff3", "b.embl", genome="a.fa", locus_tag="ABC")
    assert "short-intron in 'c'" in caplog.text


def test_isoforms_with_the_same_exons_share_an_mrna_in_embl():
    second = [("mRNA", 61, 120, "ID=u;Parent=g"), ("exon", 61, 120, "Parent=u")]
    rows = [*gene_rows(), *second, ("CDS", 64, 120, "Parent=u")]
    write(rows, f"{FLANK}ATGATG{SOUND[6:]}{FLANK}")
    assert [each.type for each in submitted().features] == ["source", "gene", "mRNA", "CDS", "CDS"]
    assert list(marlow.read_annotation("b.embl")) == list(marlow.read_annotation("a.gff3"))
