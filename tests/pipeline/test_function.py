"""Domains, names and completeness, through `annotate`."""

import os
import threading
from pathlib import Path

import pytest
from Bio import SeqIO

import marlow
from made_profiles import profile_text, write_lineage
from marlow.errors import MarlowError
from marlow.formats.annotation.reading import read_annotation
from marlow_plugins.steps import prediction
from small_inputs import write_small_inputs

HOSTILE = "=cmd;Note=<script>x</script>"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(write_small_inputs(tmp_path))


def annotate(output="out", **options):
    return marlow.annotate("test.fa", output, model="fungi", threads=1, **options)


@pytest.fixture
def options():
    """The first gene has a name and a domain, the second a domain, and the third an odd one."""
    annotate("plain")
    a, b, c, *_ = (str(each.seq) for each in SeqIO.parse("plain/proteins.faa", "fasta"))
    Path("d.hmm").write_text(
        profile_text("Pkinase", a[:60], "PF00069.28", "Protein kinase domain")
        + profile_text("Weaker", a[5:50])
        + profile_text("SH3_1", b[:60], "PF00018.31", "SH3 domain")
        + profile_text(HOSTILE, c[:60], None, HOSTILE)
    )
    Path("n.fa").write_text(f">sp|P1|X Enolase OS=Mus musculus\n{a}\n")
    write_lineage(Path("x_odb12"), {"1at2": a[:80], "2at2": b[:80][::-1]})
    return {"domains": "d.hmm", "names": "n.fa", "busco": "x_odb12"}


def test_the_outputs_have_domains_products_and_completeness(options):
    report = annotate(locus_tag="ABC", **options)
    first, second, third, *_ = read_annotation("out/genes.gff3")
    assert list(first.attributes["domains"]) == ["Pkinase"]
    assert list(first.main.attributes["Dbxref"]) == ["PFAM:PF00069"]
    assert list(second.attributes["product"]) == ["SH3 domain-containing protein"]
    assert list(third.attributes["domains"]) == [HOSTILE]
    rows = Path("out/genes.gff3").read_text().splitlines()
    cds = [row for row in rows if f"ID={first.main.id}.cds" in row]
    assert {row.partition("product=")[2] for row in cds} == {"enolase"}
    assert f"\t'{HOSTILE}\t" in Path("out/domains.tsv").read_text()
    assert "<script>x" not in Path("out/report.html").read_text()
    assert report.evaluations["Completeness"].metrics["complete"] == 50
    assert f"1at2\tComplete\t{first.id}\t" in Path("out/busco.tsv").read_text()

    files = [Path("out", name) for name in ("genes.gff3", "domains.tsv", "names.tsv", "busco.tsv")]
    before = [file.read_text() for file in files]
    annotate(locus_tag="ABC", **options)
    assert [file.read_text() for file in files] == before


def test_a_curated_gene_is_not_changed_but_counts(options):
    rows = Path("plain/genes.gff3").read_text().splitlines()
    name = read_annotation("plain/genes.gff3")[0].id
    kept = [row for row in rows if f"={name}." in row or row.endswith(f"ID={name}")]
    Path("kept.gff3").write_text("\n".join(kept))
    report = annotate(keep="kept.gff3", **options)
    assert set(kept) <= set(Path("out/genes.gff3").read_text().splitlines())
    assert report.evaluations["Completeness"].metrics["complete"] == 50
    assert "\tSH3_1\tSH3 domain-containing protein\t" in Path("out/genes.tsv").read_text()


@pytest.mark.parametrize("option", ["domains", "names", "busco"])
def test_a_damaged_file_is_refused_before_any_work(option, monkeypatch):
    monkeypatch.setattr(prediction, "predict_genes", None)
    Path("damaged").write_text("HMMER3/f\n")
    with pytest.raises(MarlowError, match=r"^damaged"):
        annotate(**{option: "damaged"})
    assert not Path("out").exists()


def test_profiles_come_through_a_pipe_and_are_checked_first(options, monkeypatch):
    def piped(name, text):
        os.mkfifo(name)
        threading.Thread(target=Path(name).write_text, args=[text], daemon=True).start()
        return name

    text = Path(options["domains"]).read_text()
    annotate(domains=piped("whole", text))
    assert "\tSH3_1\t" in Path("out/domains.tsv").read_text()
    monkeypatch.setattr(prediction, "predict_genes", None)
    with pytest.raises(MarlowError, match="cut short"):
        annotate("other", domains=piped("cut", text[:-99]))
