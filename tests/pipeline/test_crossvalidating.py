import json
import re
from dataclasses import replace

import pytest

import marlow
from marlow.experiments.crossval import Experiment
from marlow.formats.yaml_file import load_yaml
from marlow.runs.run_file import RunFile
from marlow.runs.running import DEMO
from synthetic import synthetic_genome, write_genome

RUN = """\
training: {sequence: genome.fa, annotation: reference.gff3}
models: [conrad-g, conrad-c]
crossval: {sizes: [10, 20], replicates: 2, padded: true}
output: out
"""


@pytest.fixture
def run_file(tmp_path):
    write_genome(tmp_path, *synthetic_genome(0, 35))
    (tmp_path / "run.yaml").write_text(RUN)
    return tmp_path / "run.yaml"


def untimed(trials):
    return [replace(trial, training_cpu_seconds=0) for trial in trials]


def test_a_stopped_run_resumes_and_gives_the_trials_of_crossval(run_file, monkeypatch):
    trials = Experiment.trials

    def stopping(self, families, sizes, threads):
        if sizes == [20]:
            raise KeyboardInterrupt
        return trials(self, families, sizes, threads)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Experiment, "trials", stopping)
        marlow.run(run_file, threads=1)
    assert list(marlow.dry_run(run_file).values()) == ["up to date", "to do"]

    results, folder = marlow.run(run_file, threads=1), run_file.parent
    options = {"configs": ["conrad-g", "conrad-c"], "sizes": [10, 20], "replicates": 2}
    inputs = folder / "genome.fa", folder / "reference.gff3"
    direct = marlow.crossval(*inputs, folder / "direct", **options, padded=True, threads=1)
    assert untimed(results.crossval.trials) == untimed(direct.trials)
    assert min(trial.test["gene_f1"] for trial in direct.trials if trial.size == 20) > 60
    assert len(json.loads((folder / "out/report.json").read_text())["crossval"]["trials"]) == 8
    assert "Generalisation gap" in (folder / "out/report.html").read_text()

    for old, new, states in [
        ("[10, 20]", "[10, 15]", ["up to date", "to do"]),
        ("replicates: 2", "replicates: 3", ["to do"] * 2),
        ("padded: true", "padded: false", ["to do"] * 2),
        ("reference.gff3}", "reference.gff3, genetic_code: 12}", ["to do"] * 2),
    ]:
        run_file.write_text(RUN.replace(old, new).replace("[10, 20]", "[10, 11]"))
        assert list(marlow.dry_run(run_file).values()) == states


def test_a_bare_key_takes_the_defaults(run_file):
    run_file.write_text(re.sub("crossval:.*", "crossval:", RUN))
    assert load_yaml(run_file, RunFile).crossval.replicates == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("20]", "30]", "35 usable genes, sizes go from 10 to 25, not 30"),
        ("replicates", "replicas", "line 3: .*did you mean 'replicates'"),
        ("models: [conrad-g, conrad-c]", "", "'crossval' needs 'models'"),
        ("output:", "genome: {sequence: genome.fa}\noutput:", "leave out 'genome'"),
    ],
)
def test_mistakes_are_refused_before_any_work(run_file, old, new, message):
    run_file.write_text(RUN.replace(old, new))
    with pytest.raises(marlow.MarlowError, match=message):
        marlow.run(run_file)
    assert not (run_file.parent / "out").exists()


@pytest.mark.parametrize("path", sorted(DEMO.parents[1].glob("runs/conrad-*.yaml")))
def test_the_shipped_runs_load_and_have_the_papers_replicates(path, tmp_path):
    for name in re.findall(r"\$DATA/(\S+)", path.read_text()):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    plan = load_yaml(path, RunFile, data=tmp_path)
    assert plan.genome or plan.crossval.replicates == 10
