"""Which gene became which: `marlow diff`, and the IDs that follow from it."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import marlow
from marlow.cli.app import app
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.formats.annotation.gene_files import write_gene_files
from marlow.genes.curation.earlier import Earlier, names_of
from marlow.genes.curation.naming import with_lasting_ids
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import Version
from other_assembly import BASES, OtherAssembly
from synthetic import synthetic_genome, write_genome

QUICK = ["mask-repeats", "rna-genes", "transposons", "draw"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gene_at(name, *cds, seqid="s", strand="+", tags=None, **more):
    isoform = Transcript(f"{name}.t1", cds, **more)
    return Gene(name, seqid, strand, (isoform,), attributes=tags or {})


def moved(gene, by, seqid="t"):
    def shifted(spans):
        return tuple((a + by, b + by) for a, b in spans)

    isoforms = (
        replace(t, cds=shifted(t.cds), untranslated=shifted(t.untranslated))
        for t in gene.transcripts
    )
    return replace(gene, seqid=seqid, transcripts=tuple(isoforms))


def random_bases(size, seed=0):
    return np.random.default_rng(seed).choice(BASES, size).tobytes()


def mutated(letters, rate, seed=0):
    rng, bases = np.random.default_rng(seed), np.frombuffer(letters.upper(), np.uint8)
    return np.where(rng.random(len(bases)) < rate, rng.choice(BASES, len(bases)), bases).tobytes()


def rows_of(path):
    with Path(path).open() as table:
        return [tuple(row[:4]) for row in csv.reader(table, delimiter="\t")][1:]


def saved(name, genes, genome):
    Path(name).mkdir()
    write_gene_files(Annotation(genes), genome, f"{name}/genes.gff3", None, f"{name}/cds.fna")
    return name


def two_versions():
    def at(n, *spans):
        return tuple((3000 * n + a, 3000 * n + b) for a, b in spans)

    usual = (300, 600), (900, 1200)
    names = "same start stop site utr forms name product dead whole left right gone"
    old = [gene_at(name, *at(n, *usual)) for n, name in enumerate(names.split())]
    second = Transcript("forms.t2", at(5, (300, 600), (1000, 1200)))
    new = [
        old[0],
        gene_at("start", *at(1, (330, 600), (900, 1200))),
        gene_at("stop", *at(2, (300, 600), (900, 1260))),
        gene_at("site", *at(3, (300, 603), (900, 1200))),
        gene_at("utr", *at(4, *usual), untranslated=at(4, (200, 300))),
        replace(old[5], transcripts=(old[5].main, second)),
        gene_at("renamed", *at(6, *usual)),
        gene_at("product", *at(7, *usual), tags={"product": ["=enolase"]}),
        replace(gene_at("dead", untranslated=at(8, *usual)), biotype="pseudogene"),
        gene_at("small", *at(9, (300, 510))),
        gene_at("large", *at(9, (900, 1200))),
        gene_at("fused", *at(10, *usual), *at(11, (900, 1200))),
        gene_at("new", *at(12, *usual), strand="-"),
    ]
    old[11] = gene_at("right", *at(11, (900, 1200)))
    expected = [
        ("same", "same", "same", ""),
        ("changed", "start", "start", "start,protein"),
        ("changed", "stop", "stop", "stop,protein"),
        ("changed", "site", "site", "splice_sites,protein"),
        ("changed", "utr", "utr", "utrs"),
        ("changed", "forms", "forms", "isoforms"),
        ("changed", "name", "renamed", "id"),
        ("changed", "product", "product", "product"),
        ("changed", "dead", "dead", "biotype"),
        ("split", "whole", "large", "main"),
        ("split", "whole", "small", ""),
        ("merged", "left", "fused", "main"),
        ("merged", "right", "fused", ""),
        ("gone", "gone", "", ""),
        ("new", "", "new", ""),
    ]
    return old, new, expected


@pytest.mark.parametrize("suffix", ["gff3", "gtf.gz"])
def test_each_kind_of_change_on_one_assembly(suffix):
    old, new, expected = two_versions()
    Annotation(old).write("old.gff3")
    Annotation(new).write(f"new.{suffix}")
    marlow.diff("old.gff3", f"new.{suffix}", "changes.tsv")
    assert rows_of("changes.tsv") == expected


def test_changes_on_another_assembly_are_told_by_the_saved_sequences():
    (old, new, expected), letters = two_versions(), random_bases(40_000)
    other = {"t": b"N" * 77 + letters}
    folders = saved("a", old, {"s": letters}), saved("b", [moved(g, 77) for g in new], other)
    marlow.diff(*folders, "changes.tsv")
    rows = [row for row in rows_of("changes.tsv") if "dead" not in row]
    rows = [(*row[:3], row[3].replace("length,", "")) for row in rows]
    assert rows == [row for row in expected if "dead" not in row]


@pytest.mark.parametrize("seqid", ["s", "t"])
def test_another_assembly_needs_sequences_or_origins(seqid):
    old = two_versions()[0]
    new = [moved(gene, 50, seqid) for gene in old]
    with pytest.raises(marlow.MarlowError, match=r"different assemblies.*cds\.fna.*--lift"):
        marlow.diff(Annotation(old), Annotation(new))
    lifted = [replace(gene, attributes={"lifted_from": [gene.id]}) for gene in new]
    assert {each.kind for each in marlow.diff(Annotation(old), Annotation(lifted))} == {"same"}


def test_origins_in_another_source_with_the_same_ids_are_not_believed():
    old = [gene_at(f"g{n}", (3000 * n, 3000 * n + 300 * (n + 1))) for n in range(4)]
    new = [
        moved(replace(g, attributes={"lifted_from": [f"g{3 - n}"]}), 9) for n, g in enumerate(old)
    ]
    with pytest.raises(marlow.MarlowError, match="different assemblies"):
        marlow.diff(Annotation(old), Annotation(new))


def test_the_command_guards_files_and_keeps_counts_out_of_the_table():
    old, new, expected = two_versions()
    Annotation(old).write("old.gff3")
    Annotation(new).write("new.gff3")
    result = CliRunner().invoke(app, ["diff", "old.gff3", "new.gff3", "-o", "-"])
    assert len(result.stdout.splitlines()) == len(expected) + 1
    assert ["split", "1", "2"] in [line.split() for line in result.stderr.splitlines()]
    for _ in range(2):
        marlow.diff("old.gff3", "new.gff3", "changes.tsv")
    Path("mine.tsv").write_text("notes\n")
    for output, message in ("mine.tsv", "did not write"), ("old.gff3", "also an input"):
        with pytest.raises(marlow.MarlowError, match=message):
            marlow.diff("old.gff3", "new.gff3", output)
    with pytest.raises(marlow.MarlowError, match="no folder of `annotate`"):
        marlow.diff(".", "new.gff3")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("copies", [5, 30])
def test_tandem_copies_are_not_swapped_by_polishing(seed, copies):
    unit, flank = random_bases(900, seed), random_bases(900, 99)
    letters = flank + b"".join(mutated(unit, 0.002, n) for n in range(copies)) + flank[::-1]
    old = [gene_at(f"g{n}", (900 * n + 100, 900 * n + 700)) for n in range(copies + 2)]
    new = Version.on([moved(g, 900) for g in old], {"t": b"N" * 900 + mutated(letters, 0.004, 77)})
    lineage = Lineage(Version.on(old, {"s": letters}), new)
    assert lineage.after == {n: n for n in range(len(old))}
    assert not lineage.split + lineage.merged


def test_a_new_paralogue_does_not_take_a_lost_gene_s_id():
    letters = random_bases(30_000)
    letters += mutated(letters[3000:4000], 0.01)
    genes = [gene_at(f"g{n}", (3000 * n, 3000 * n + 900)) for n in range(11)]
    new = Version.on([moved(g, 5) for g in genes if g.id != "g1"], {"t": b"NNNNN" + letters})
    assert 1 not in Lineage(Version.on(genes[:10], {"s": letters}), new).after


def test_changed_isoforms_keep_their_ids():
    letters, exons = random_bases(3000), [(0, 300), (600, 903), (1200, 1506), (1800, 2109)]
    forms = [exons, exons[:1] + exons[2:], [exons[0], exons[3]]]
    isoforms = [Transcript(f"old.{n}", tuple(cds)) for n, cds in enumerate(forms)]
    old = [Gene("old", "s", "+", tuple(isoforms))]
    forms = [[(30, 300), *forms[1][1:]], exons[1:3], [(30, 300), *exons[1:]]]
    new = Gene("t.g1", "t", "+", tuple(Transcript("", tuple(cds)) for cds in forms))
    earlier = Earlier(old, Version.on(old, {"s": letters}).sequences, names_of(old))
    [gene], _ = with_lasting_ids([new], {"t": mutated(letters, 0.01)}, (), earlier, None)
    assert [each.id for each in gene.transcripts] == ["old.1", "old.t1", "old.0"]


def annotate(genome, output, model, **options):
    Path(f"{output}.in").mkdir(exist_ok=True)
    fasta, _ = write_genome(Path(f"{output}.in"), genome)
    marlow.annotate(fasta, output, model=model, skip=QUICK, threads=1, **options)
    return {gene.id: gene for gene in marlow.read_annotation(f"{output}/merged.gff3")}


def test_a_run_lists_its_changes_against_an_annotation_whose_ids_it_does_not_take(small_model):
    genome, _ = synthetic_genome(5, 12, spacing=(250, 500))
    first = annotate(genome, "a", small_model)
    # The same IDs on other genes, as a gene more at the start would leave them.
    other = {"chr": genome["chr"][[*first.values()][1].span[0] - 100 :]}
    assert annotate(other, "b", small_model, diff="a").keys() < first.keys()
    marlow.diff("a", "b", "changes.tsv")
    assert Path("changes.tsv").read_text() == Path("b/changes.tsv").read_text()
    assert ("changed", "chr.g3", "chr.g2", "id") in rows_of("b/changes.tsv")
    Path("a/cds.fna").unlink()
    with pytest.raises(marlow.MarlowError, match=r"no sequence name in common.*another assembly"):
        annotate({"other": other["chr"]}, "c", small_model, diff="a/genes.gff3")
    assert not Path("c").exists()


def test_ids_tags_and_deletions_outlast_polishing(small_model):
    genome, _ = synthetic_genome(5, 30, spacing=(250, 500))
    other = OtherAssembly(genome, contigs=3, block=3000)
    first = annotate(genome, "a", small_model, locus_tag="ABC")
    untouched = {name: g for name, gene in first.items() if (g := other.untouched(gene))}
    doomed = next(name for name in untouched if not other.is_duplicated(first[name]))
    Path("ids.txt").write_text(f"# No gene\n{first[doomed].attributes['locus_tag'][0]}\n")
    options = {"locus_tag": "ABC", "delete": "ids.txt"}
    second = annotate(other.genome, "b", small_model, ids_from="a", **options)
    places = {(g.seqid, g.span): g for g in second.values()}
    found = {
        name: places[key] for name, g in untouched.items() if (key := (g.seqid, g.span)) in places
    }
    assert len(found) > 15
    for name, gene in found.items():
        assert (gene.id, gene.main.id) == (name, first[name].main.id)
        assert gene.attributes["locus_tag"] == first[name].attributes["locus_tag"]
    assert ("gone", doomed, "", "") in rows_of("b/changes.tsv")
    marlow.diff("a", "b", "changes.tsv")
    assert Path("changes.tsv").read_text() == Path("b/changes.tsv").read_text()
    # It stays deleted, even past an assembly that lacks it.
    lacking = {name: x for name, x in other.genome.items() if name != untouched[doomed].seqid}
    annotate(lacking, "c", small_model, ids_from="b", **options)
    last = annotate(genome, "d", small_model, ids_from="c")
    assert len(last) == len(first) - 1
    for run, gene in ("b", untouched[doomed]), ("d", first[doomed]):
        [rejected] = marlow.read_annotation(f"{run}/rejected.gff3")
        assert (rejected.id, rejected.span) == (doomed, gene.span)
    Path("ids.txt").write_text("typo\n")
    for more, message in ({"ids_from": "a"}, "'typo'"), ({}, "needs --ids-from"):
        with pytest.raises(marlow.MarlowError, match=message):
            annotate(genome, "e", small_model, **options, **more)


def test_genes_that_contigs_cut_short_still_get_the_source_s_ids(small_model):
    genome, genes = synthetic_genome(3, 8, spacing=(500, 700))
    source = write_genome(Path(), genome, genes)
    [letters] = genome.values()
    cut = {g.id: letters[a - 200 : b - (b - a) // 3] for g in genes for a, b in [g.span]}
    found = annotate(cut, "out", small_model, lift=source, ids_from=source[1])
    carried = [g for g in found.values() if "lifted_from" in g.attributes]
    assert [[g.id] for g in carried] == [g.attributes["lifted_from"] for g in carried] != []


def test_carried_genes_are_compared_with_their_source_and_no_stranger(small_model):
    genome, genes = synthetic_genome(3, 8, spacing=(500, 700))
    source = write_genome(Path(), genome, genes)
    [letters] = genome.values()
    cut = {g.id: letters[a - 200 : b - (b - a) // 3] for g in genes for a, b in [g.span]}
    found = annotate(cut, "out", small_model, lift=source, diff=source[1])
    carried = {(*g.attributes.get("lifted_from", [""]), g.id) for g in found.values()}
    assert {row[1:3] for row in rows_of("out/changes.tsv")} >= {x for x in carried if x[0]} != set()
    Annotation([replace(g, id=f"other{n}") for n, g in enumerate(genes)]).write("other.gff3")
    for key in "diff", "ids_from":
        with pytest.raises(marlow.MarlowError, match=r"other\.gff3: is neither of this assembly"):
            annotate(cut, "out", small_model, lift=source, **{key: "other.gff3"})


def test_carried_genes_get_the_source_s_ids_without_its_sequences(small_model):
    genome, genes = synthetic_genome(3, 20, spacing=(500, 700))
    rnas = [
        replace(gene_at(f"x{n}", seqid=g.seqid, untranslated=((at, at + 200),)), biotype=kind)
        for n, (g, kind) in enumerate(zip(genes[2:], ["tRNA", "pseudogene"], strict=False))
        for at in [g.span[1] + 100]
    ]
    source = write_genome(Path(), genome, genes)[0], "source.gff3"
    Annotation([*genes, *rnas]).write("source.gff3")
    other = OtherAssembly(genome, substitutions=0.05, contigs=2, block=4000)
    found = annotate(other.genome, "out", small_model, lift=source, ids_from="source.gff3")
    carried = [g for g in found.values() if "lifted_from" in g.attributes]
    for gene in carried:
        assert ([gene.id] == gene.attributes["lifted_from"]) != ("extra_copy" in gene.attributes)
    assert len(carried) > 15 and {"x0", "x1"} <= found.keys()
    assert {found[g.id].main.id == g.main.id for g in genes if g.id in found} == {True}
