"""Domains, names and completeness, through `annotate`."""

import csv
import hashlib
import os
import re
import threading
from pathlib import Path

import pytest
from Bio import SeqIO

import marlow
from made_profiles import profile_text, write_lineage
from marlow.errors import MarlowError
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import read_genome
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
    Path("n.fa").write_text(f">sp|P1|X Enolase OS=Mus musculus GN=Eno1\n{a}\n")
    write_lineage(Path("x_odb12"), {"1at2": a[:80], "2at2": b[:80][::-1]})
    return {"domains": "d.hmm", "names": "n.fa", "busco": "x_odb12"}


def test_the_outputs_have_domains_products_and_completeness(options):
    report = annotate(locus_tag="ABC", **options)
    first, second, third, *_ = read_annotation("out/genes.gff3")
    assert list(first.attributes["domains"]) == ["Pkinase"]
    assert list(first.attributes["gene"]) == ["Eno1"]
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


EGGNOG = (
    "## emapper-2.1.12\n##\n#query\tseed_ortholog\tevalue\tscore\teggNOG_OGs\tmax_annot_lvl\t"
    "COG_category\tDescription\tPreferred_name\tGOs\tEC\tKEGG_ko\tPFAMs\n"
)


def eggnog_row(id, description="-", symbol="-", ec="-", score=60):
    cells = id, "4932.YGR254W", "1e-9", score, "KOG1@1|root", "4751|Fungi", "G", description
    return "\t".join(map(str, [*cells, symbol, "GO:0000015,GO:0004634", ec, "-", "-"])) + "\n"


def interproscan_row(id, letters):
    cells = id, hashlib.md5(str(letters).encode()).hexdigest(), len(letters), "Pfam", "PF00018"
    return "\t".join(map(str, cells)) + (
        "\tSH3 domain\t2\t50\t1.2E-9\tT\t01-02-2025\tIPR001452\tSH3 domain\t"
        "GO:0005515(InterPro)|GO:0007165(PANTHER)\t-\n"
    )


def gene_table():
    with Path("out/genes.tsv").open() as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def test_tables_are_added_to_a_finished_folder_and_reach_a_submission(monkeypatch):
    annotate(locus_tag="ABC")
    proteins = list(SeqIO.parse("out/main-proteins.faa", "fasta"))
    assert len(proteins) == len(gene_table())
    a, b, c, d, *_ = proteins
    rows = eggnog_row(a.id, "Belongs to the enolase family", "ENO1", "4.2.1.11")
    rows += eggnog_row(c.id, "Catalyzes the first step", "ACT1") + eggnog_row(d.id, symbol="act1")
    Path("egg.tsv").write_text(f"{EGGNOG}{rows}## 3 queries scanned\n")
    # The first has another ID now, and the second's ID has another protein.
    Path("ips.tsv").write_text(interproscan_row("old", b.seq) + interproscan_row(c.id, "MKV"))
    monkeypatch.setattr(prediction, "predict_genes", None)
    annotate(locus_tag="ABC", function=["egg.tsv", "ips.tsv"])

    said = [
        [x[key] for key in ("product", "symbol", "go_terms", "ec_numbers")] for x in gene_table()
    ]
    assert said[:3] == [
        ["enolase family protein", "ENO1", "GO:0000015,GO:0004634", "4.2.1.11"],
        ["SH3 domain-containing protein", "", "GO:0005515,GO:0007165", ""],
        ["", "", "GO:0000015,GO:0004634", ""],
    ]
    assert Path("out/function-left-out.tsv").read_text() == f"table\tprotein\nips.tsv\t{c.id}\n"
    marlow.convert("out/genes.gff3", "out.tbl", genome="test.fa")
    text = Path("out.tbl").read_text()
    for line in "gene\tENO1", "EC_number\t4.2.1.11", "db_xref\tGO:0004634", "InterPro:IPR001452":
        assert line in text


def test_a_table_of_other_proteins_is_refused_and_changes_nothing():
    annotate()
    a, b, *_ = SeqIO.parse("out/proteins.faa", "fasta")
    before = Path("out/genes.gff3").read_text()
    for text, cause in [
        (EGGNOG + eggnog_row(a.id) + eggnog_row(b.id, score=4 * len(b)), f"has as {b.id};"),
        (EGGNOG + eggnog_row("XP_1"), "not this run's: XP_1;"),
        (interproscan_row(a.id, a.seq[1:]), f"not this run's: {a.id};"),
        (EGGNOG + eggnog_row(a.id)[:30], "line 4: expected 13 columns"),
        (eggnog_row(a.id), "with their #query line"),
        ("", "describes no protein"),
    ]:
        Path("t.tsv").write_text(text)
        with pytest.raises(MarlowError, match=cause):
            annotate(function="t.tsv")
    assert Path("out/genes.gff3").read_text() == before

    Path("t.tsv").write_text(EGGNOG + "".join(eggnog_row(x.id) for x in (a, b)))
    name, letters = next(iter(read_genome("test.fa")))
    start = read_annotation("out/genes.gff3")[0].span[1]
    Path("test.fa").write_text(f">{name}\n{'N' * start}{letters[start:].decode()}\n")
    with pytest.raises(MarlowError, match=f"has as {a.id}"):
        annotate(function="t.tsv", force=True)


def test_a_carried_gene_keeps_its_names_and_a_kept_one_everything(options):
    first, second, third, *_ = read_annotation("plain/genes.gff3")
    rows = Path("plain/genes.gff3").read_text().splitlines()
    own = [[row for row in rows if re.search(rf"={g.id}\b", row)] for g in (first, second, third)]
    own[0][0] += ";Name=abc1;description=old name"
    Path("old.gff3").write_text("\n".join(own[0] + own[2]))
    Path("kept.gff3").write_text("\n".join(own[1]))
    options |= {"lift": ("test.fa", "old.gff3"), "keep": "kept.gff3", "busco": None}
    annotate(**options)
    ids = [each.id for each in SeqIO.parse("out/proteins.faa", "fasta")]
    said = (eggnog_row(id, "kinase activity", f"NEW{n}") for n, id in enumerate(ids))
    Path("t.tsv").write_text(EGGNOG + "".join(said))
    annotate(function="t.tsv", **options)
    carried, _, _, new, *_ = read_annotation("out/genes.gff3")
    assert "lifted_from" in carried.attributes
    assert list(carried.attributes["Name"]) == ["abc1"]
    assert not {"product", "gene"} & carried.attributes.keys()
    assert set(own[1]) <= set(Path("out/genes.gff3").read_text().splitlines())
    assert list(new.attributes["product"]) == ["kinase family protein"]
