import json

import pytest

import marlow
from marlow.evidence.aligning import raw_files
from marlow.formats.yaml_file import load_yaml
from marlow.genes.training.supervised import Training
from marlow.journal import RESULTS
from marlow.pipeline.keys import paths_in
from marlow.runs.run_file import RunFile
from marlow.runs.running import DEMO
from small_inputs import RUN, write_small_inputs
from synthetic import synthetic_genome, write_genome
from transcript_files import write_transcripts


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return marlow.run(write_small_inputs(tmp_path_factory.mktemp("run")) / "run.yaml", threads=1)


@pytest.fixture
def inputs(tmp_path):
    return write_small_inputs(tmp_path)


def run_text(folder, text, **options):
    (folder / "run.yaml").write_text(text)
    return marlow.run(folder / "run.yaml", threads=1, **options)


def test_a_run_writes_what_it_lists_and_nothing_else(finished):
    files = [p for p in finished.folder.rglob("*") if p.is_file() and p.parent.name != RESULTS]
    assert {path.relative_to(finished.folder) for path in files} == set(finished.outputs)
    assert sorted(map(str, finished.outputs)) == [
        "genes/conrad-g.gff3",
        "manifest.json",
        "marlow.journal",
        "models/conrad-g.marlow",
        "proteins/conrad-g.faa",
        "report.html",
        "report.json",
        "rna/windows.zrnafold.tsv",
    ]


def test_the_report_agrees_with_the_outputs(finished):
    out = finished.folder
    report = json.loads((out / "report.json").read_text())
    [model], [rna] = report["models"], report["rna"]
    prediction, genes = model["prediction"], out / "genes/conrad-g.gff3"
    assert prediction["genes"] == genes.read_text().count("\tgene\t")
    assert prediction["genes"] == (out / "proteins/conrad-g.faa").read_text().count(">")
    verdict = marlow.evaluate(out.parent / "test.gff3", genes, genome=out.parent / "test.fa")
    assert prediction["evaluations"]["burset-guigo"]["metrics"] == verdict["burset-guigo"].metrics
    assert verdict["burset-guigo"].metrics["exon_f1"] > 30
    assert model["weights"] == marlow.Model.load(out / "models/conrad-g.marlow").weights
    assert rna["blocks"] == rna["scored"] == sum(rna["bin_counts"]) == 4
    assert f"{rna['highest']:.4f}" in (out / "rna/windows.zrnafold.tsv").read_text()


def test_a_trained_model_gives_the_same_genes_without_a_reference(finished, inputs):
    model = finished.folder / "models/conrad-g.marlow"
    text = f"genome: {{sequence: test.fa}}\ntrained_models: {model}\n"
    again = run_text(inputs, text, output=inputs / "again")
    genes = "genes/conrad-g.gff3"
    assert (again.folder / genes).read_text() == (finished.folder / genes).read_text()
    assert again.models[0].training_seconds is None
    assert again.models[0].prediction.evaluations == {}


def test_own_model_file_is_found_beside_the_run_file(inputs):
    (inputs / "mine.yaml").write_text((DEMO.parents[1] / "conrad-g.yaml").read_text())
    training = "training: {sequence: train.fa, annotation: train.gff3, genetic_code: 12}"
    results = run_text(inputs, f"{training}\nmodels: [mine.yaml]\noutput: out\n")
    assert marlow.Model.load(inputs / "out/models/mine.marlow").genetic_code == 12
    assert results.models[0].prediction is None


def test_each_model_gets_its_evidence_and_transcripts_judge_them_all(tmp_path):
    genome, genes = synthetic_genome(0, 30)
    write_genome(tmp_path, genome, genes)
    transcripts = write_transcripts(tmp_path, genes)
    both = "sequence: genome.fa, transcripts: transcripts.bed"
    text = f"genome: {{{both}}}\ntraining: {{{both}, annotation: reference.gff3}}\n"
    results = run_text(tmp_path, text + "models: [conrad-g, conrad-ce-1]\noutput: out\n")
    assert transcripts in results.inputs
    for model, kinds in zip(results.models, [(), ("transcripts",)], strict=True):
        assert model.evidence == model.prediction.evidence == kinds
        assert list(model.prediction.evaluations) == ["transcript-agreement"]


def test_a_model_is_the_same_whether_or_not_it_shares_a_sieve(finished, inputs, monkeypatch):
    trained, usual = [], Training._site_sieve
    monkeypatch.setattr(Training, "_site_sieve", lambda *args: trained.append(1) or usual(*args))
    run_text(inputs, RUN.replace("[conrad-g]", "[conrad-c, conrad-g]"))
    name = "models/conrad-g.marlow"
    assert (inputs / "out" / name).read_bytes() == (finished.folder / name).read_bytes()
    assert len(trained) == 1


def test_checking_a_run_aligns_nothing(inputs, monkeypatch):
    monkeypatch.setattr(raw_files, "align", lambda *_: pytest.fail("aligned"))
    (inputs / "near.faa").write_text(">p\n" + "MKLVEFQHIP" * 10 + "\n")
    text = "genome: {sequence: test.fa, proteins: near.faa}\ntrained_models: fungi\noutput: out\n"
    (inputs / "run.yaml").write_text(text)
    assert "to do" in marlow.dry_run(inputs / "run.yaml").values()


def test_the_seed_of_the_call_replaces_that_of_the_file(inputs):
    def scores(in_file, in_call):
        run_text(inputs, RUN[RUN.index("rna:") :] + f"seed: {in_file}\n", seed=in_call)
        return (inputs / "out/rna/windows.zrnafold.tsv").read_text()

    assert scores(5, 0) == scores(0, None) != scores(5, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reference:", "referense:", "run.yaml, line 3: .*did you mean 'reference'"),
        ("test.gff3", "tset.gff3", "run.yaml, line 3: .*no file .*tset.gff3"),
        ("conrad-g", "konrad-g", "run.yaml, line 7: .*did you mean 'conrad-g'"),
        ("conrad-g", "conrad-g, conrad-g", "two entries are called 'conrad-g'"),
        ("conrad-g", "{a: b}", "line 7: .*expected a name or a path"),
        ("conrad-g", "conrad-se", "conrad-se: .*needs transcripts"),
        ("models:", "  proteins: test.gff3\nmodels:", "none of the models reads proteins"),
        ("models:", "  tree: test.fa\nmodels:", "line 4: .*only with an alignment"),
        ("training:", "  tracks: {a: no.bed}\ntraining:", "line 4: .*no file"),
        ("zrnafold", "zrnafld", "line 11: .*did you mean 'zrnafold'"),
        ("shuffles", "shufles", "line 11: .*did you mean 'shuffles'"),
        ("models:", "  genetic_code: 99\nmodels:", "line 7: .*unknown genetic code 99"),
        ("output: out", "trained_models: [test.fa]", "line 12: .*test.fa"),
        ("models: [conrad-g]", "", "'training' needs 'models'"),
        ("output: out", "output: results\\out", "line 12: .*not a backslash"),
        ("output: out", "", "no folder to write to"),
        ("output: out", "output: test.fa", "cannot write"),
        ("test.gff3", "train.gff3", "no sequence name in common"),
        ("test.fa", "test.gff3", "test.gff3"),
        ("windows.maf", "test.gff3", "test.gff3, line"),
        (RUN, "seed: 1", "nothing to do"),
    ],
)
def test_mistakes_are_refused_before_any_work(inputs, old, new, message):
    before = set(inputs.iterdir())
    with pytest.raises(marlow.MarlowError, match=message):
        run_text(inputs, RUN.replace(old, new))
    assert set(inputs.iterdir()) == before


def test_an_output_never_replaces_an_input(inputs):
    (inputs / "genes").mkdir()
    reference = (inputs / "test.gff3").rename(inputs / "genes/conrad-g.gff3")
    before = reference.read_text()
    with pytest.raises(marlow.MarlowError, match="input"):
        run_text(inputs, RUN.replace("test.gff3", "genes/conrad-g.gff3"), output=inputs)
    assert reference.read_text() == before


def test_the_demo_is_valid_and_small():
    plan = load_yaml(DEMO, RunFile)
    assert len(plan.models) > 1
    assert sum(path.stat().st_size for path in paths_in(dict(plan))) < 3_000_000
