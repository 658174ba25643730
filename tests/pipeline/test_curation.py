import csv
import gzip
import os
import re
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO

import marlow
from marlow.api import Annotation, Gene, Step, Transcript
from marlow.data.sequences import reverse_complement
from marlow.data.stretches import Footprint
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.gene_files import translation
from marlow.formats.fasta import read_entries, read_genome
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.curation.claims import Claims
from marlow.genes.curation.curated import CuratedFiles
from marlow.genes.curation.earlier import Earlier, names_of
from marlow.genes.curation.filling import filled_in
from marlow.genes.curation.naming import (
    forerunners,
    lineage_of,
    rnas_with_lasting_ids,
    with_lasting_ids,
)
from marlow.genes.matching.versions import sequences_of
from marlow.genes.model.shipped import load_model
from marlow.genes.training.self_training import _Learner
from small_inputs import write_small_inputs


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(write_small_inputs(tmp_path))


@pytest.fixture
def genome():
    return dict(read_genome("test.fa"))


def annotate(output="out", genome="test.fa", **options):
    marlow.annotate(genome, output, model="fungi", skip="rna-genes", threads=1, **options)
    with Path(output, "genes.tsv").open() as stream:
        return {row["id"]: row for row in csv.DictReader(stream, delimiter="\t")}


def gene_at(name, *cds, strand="+", seqid="s", **more):
    return Gene(name, seqid, strand, (Transcript(f"{name}.t1", cds, **more),))


def test_kept_genes_are_written_as_given_and_nothing_clashes(genome):
    [seqid] = genome
    first, second = marlow.read_annotation("test.gff3", genome)[3:5]
    note = {"product": ["=1+1; a, b"], "locus_tag": ["ABC_000007"]}
    rna = gene_at("my trna", seqid=seqid, untranslated=((10, 80),))
    curated = [replace(first, id=f"{seqid}.g1", attributes=note), second]
    Annotation([*curated, replace(rna, biotype="tRNA")]).write("keep.gff3")
    table = annotate(
        keep="keep.gff3", locus_tag="ABC", gtf=True, min_probability=0.5, draw=second.id
    )
    merged = Path("out/merged.gff3").read_text()
    for row in Path("keep.gff3").read_text().splitlines():
        assert row[0] == "#" or row in merged
    assert "my trna" not in Path("out/genes.gff3").read_text()
    assert table[f"{seqid}.g1"]["product"] == "'=1+1; a, b"
    assert [name for name in table if "kept" in table[name]["flags"]] == [g.id for g in curated]
    genes = marlow.read_annotation("out/genes.gff3", genome)
    tags = {row["locus_tag"] for row in table.values()}
    assert len(genes) == len(table) == len(tags) > 5
    taken = Footprint((seqid, exon) for gene in curated for exon in gene.main.cds)
    assert sum(taken.touch(seqid, gene.span) for gene in genes) == 2
    for name in "genes.gtf", "proteins.faa", "cds.fna":
        assert all(tag in Path("out", name).read_text() for tag in tags)


def test_kept_genes_in_gtf_outlast_a_step_that_drops_them(genome):
    class Drop(Step):
        name = "choose"
        needs = gives = ("genes",)

        def apply(self, run, result):
            run.genes = replace(run.genes, genes=[])

    curated = marlow.read_annotation("test.gff3", genome)[:3]
    Annotation(curated).write("keep.gtf.gz")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("marlow_plugins.steps.choosing.Choose.apply", Drop.apply)
        annotate(keep="keep.gtf.gz", min_probability=0.1)
    assert marlow.read_annotation("out/genes.gff3", genome).genes == curated


def test_genes_without_exons_are_kept_and_tags_of_kept_genes_last(genome):
    first, second = marlow.read_annotation("test.gff3", genome)[3:5]
    Annotation([first]).write("keep.gff3")
    place = f"{second.span[0] + 1}\t{second.span[1]}\t.\t+\t."
    rows = [
        f"{second.seqid}\tme\tpseudogene\t{place}\tID=dead",
        f"{second.seqid}\tme\tpseudogenic_region\t{place}\tParent=dead",
    ]
    Path("dead.gff3").write_text("\n".join(rows))
    options = {"keep": ["keep.gff3", "dead.gff3"], "locus_tag": "ABC"}
    table = annotate("a", **options)
    merged = Path("a/merged.gff3").read_text()
    assert all(row in merged for row in rows)
    assert {row["strand"] for row in table.values()} == {"+", "-"}
    assert not any(int(r["start"]) < sum(second.span) / 2 < int(r["end"]) for r in table.values())
    assert annotate("b", ids_from="a", **options) == table
    assert Path("b/merged.gff3").read_text() == merged


def test_kept_genes_come_through_a_pipe_whatever_the_code(genome):
    Annotation(marlow.read_annotation("test.gff3", genome)[:3]).write("keep.gff3")
    os.mkfifo("pipe")
    text = Path("keep.gff3").read_text()
    threading.Thread(target=Path("pipe").write_text, args=[text], daemon=True).start()
    files = CuratedFiles(["pipe"], Assembly.of(read_entries("test.fa")))
    assert files.genes(1).genes == files.genes(12).genes != ()


@pytest.mark.parametrize(("residue", "protein"), [("Sec", "MUA"), ("Pyl", "MOA"), ("OTHER", "MXA")])
def test_a_recoded_codon_is_translated_as_stated(residue, protein):
    for strand, letters, place in [
        ("+", b"ATGTGAGCTTAA", "4..6"),
        ("-", b"TTAAGCTCACAT", "complement(7..9)"),
    ]:
        tags = {"transl_except": [f"(pos:{place},aa:{residue})"]}
        isoform = Transcript("t", ((0, 12),), attributes=tags)
        assert translation(letters, strand, isoform, 1) == protein


def test_kept_rows_get_the_parents_that_they_lack():
    rows = [row for row in Path("test.gff3").read_text().splitlines() if "\tCDS\t" in row]
    Path("keep.gff3").write_text("\r\n".join(rows))
    [gene, *_] = CuratedFiles(["keep.gff3"], Assembly.of(read_entries("test.fa"))).genes(1)
    assert [row.split("\t")[2] for row in gene.rows[:2]] == ["gene", "mRNA"]
    assert [row.rstrip("\n") for row in gene.rows[2:]] == rows[:3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g: [], "no gene to keep"),
        (lambda g: [g[0], replace(g[1], seqid="other")], "'other', not in the genome"),
        (lambda g: [gene_at("far", (10**7, 10**7 + 90), seqid=g[0].seqid)], "past the end"),
        (lambda g: [replace(x, strand="-" if x.strand == "+" else "+") for x in g], "translate"),
    ],
)
def test_genes_that_cannot_be_kept_are_refused(change, message):
    Annotation(change(marlow.read_annotation("test.gff3"))).write("keep.gff3")
    with pytest.raises(marlow.MarlowError, match=message):
        annotate(keep="keep.gff3")
    assert not Path("out/genes.gff3").exists()


def test_a_neighbour_that_was_fused_with_a_kept_gene_is_found(genome):
    genes = marlow.predict("test.fa", "fungi", threads=1)
    for kept, lost in (genes[4], genes[5]), (genes[5], genes[4]):
        cds = genes[4].main.cds + genes[5].main.cds
        fused = [*genes[:4], gene_at("x", *cds, seqid=kept.seqid), *genes[6:]]
        found = filled_in(fused, [kept], genome, load_model("fungi"), GenomeEvidence(), 1)
        assert found[:-1] == [*genes[:4], *genes[6:]]
        assert found[-1].main.cds == lost.main.cds


def test_predictions_give_way_as_little_as_they_must():
    claims = Claims([gene_at("kept", (100, 200))], {"s": b"A" * 1000})
    assert claims.cleared(gene_at("g", (199, 301), strand="-")) is None
    assert claims.cleared(gene_at("g", (0, 50), (300, 400))) is None
    host = gene_at("g", (0, 50), (300, 400), strand="-")
    assert claims.cleared(host) == host
    long = gene_at("g", (300, 400), untranslated=((20, 60), (150, 300), (400, 450)))
    long = replace(long, transcripts=(*long.transcripts, Transcript("b", ((190, 400),))))
    assert claims.cleared(long) == gene_at("g", (300, 400), untranslated=((200, 300), (400, 450)))


def test_curated_genes_replace_predictions_in_training(genome):
    known = marlow.read_annotation("test.gff3", genome).coding()
    learner = _Learner(genome, GenomeEvidence(), load_model("fungi"), 0, 1, known)
    wrong = [gene_at("", (g.span[0] + 3, g.span[1]), seqid=g.seqid) for g in learner.curated]
    learned = {g.id for _, some in learner.examples(wrong, 100).pieces for g in some}
    assert len(learned) > 5 and learned <= {gene.id for gene in known}


def test_ids_outlast_a_new_assembly_and_are_never_reused(genome):
    [letters] = genome.values()
    first = annotate("a", locus_tag="ABC")
    cut = int(list(first.values())[-3]["start"]) - 100
    Path("b.fa").write_bytes(b">turned\n" + reverse_complement(letters[:cut]))
    second = annotate("b", "b.fa", ids_from="a", locus_tag="ABC")
    before, after = (SeqIO.to_dict(SeqIO.parse(f"{run}/cds.fna", "fasta")) for run in "ab")
    earlier = {str(each.seq): each.description for each in before.values()}
    same = [each for each in after.values() if str(each.seq) in earlier]
    assert len(same) > 5 and all(each.description == earlier[str(each.seq)] for each in same)
    assert len(second.keys() & first.keys()) == len(same)
    # The genes that come back are new to the second run, but their old names are spent.
    third = annotate("b", ids_from="b", locus_tag="ABC", force=True)
    new = third.keys() - second.keys()
    assert len(new) >= 3 and new.isdisjoint(first)
    assert {third[name]["locus_tag"] for name in new}.isdisjoint(
        row["locus_tag"] for row in first.values()
    )
    Path("old.gff3.gz").write_bytes(gzip.compress(Path("a/genes.gff3").read_bytes()))
    assert list(annotate("c", ids_from="old.gff3.gz")) == list(first)
    with pytest.raises(marlow.MarlowError, match="give the folder"):
        annotate("d", "b.fa", ids_from="old.gff3.gz")


def test_identical_copies_keep_their_own_ids():
    rng = np.random.default_rng(0)
    a, b, copy = (bytes(rng.choice(list(b"ACGT"), 30).tolist()) for _ in range(3))
    old = [gene_at(f"old{n}", (30 * n, 30 * n + 30)) for n in range(4)]
    sequences = [sequences_of(gene, {"s": a + copy + b + copy}) for gene in old]
    new = [gene_at(f"t.g{n}", (30 * n, 30 * n + 30), seqid="t") for n in range(4)]
    earlier = Earlier(old, sequences, names_of(old))
    genes, same = with_lasting_ids(new, {"t": b + copy + a + copy}, (), earlier, None)
    assert [gene.id for gene in genes] == ["old2", "old3", "old0", "old1"] and same == 4


def test_a_copy_elsewhere_gets_no_earlier_id():
    letters = b"ATGGCTTAA"
    old = [gene_at("old0", (0, 9)), gene_at("old1", (0, 9), seqid="r")]
    earlier = Earlier(old, [[letters]] * 2, names_of(old))
    new = [gene_at("t.g1", (0, 9), seqid="t")]
    assert with_lasting_ids(new, {"t": letters}, (), earlier, None) == (new, 0)


def test_transposons_and_rejected_genes_keep_their_ids(genome, monkeypatch):
    def last_gene(genes, *_):
        return {max(genes, key=lambda gene: gene.main.cds).id: ["rve"]}, []

    def names(path):
        return [(gene.id, gene.main.id) for gene in marlow.read_annotation(path)]

    monkeypatch.setattr("marlow_plugins.steps.repeats.transposon_genes", last_gene)
    annotate("a", min_probability=0.6)
    [letters] = genome.values()
    Path("b.fa").write_bytes(b">renamed\n" + b"N" * 99 + letters)
    annotate("b", "b.fa", min_probability=0.6, ids_from="a")
    for name in "transposons.gff3", "rejected.gff3", "genes.gff3":
        assert names(f"b/{name}") == names(f"a/{name}") != []


def test_rnas_are_known_by_their_neighbours():
    def trna(name, at, **tags):
        gene = gene_at(name, untranslated=((at, at + 72),))
        return replace(gene, biotype="tRNA", attributes={"Name": ["tRNA-Ala"], **tags})

    old = [gene_at("a", (0, 90)), gene_at("b", (500, 590))]
    rnas = [trna("s.r1", 100, locus_tag=["ABC_R000001"]), trna("s.r2", 600), trna("s.r3", 700)]
    earlier = Earlier(old, [], names_of(old + rnas), rnas)
    genes = [gene_at("b", (10, 100)), gene_at("a", (510, 600))]
    found = [trna("s.r1", 110), trna("s.r2", 610), trna("s.r3", 900, Name=["tRNA-Gly"])]
    named = rnas_with_lasting_ids(found, genes, earlier, "ABC")
    assert [gene.id for gene in named] == ["s.r2", "s.r1", "s.r4"]
    assert named[1].attributes["locus_tag"] == ["ABC_R000001"]


def test_filters_follow_the_table(genome):
    Annotation(marlow.read_annotation("test.gff3", genome)[:8]).write("other.gff3")
    evidence = marlow.Evidence(genes=["other.gff3"])
    whole = annotate(evidence=evidence)
    assert {"0.000", "1.000"} <= {row["support"] for row in whole.values()}
    for row in whole.values():
        assert ("unsupported" in row["flags"]) == (row["genes_bases"] == "0.000")
        assert ("low_probability" in row["flags"]) == (float(row["probability"]) < 0.5)
    for column in "probability", "support":
        chosen = annotate(evidence=evidence, **{f"min_{column}": 0.6})
        assert chosen == {name: row for name, row in whole.items() if float(row[column]) >= 0.6}
        rejected = {gene.id for gene in marlow.read_annotation("out/rejected.gff3")}
        assert rejected == whole.keys() - chosen.keys() != set()
    for options, message in ({"min_support": 0.5}, "needs"), ({"min_probability": 50}, "1"):
        with pytest.raises(marlow.MarlowError, match=message):
            annotate(**options)


def test_predict_puts_locus_tags_in_gtf_and_fasta():
    marlow.predict("test.fa", "fungi", "g.gtf", proteins="p.faa", locus_tag="ABC", threads=1)
    rows = [row for row in Path("g.gtf").read_text().splitlines() if row[0] != "#"]
    assert rows and all(row.count('locus_tag "ABC_') == 1 for row in rows)
    assert next(SeqIO.parse("p.faa", "fasta")).description.endswith(".t1 [locus_tag=ABC_000001]")


@pytest.mark.parametrize("moved", [0, 7000])
def test_the_larger_part_of_an_edited_gene_has_its_tag(moved):
    letters = np.random.default_rng(0).choice(list(b"ACGT"), 9000).astype(np.uint8).tobytes()
    old = [
        replace(gene_at(name, span), attributes={"locus_tag": [f"ABC_{name}"]})
        for name, span in [("1", (100, 1900)), ("2", (3000, 3900))]
    ]
    earlier = Earlier(old, [sequences_of(gene, {"s": letters}) for gene in old], set())
    spans = {"small": (100, 700), "large": (800, 1900), "late": (3090, 3900), "new": (5000, 5600)}
    kept = [gene_at(name, (a + moved, b + moved)) for name, (a, b) in spans.items()]
    genome = {"s": b"N" * moved + letters}
    lineage = lineage_of(kept, genome, earlier)
    assert forerunners(lineage, range(4), ()) == [
        replace(old[0], id="large"),
        replace(old[1], id="late"),
    ]
    assert [gene.id for gene in forerunners(lineage, range(4), {"ABC_1"})] == ["late"]


def test_a_kept_gene_that_does_not_fit_displaces_nothing(caplog):
    first = annotate("a")
    gene = max(marlow.read_annotation("a/genes.gff3"), key=lambda g: g.main.coding_bases)
    cds = ((a + 100, b + 100) for a, b in gene.main.cds)
    Annotation([gene_at("off", *cds, strand=gene.strand, seqid=gene.seqid)]).write("keep.gff3")
    second = annotate("b", keep="keep.gff3")
    assert caplog.text.count("do not translate: 'off'") == 1
    assert "misfit" in second.pop("off")["flags"]
    assert second == first
    assert Path("b/proteins.faa").read_text() == Path("a/proteins.faa").read_text()


def test_files_beside_earlier_genes_are_followed_for_changes(genome):
    cut = int(list(annotate("a").values())[-2]["start"]) - 300
    [(seqid, letters)] = genome.items()
    Path("b.fa").write_bytes(f">{seqid}\n".encode() + letters[:cut] + b"\n>t\n" + letters[cut:])
    Path("named.faa").write_text(re.sub(">.*", ">P enolase", Path("a/proteins.faa").read_text()))
    options = {"ids_from": shutil.copy("a/genes.gff3", "."), "names": "named.faa"}
    before = annotate("b", "b.fa", **options)
    shutil.copy("a/cds.fna", ".")
    assert before != annotate("b", "b.fa", **options) == annotate("c", "b.fa", **options)
