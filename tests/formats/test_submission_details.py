"""A submission's details are stated once, and reach every format."""

import shutil
import subprocess
from pathlib import Path

import pytest
from Bio import SeqIO

import marlow
from gene_inputs import GFF3, LETTERS
from synthetic import synthetic_genome, write_genome

RUN = """
steps: [load-model, read-evidence, predict, write-genes, merge]
model: a.marlow
gtf: true
locus_tag: ABC1
submission:
  organism: Aspergillus niger
  strain: overruled
  isolate: overruled
  bioproject: PRJNA12345
  sra: [SRR1234567, ERR1234567]
  authors: ["Müller, Jean-Paul", "de Vries, AB", "Ng, Li"]
  consortium: A; B
genome:
  sequence: {fasta}
  submission:
    strain: 'CBS "1" [x]'
    biosample: SAMN01234567
    geo_loc_name: "Spain: Madrid"
    collection_date: 2020-01-31
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory, default_model):
    folder = tmp_path_factory.mktemp("details")
    fasta, _ = write_genome(folder, sequences := synthetic_genome(3, 3, seqid="c")[0])
    default_model.save(folder / "a.marlow")
    (folder / "run.yaml").write_text(RUN.format(fasta=fasta), "utf-8")
    marlow.run(folder / "run.yaml", folder / "out", threads=1)
    marlow.run(folder / "out" / "run.yaml", threads=1)  # The saved file must hold them too.
    (folder / "out" / "a.fa").write_bytes(b">c [Isolate=i7]\n" + sequences["c"])
    return folder / "out"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("source", ["genes.gff3", "merged.gff3", "genes.gtf"])
@pytest.mark.parametrize(
    ("layout", "authors"),
    [
        ("embl", "Muller J.-P., de Vries A.B., Ng L."),
        ("gb", "Muller,J.-P., de Vries,A.B. and Ng,L."),
    ],
)
def test_flat_files_have_them(out, source, layout, authors):
    for _ in range(2):  # It is known as ours, though its checksum now follows a reference.
        marlow.convert(out / source, f"a.{layout}", genome=out / "a.fa")
    record = SeqIO.read(f"a.{layout}", layout)
    assert record.features[0].qualifiers == {
        "organism": ["Aspergillus niger"],
        "mol_type": ["genomic DNA"],
        "strain": ["CBS '1' 'x'"],
        "isolate": ["i7"],
        "geo_loc_name": ["Spain: Madrid"],
        "collection_date": ["2020-01-31"],
    }
    assert "BioSample:SAMN01234567" in record.dbxrefs
    assert all(each in str(record.dbxrefs) for each in ("Project:PRJNA12345", "ERR1234567"))
    [reference] = record.annotations["references"]
    assert (reference.authors.rstrip(";"), reference.consrtm) == (authors, "A; B")
    genes = marlow.read_annotation(f"a.{layout}")
    assert len(genes) == len(marlow.read_annotation(out / source)) > 0


@pytest.mark.skipif(not shutil.which("tbl2asn"), reason="needs NCBI's tbl2asn")
def test_tbl2asn_takes_them(out):
    marlow.convert(out / "merged.gff3", "a.tbl", genome=out / "a.fa", submission={"host": "a cat"})
    command = "tbl2asn -i a.fsa -M n -a r10u -V vb -R F -T F -P F"
    subprocess.run(command.split(), check=True, capture_output=True, timeout=60)
    assert "ERROR" not in (faults := Path("a.val").read_text()) and "SEQ_DESCR" not in faults
    text = Path("a.gbf").read_text()
    for words in "PRJNA12345", "SAMN01234567", "SRR1234567, ERR1234567", "a cat", "Madrid", "i7":
        assert words in text
    assert text.count("/strain=") == text.count("/strain=\"CBS '1' 'x'\"") == 1


def test_convert_adds_and_replaces_them(out):
    marlow.convert(out / "genes.gff3", "a.gtf", submission={"strain": "new", "breed": "b"})
    marlow.convert("a.gtf", "a.gbk", genome=out / "a.fa", organism="Other")
    tags = SeqIO.read("a.gbk", "gb").features[0].qualifiers
    assert (tags["organism"], tags["strain"], tags["note"]) == (["Other"], ["new"], ["breed: b"])
    assert "PRJNA12345" in Path("a.gbk").read_text()


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"strian": "a"}, "strain"),
        ({"strain": 7}, "put it in quotes"),
        ({"strain": ["a", "b"]}, "has one strain"),
        ({"bioproject": "SAMN1"}, "form 'PRJNA12345'"),
        ({"authors": "A B, C D, E F"}, "form 'Family, Given'"),
        ({"collection_date": "31/1/2020"}, "form '2020-01-31'"),
        ({"collection_date": "2020-31-01"}, "form '2020-01-31'"),
        ({"collected_by": "王伟"}, "Latin letters, not '王伟'"),
        ({"title": "a" * 1001}, "over 1,000 characters"),
    ],
)
def test_a_faulty_one_is_refused_before_any_work(out, details, message):
    with pytest.raises(marlow.MarlowError, match=message):
        marlow.annotate(out / "a.fa", "new", submission=details)
    assert not Path("new").exists()


def test_a_files_details_outlast_a_spreadsheet_and_their_faults_name_it(tmp_path):
    (genome := tmp_path / "g.fa").write_text(f">one\n{LETTERS}\n")
    (genes := tmp_path / "g.gff3").write_text(
        f'"#!marlow-submission authors=Sørensen, Łukasz"\t\t\n{GFF3}', "utf-8"
    )
    marlow.convert(genes, tmp_path / "g.gbk", genome=genome, locus_tag="ABC")
    assert "AUTHORS   Sorensen,L." in (tmp_path / "g.gbk").read_text()
    genes.write_text(f"#!marlow-submission sra=1\n{GFF3}")
    with pytest.raises(marlow.MarlowError, match=r"g\.gff3: the submission's sra"):
        marlow.convert(genes, tmp_path / "g.gbk", genome=genome, locus_tag="ABC")
