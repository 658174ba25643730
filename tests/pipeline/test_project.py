"""Several genomes as one project: leaders and followers, orthologues, and the odd one."""

import csv
import random
import shutil
from pathlib import Path

import pytest

import marlow
from marlow.data.sequences import reverse_complement
from marlow.formats.fasta import fasta_entry
from marlow.genes.matching.genome_words import novel_stretches, share_in, sketch_of
from marlow.genes.matching.orthologues import Member, Orthologues
from marlow.genes.matching.synteny import Place
from marlow.report.findings import Finding
from marlow.report.genomes import compared
from marlow.report.results import ProjectGenome
from marlow.runs import project_genome
from marlow.runs.genome_names import named_genomes
from synthetic import synthetic_genome

SKIP = ["rna-genes", "transposons", "draw", "summary"]
FIRST, FAR, GAINED = (synthetic_genome(n, k)[0]["chr"] for n, k in ((1, 40), (2, 8), (3, 3)))
#: `far` is of another species, but for the stretch that two followers have gained.
GENOMES = {
    "first": {"chr": FIRST},
    "turned": {"one": reverse_complement(b"ACGTT" + FIRST), "two": GAINED},
    "gainer": {"chr": FIRST + GAINED},
    "half": {"chr": FIRST[: len(FIRST) // 2]},
    "far": {"chr": FAR + GAINED},
}
FILES = [f"{name}.fa" for name in GENOMES]


def write(path, genome):
    Path(path).write_text("".join(fasta_entry(name, x.decode()) for name, x in genome.items()))


def annotate(files=FILES, output="out", **options):
    options = {"model": "small.marlow", "skip": SKIP, "threads": 1, **options}
    return marlow.annotate(files, output, **options)


def rows(folder="out"):
    with Path(folder, "orthologues.tsv").open() as table:
        return list(csv.DictReader(table, delimiter="\t"))


def proteins(name):
    entries = Path("out", name, "proteins.faa").read_text().split(">")[1:]
    return {head.removesuffix(".t1"): rest for head, rest in (x.split("\n", 1) for x in entries)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small_model):
    folder = tmp_path_factory.mktemp("project")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        small_model.save("small.marlow")
        for name, genome in GENOMES.items():
            write(f"{name}.fa", genome)
        return folder, annotate()


@pytest.fixture
def results(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished[0], tmp_path / "copy"))
    return finished[1]


def test_close_genomes_differ_only_where_their_sequence_does(results):
    leaders = [each.leader for each in results.project.genomes.values()]
    assert leaders == ["", "first", "first", "first", ""]
    first, turned, gainer = (set(proteins(name).values()) for name in list(GENOMES)[:3])
    assert len(first) >= 30 and first < turned == gainer
    assert len(turned - first) >= 2
    for name in GENOMES:
        genes = marlow.read_annotation(f"out/{name}/merged.gff3")
        assert all(gene.id.startswith(f"{name}.") and gene.main.probability for gene in genes)


def test_each_gene_is_in_one_row_with_its_orthologues(results):
    every = {key: each for name in GENOMES for key, each in proteins(name).items()}
    table = rows()
    assert list(table[0]) == ["group", *GENOMES]
    assert sorted(row[name] for row in table for name in GENOMES if row[name]) == sorted(every)
    for row in table:
        assert len({every[row[name]] for name in ("first", "turned", "gainer") if row[name]}) <= 1
        assert bool(row["turned"]) == bool(row["gainer"])
    assert sum(bool(row["gainer"] and row["far"]) for row in table) >= 2
    assert not any(row["first"] and row["far"] for row in table)


def test_the_report_points_out_the_odd_one(results):
    assert [each.fact.split()[0] for each in results.project.odd if each.topic == "half"] == [
        "lacks"
    ]
    assert {each.topic for each in results.project.odd} <= {"half", "far"}
    assert (
        '<a href="./half/report.html"><b>half</b></a> lacks' in Path("out/report.html").read_text()
    )


@pytest.mark.parametrize(("rough", "odd"), [("", ""), ("b", "b"), ("bc", "a")])
def test_frameshifts_point_out_a_follower_or_else_its_leader(rough, odd):
    verdict = Finding("Frameshifts", "The assembly has many.", "Polish it.")
    genomes, orthologues = {}, Orthologues()
    for name in "abcd":
        leader = "a" * (name != "a")
        own = verdict if name in rough else None
        genomes[name] = ProjectGenome(1, 1, leader, None, bool(leader), own)
        orthologues.add(name, [Member(name, Place(name, "+", (0, 3)), 1, "", "M")], [0])
    assert "".join(each.topic for each in compared(genomes, orthologues).odd) == odd


def test_a_genome_that_is_added_in_front_changes_no_other(results, monkeypatch):
    write("new one.fa", {"chr": FIRST + b"ACGT"})
    before, annotated, usual = rows(), [], project_genome.Annotating

    def watched(plan, folder, *others):
        annotated.append(folder.name)
        return usual(plan, folder, *others)

    monkeypatch.setattr(project_genome, "Annotating", watched)
    assert annotate(["new one.fa", *FILES[::-1]]).project.genomes["new_one"].leader == "first"
    assert annotated == ["new_one"]
    assert [{key: row[key] for key in before[0]} for row in rows()] == before


def test_followers_keep_their_genes_while_their_leader_is_unreadable(results):
    before = proteins("gainer")
    Path("first.fa").write_text("not FASTA\n")
    with pytest.raises(marlow.MarlowError, match="gainer: it follows first, which failed"):
        annotate()
    assert proteins("gainer") == before and list(rows()[0]) == ["group", "far"]


def test_a_genome_with_evidence_is_predicted_in_full_and_keeps_its_rows(results):
    Path("run.yaml").write_text(
        f"model: small.marlow\nskip: {SKIP}\ngenomes:\n  first: {{sequence: first.fa}}\n"
        "  own: {sequence: gainer.fa, genes: out/gainer/genes.gff3, locus_tag: OWN}\n"
    )
    assert marlow.dry_run("run.yaml", "out")["predict first"] == "up to date"
    own = marlow.run("run.yaml", "out", threads=1).project.genomes["own"]
    assert (own.leader, own.follows) == ("first", False)
    assert "lifted_from" not in Path("out/own/genes.gff3").read_text()
    assert sum(bool(row["first"] and row["own"]) for row in rows()) == len(proteins("first"))


def test_workers_give_the_same_files(results):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(processes=False, protocol="tcp://", **options) as cluster,
        marlow.cluster(cluster.scheduler_address),
    ):
        annotate(FILES[:2], "dask")
    annotate(FILES[:3], "forked", threads=2)
    for folder in "dask", "forked":
        file = "turned/merged.gff3"
        assert Path(folder, file).read_text() == Path("out", file).read_text()


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (FILES, {"keep": "first.fa"}, "'keep' can be of one genome only.*run file"),
        (FILES, {"locus_tag": "ABC"}, "'locus_tag' can be of one genome only"),
        (FILES, {"evidence": marlow.Evidence(proteins="far.fa")}, "'proteins' can be of one"),
        (FILES[:1] * 2, {}, "would both be called"),
        (["first.fa", "absent.fa"], {}, "absent.fa"),
        ({"a b": "first.fa", "a_b": "far.fa"}, {}, "id_prefix 'a_b', as a b does"),
        ({"orthologues.tsv": "first.fa"}, {}, "would collide"),
    ],
)
def test_mistakes_are_refused_before_any_work(results, files, options, message):
    with pytest.raises(marlow.MarlowError, match=message):
        annotate(files, "new", **options)
    assert not Path("new").exists()


def test_genomes_are_named_after_their_files(finished):
    paths = map(Path, ["a/genome.fa", "b/Genome.fna.gz", "x/-é; =1,2.fa", "y/first.fa"])
    assert list(named_genomes([Path("x.fa.bgz")], finished[0] / "out")) == ["x"]
    names = named_genomes([*paths, finished[0] / "first.fa"], finished[0] / "out")
    assert list(names) == ["a-genome", "b-Genome", "é_1_2", "y-first", "first"]


def test_novel_stretches_are_those_that_are_new_or_copied_or_doubted():
    rng = random.Random(0)
    old, new = (bytes(rng.choices(b"ACGT", k=size)) for size in (50_000, 1000))
    changed = bytearray(old)
    changed[::100] = b"A" * 500
    genome = {"a": reverse_complement(bytes(changed)), "b": new}
    assert share_in(sketch_of(genome.values()), sketch_of([old])) == pytest.approx(0.81, abs=0.05)
    assert share_in(sketch_of([new]), sketch_of([old])) == 0
    [(name, [(start, end)])] = novel_stretches(genome, [old]).items()
    assert name == "b" and start < 100 and end > 900
    assert list(novel_stretches({"a": old, "b": old[:900]}, [old])) == ["a", "b"]
    assert list(novel_stretches({"a": old}, [old], [old[:900]])) == ["a"]


def test_neighbours_tell_identical_proteins_apart():
    rng = random.Random(0)
    a, b, c, twin = ("".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=200)) for _ in range(4))

    def members(**sequences):
        return [
            Member(f"{name}{n}", Place(name, "+", (1000 * n, 1000 * n + 600)), 200, "", each)
            for name, own in sequences.items()
            for n, each in enumerate(own)
        ]

    orthologues = Orthologues()
    orthologues.add("one", members(x=[a, twin], y=[b, twin]), range(4))
    assert orthologues.groups_of(members(y=[b, twin], x=[a, twin, c]), "", 1) == [2, 3, 0, 1, 4]
