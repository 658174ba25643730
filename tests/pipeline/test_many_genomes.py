"""A run file with `genomes` and no models to compare."""

import gc
import json
import shutil
import weakref
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

import marlow
from marlow.genes.assembly.preparation import Assembly
from marlow_plugins.steps import genes, prediction
from synthetic import synthetic_genome, write_genome

SKIP = ["rna-genes", "transposons", "mask-repeats"]
RUN = f"""\
genomes:
  a: {{sequence: a/genome.fa, reference: a/reference.gff3, locus_tag: AAA}}
  b: {{sequence: b/genome.fa, keep: b/reference.gff3}}
model: small.marlow
locus_tag: ALL
skip: {SKIP}
output: out
"""
COMPARING = RUN.replace(", keep: b/reference.gff3", "").partition("model:")[0]
COMPARING += "trained_models: small.marlow\noutput: compared\n"


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small_model):
    folder = tmp_path_factory.mktemp("many")
    for seed, name in enumerate("ab", 1):
        (folder / name).mkdir()
        write_genome(folder / name, *synthetic_genome(seed, 5))
    small_model.save(folder / "small.marlow")
    (folder / "run.yaml").write_text(RUN)
    marlow.run(folder / "run.yaml", threads=1)
    return folder


@pytest.fixture(autouse=True)
def copied(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "copy"))


def run(text=RUN):
    Path("run.yaml").write_text(text)
    return marlow.run("run.yaml", threads=1)


def stop(*_, **__):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("name", "options"),
    [("a", {"locus_tag": "AAA"}), ("b", {"locus_tag": "ALL", "keep": "b/reference.gff3"})],
)
def test_each_genome_has_the_files_of_annotate(name, options):
    alone = marlow.annotate(
        f"{name}/genome.fa", "alone", model="small.marlow", skip=SKIP, id_prefix=name, **options
    )
    assert "merged.gff3" in alone.outputs
    for file in alone.outputs:
        assert Path("out", name, file).read_text() == Path("alone", file).read_text()
    assert marlow.dry_run(f"out/{name}/run.yaml")["predict"] == "up to date"


def test_the_report_and_the_manifest_cover_them_all(monkeypatch):
    monkeypatch.setattr(prediction, "predict_genes", stop)
    results = run()
    [a], [b] = (results.genomes[name].values() for name in "ab")
    judged = marlow.evaluate("a/reference.gff3", "out/a/genes.gff3")["burset-guigo"]
    assert a.evaluations["Accuracy: burset-guigo"].metrics == judged.metrics
    assert b.genes == len(marlow.read_annotation("out/b/genes.gff3"))
    files = {p.relative_to("out") for p in Path("out").rglob("*") if p.is_file()}
    assert files - set(results.outputs) == {Path(name, "marlow.journal") for name in "ab"}
    assert "b/genes.gff3" in json.loads(Path("out/manifest.json").read_text())["outputs"]
    assert '"./b/report.html">b<' in Path("out/report.html").read_text()
    assert Draft202012Validator(marlow.json_schema("run")).is_valid(YAML(typ="safe").load(RUN))


def test_a_bad_genome_keeps_its_results_and_costs_no_other():
    earlier = Path("out/a/genes.gff3").read_text()
    Path("a/genome.fa").write_text("not FASTA\n")
    Path("run.yaml").write_text(
        text := RUN.replace("model:", "  c: {sequence: b/genome.fa, locus_tag: CCC}\nmodel:")
    )
    states = marlow.dry_run("run.yaml")
    assert states["annotate a"].startswith("fails: ")
    assert (states["predict b"], states["predict c"]) == ("up to date", "to do")
    with pytest.raises(marlow.MarlowError, match=r"1 of 3 genomes failed.*\n  a: .*genome.fa"):
        run(text)
    assert len(marlow.read_annotation("out/c/genes.gff3")) >= 5
    assert Path("out/a/genes.gff3").read_text() == earlier


@pytest.mark.parametrize("text", [RUN + "seed: 1\n", COMPARING])
def test_one_genome_is_in_memory_at_a_time(text, monkeypatch):
    held, usual = [], Assembly.of

    def watched(entries):
        assert [each() for each in held] == [None] * len(held)
        held.append(weakref.ref(assembly := usual(entries)))
        return assembly

    monkeypatch.setattr(Assembly, "of", watched)
    gc.disable()  # A collection may never come in time.
    try:
        run(text)
    finally:
        gc.enable()
    assert len(held) == 2


def test_a_comparison_gives_the_genes_of_predict_and_resumes_within_a_genome(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(genes.WriteGenes, "apply", stop)
        run(COMPARING.replace("  b:", "#"))
    monkeypatch.setattr(prediction, "predict_genes", stop)
    run(COMPARING.replace("  b:", "#"))
    marlow.predict("a/genome.fa", "small.marlow", "g.gff3", proteins="p.faa", locus_tag="AAA")
    for ours, theirs in ("genes/small.gff3", "g.gff3"), ("proteins/small.faa", "p.faa"):
        assert Path("compared/genomes/a", ours).read_text() == Path(theirs).read_text()
    assert not Path("compared/.marlow-waiting").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("keep:", "kep:", "line 3: genomes.b.kep: .*did you mean 'keep'"),
        ("b/reference", "b/absent", "line 3: genomes.b.keep: there is no file"),
        ("b/genome", "b/absent", "line 3: genomes.b.sequence: there is no file"),
        ("model:", "modle:", "line 4: modle: .*did you mean 'model'"),
        ("small.marlow", "fungy", "line 4: .*did you mean 'fungi'"),
        ("AAA", "ALL", "line 3: genomes.b: has the locus_tag 'ALL', as a does"),
        ("  b:", "  A:", "two entries are called 'a'"),
        ("  b:", "  report.html:", "would collide"),
        ("  b:", "  ../b:", "line 3: .*its folder's"),
        ("  b: {", "  b: 3\n  c: {", "line 3: genomes.b: expected lines"),
        ("model:", "genome: {sequence: a/genome.fa}\nmodel:", "not both"),
    ],
)
def test_mistakes_are_refused_before_any_work(old, new, message):
    with pytest.raises(marlow.MarlowError, match=message):
        run(RUN.replace(old, new).replace("output: out", "output: new"))
    assert not Path("new").exists()
