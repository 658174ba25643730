import itertools
from dataclasses import replace
from pathlib import Path

import pytest
from Bio import Align, AlignIO, SeqIO

import marlow
from marlow.api import Annotation, Step
from marlow.genes.model.model_file import load_model_file
from marlow.pipeline.ordering import in_order
from marlow.pipeline.step import Task
from marlow.testing import check_step
from marlow_plugins.steps import genes, merging, models, prediction
from small_inputs import write_small_inputs
from synthetic import synthetic_genome, write_genome


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(write_small_inputs(tmp_path))


def results(folder):
    return [Path(folder, name).read_bytes() for name in ("genes.gff3", "merged.gff3", "cds.fna")]


def annotate(output="out", **options):
    return marlow.annotate("test.fa", output, threads=1, **options)


def stop(*_, **__):
    raise KeyboardInterrupt


def test_a_stopped_annotation_resumes_and_keeps_the_earlier_one(small_model, monkeypatch):
    annotate("whole", model=small_model)
    annotate(model="fungi")
    earlier = results("out")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(models, "self_train", lambda *_, **__: small_model)
        patch.setattr(merging, "merge_gff3", stop)
        annotate()
    assert results("out") == earlier and not Path("out/model.marlow").exists()
    monkeypatch.setattr(models, "self_train", stop)
    monkeypatch.setattr(prediction, "predict_genes", stop)
    assert annotate().self_trained
    assert results("out") == results("whole") != earlier
    assert marlow.Model.load("out/model.marlow").weights == small_model.weights
    assert not list(Path("out").glob(".*"))


def test_the_written_run_file_gives_the_same_and_can_be_edited():
    annotate(model="fungi", locus_tag="ABC", skip="draw")
    assert marlow.dry_run("out/run.yaml")["predict"] == "up to date"
    assert marlow.run("out/run.yaml", "again", threads=1).loci == []
    assert results("again") == results("out")
    edited = Path("out/run.yaml").read_text() + "gtf: true\nreference: ../test.gff3\n"
    Path("out/run.yaml").write_text(edited)
    report = marlow.run("out/run.yaml", threads=1)
    assert "genes.gtf" in report.outputs and "Accuracy: burset-guigo" in report.evaluations
    assert Path("out/run.yaml").read_text() == edited


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("skip: predcit", "line 2: .*did you mean 'predict'"),
        ("skip: predict", "needs 'genes', which no step gives"),
        ("confg: default", "line 2: .*did you mean 'config'"),
        ("steps: [predict: {a: 1}]", "unknown option 'a'"),
        ("steps: [predic]\ngtf: true", "did you mean 'predict'"),
        ("model: fungi\nconfig: default", "give only one"),
    ],
)
def test_mistakes_are_refused_before_any_work(keys, message):
    Path("mine.yaml").write_text(f"genome: {{sequence: test.fa}}\n{keys}\n")
    with pytest.raises(marlow.MarlowError, match=message):
        marlow.run("mine.yaml", "out")
    assert not Path("out").exists()


def test_a_value_is_made_then_changed_then_read():
    declared = {"make": ("", "x"), "a": ("x", "x"), "b": ("x", "x"), "read": ("x", "")}
    for names in itertools.permutations(declared):
        tasks = [Task(name, Step(), *declared[name]) for name in names]
        changers = [name for name in names if name in ("a", "b")]
        assert [task.name for task in in_order(tasks, ())] == ["make", *changers, "read"]
    with pytest.raises(marlow.MarlowError, match="wait for each other"):
        in_order([Task("a", Step(), "x", "y"), Task("b", Step(), "y", "x")], ())


def test_config_sets_the_features_of_the_self_trained_model(default_model, tmp_path):
    write_genome(tmp_path, *synthetic_genome(4, 60))
    default_model.save("start.marlow")
    Path("own.yaml").write_text("extends: conrad-g\nfeatures: [repeats]\n")
    found = marlow.annotate("genome.fa", config="own.yaml", start_from="start.marlow", threads=1)
    assert found.model.config.features == load_model_file("own.yaml").features
    assert marlow.evaluate("reference.gff3", found)["burset-guigo"].metrics["gene_f1"] > 85


def test_a_model_file_extends_another():
    Path("a.yaml").write_text("extends: default\nremove: repeats\nfeatures: [lengths]\nfolds: 3\n")
    Path("b.yaml").write_text("extends: a.yaml\nremove: [tracks]\n")
    default, own = load_model_file("default"), load_model_file("b.yaml")
    kept = [each.name for each in default.features if each.name not in ("repeats", "tracks")]
    assert [each.name for each in own.features] == [*kept, "lengths"]
    assert (own.folds, own.trainer) == (3, default.trainer)
    for text, message in [("b.yaml", "extend each other"), ("default\nremove: x", "line 2")]:
        Path("a.yaml").write_text(f"extends: {text}\n")
        with pytest.raises(marlow.MarlowError, match=message):
            load_model_file("a.yaml")


class Named(Step):
    name = "named"
    needs = gives = ("genes",)

    def compute(self, run) -> dict[str, tuple[str, ...]]:
        return {gene.id: (gene.id.upper(),) for gene in run.genes}

    def apply(self, run, result):
        run.genes = Annotation([replace(g, attributes={"Name": result[g.id]}) for g in run.genes])


class Untyped(Named):
    def compute(self, run):
        return super().compute(run)


class Undeclared(Named):
    def check(self, run):
        return run.genome


def test_the_check_of_steps():
    for step in Named(), prediction.Predict(), genes.WriteGenes():
        check_step(step)
    for step, rule in (Untyped(), "resuming"), (Undeclared(), "must list 'genome'"):
        with pytest.raises(AssertionError, match=rule):
            check_step(step)


def test_records_give_the_genes_of_their_file(small_model):
    before = set(Path().iterdir())
    records = SeqIO.to_dict(SeqIO.parse("test.fa", "fasta"))
    found = marlow.predict(SeqIO.parse("test.fa", "fasta"), small_model, threads=1)
    assert list(marlow.annotate(records, model=small_model, threads=1)) == list(found) != []
    verdicts = marlow.evaluate("test.gff3", found, genome=records)
    assert set(Path().iterdir()) == before
    assert marlow.predict("test.fa", small_model, "g.gff3", threads=1) == len(found)
    assert marlow.validate(records, "g.gff3") == marlow.validate("test.fa", "g.gff3")
    by_file = marlow.evaluate("test.gff3", "g.gff3", genome="test.fa")
    assert verdicts["burset-guigo"].metrics == by_file["burset-guigo"].metrics


def test_alignments_give_the_scores_of_their_file():
    expected = marlow.score_rna("windows.maf", tool="mfe", threads=1)
    assert len(expected) == 4
    for objects in AlignIO.parse("windows.maf", "maf"), Align.parse("windows.maf", "maf"):
        assert marlow.score_rna(objects, tool="mfe", threads=1) == expected
    one = next(AlignIO.parse("windows.maf", "maf"))
    assert marlow.score_rna(one, tool="mfe", threads=1) == expected[:1]


def test_objects_train_the_model_of_their_files():
    options = {"config": "conrad-g", "threads": 1}
    known = marlow.read_annotation("train.gff3", "train.fa")
    marlow.train(SeqIO.parse("train.fa", "fasta"), known, **options).save("a.marlow")
    marlow.train("train.fa", "train.gff3", **options).save("b.marlow")
    assert Path("a.marlow").read_bytes() == Path("b.marlow").read_bytes()


def test_an_offered_value_is_followed_for_changes_and_no_further():
    def to_do(keys):
        Path("edited.yaml").write_text(f"genome: {{sequence: test.fa}}\n{steps}{keys}\n")
        states = marlow.dry_run("edited.yaml", "out")
        return [name for name in ("find-code", "predict") if states[name] == "to do"]

    steps = "steps: [load-model, find-code, read-evidence, self-train, predict, write-genes]\n"
    steps += "start_from: fungi\n"
    Path("ciliate.yaml").write_text("extends: default\ngrammar: {genetic_code: 6}\n")
    assert to_do("") == ["find-code", "predict"]
    marlow.run("edited.yaml", "out", threads=1)
    assert to_do("locus_tag: ABC") == []
    assert to_do("config: default") == ["predict"]
    assert to_do("config: ciliate.yaml") == ["find-code", "predict"]
