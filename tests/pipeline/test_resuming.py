import hashlib
import json
import shutil

import pytest

import marlow
from marlow.journal import JOURNAL, RESULTS, Owner, holding
from marlow.pipeline.engine import FAILS
from marlow.report import writing
from marlow.runs.comparing import Evaluate, Train
from synthetic import synthetic_genome, write_genome

RUN = """\
genomes:
  a: {sequence: a/genome.fa, reference: a/reference.gff3}
  b: {sequence: b/genome.fa}
training: {sequence: t/genome.fa, annotation: t/reference.gff3}
models: conrad-g
output: out
"""
A, B = (f"out/genomes/{name}/genes/conrad-g.gff3" for name in "ab")
TASKS = ["train conrad-g", "predict a/conrad-g", "evaluate a/conrad-g", "predict b/conrad-g"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    for seed, (name, genes) in enumerate({"t": 30, "a": 5, "b": 5}.items()):
        (folder / name).mkdir()
        write_genome(folder / name, *synthetic_genome(seed, genes))
    (folder / "run.yaml").write_text(RUN)
    run(folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def run(folder):
    return marlow.run(folder / "run.yaml", threads=1)


def to_do(folder, **options):
    states = marlow.dry_run(folder / "run.yaml", **options)
    return [task for task, state in states.items() if state != "up to date"]


def append(path, text):
    path.write_text(path.read_text() + text)


def test_the_manifest_describes_the_run(finished):
    manifest = json.loads((finished / "out/manifest.json").read_text())
    assert (manifest["format"], manifest["seed"], manifest["failed"]) == (1, 0, {})
    assert (len(manifest["inputs"]), len(manifest["outputs"])) == (6, 5)
    for name, sha in (manifest["inputs"] | manifest["outputs"]).items():
        assert hashlib.sha256((finished / "out" / name).read_bytes()).hexdigest() == sha
    assert manifest["config"]["models"]["conrad-g"]["features"]
    assert manifest["plugins"]["evaluator burset-guigo"].startswith("marlow ")


def test_a_rerun_does_nothing_and_reports_the_same(folder, monkeypatch):
    for step in ("comparing.train", "applying.Annotating", "comparing.evaluate"):
        monkeypatch.setattr(f"marlow.runs.{step}", lambda *_, **__: pytest.fail("redone"))
    before = json.loads((folder / "out/report.json").read_text())
    results = run(folder)
    after = json.loads((folder / "out/report.json").read_text())
    assert (after["models"], after["genomes"]) == (before["models"], before["genomes"])
    direct = marlow.evaluate(folder / "a/reference.gff3", folder / A, genome=folder / "a/genome.fa")
    recalled = results.genomes["a"]["conrad-g"].evaluations
    assert all(verdict.summary for verdict in recalled.values())
    for name, verdict in direct.items():  # The file's probabilities are rounded.
        assert recalled[name].metrics == pytest.approx(verdict.metrics, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("changed", "tasks"),
    [
        ("run.yaml", []),
        ("t/genome.fa", TASKS),
        ("a/genome.fa", TASKS[1:3]),
        ("a/reference.gff3", TASKS[2:3]),
        ("b/genome.fa", TASKS[3:]),
    ],
)
def test_a_change_is_followed_only_where_it_matters(folder, changed, tasks):
    append(folder / changed, "\n")
    assert to_do(folder) == tasks


def test_the_seed_and_plugin_versions_count(folder, monkeypatch):
    assert to_do(folder, seed=1) == TASKS
    monkeypatch.setattr("marlow.pipeline.keys.version_of", lambda _: "other 2")
    assert to_do(folder) == TASKS


def test_a_dry_run_writes_nothing(folder):
    assert to_do(folder, output=folder / "new") == TASKS
    assert not (folder / "new").exists()


def test_what_a_kill_leaves_is_mended(folder, finished):
    scratch = (folder / B).rename((folder / B).with_name(".123.conrad-g.gff3"))
    (own := scratch.with_name(".notes.conrad-g.gff3")).touch()
    append(folder / "out" / JOURNAL, '{"step":"pre')
    run(folder)
    assert (folder / B).read_bytes() == (finished / B).read_bytes()
    assert (scratch.exists(), own.exists(), to_do(folder)) == (False, True, [])


def test_an_unreadable_genome_does_not_cost_the_others(folder):
    (folder / "a/genome.fa").write_text("not FASTA <b>\n")
    (folder / B).unlink()
    assert marlow.dry_run(folder / "run.yaml")[TASKS[1]].startswith(FAILS)
    with pytest.raises(marlow.MarlowError, match=r"1 of 2 genomes failed.*\n  a: .*genome.fa"):
        run(folder)
    assert to_do(folder) == TASKS[1:3]
    assert "a failed:" in (folder / "out" / writing.HTML_REPORT).read_text()


def test_a_failed_genome_keeps_its_genes_until_newer_ones_appear(folder):
    (folder / "a/genome.fa").write_text("not FASTA\n")
    for seed, kept in (0, True), (1, False):
        with pytest.raises(marlow.MarlowError, match="1 of 2 genomes failed"):
            marlow.run(folder / "run.yaml", seed=seed, threads=1)
        assert (folder / A).exists() == kept


def test_a_run_that_fails_at_once_changes_nothing(folder, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    append(folder / "t/genome.fa", "\n")
    before = contents()
    monkeypatch.setattr(Train, "compute", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(folder)
    assert contents() == before


def test_a_crash_in_one_genome_does_not_cost_the_others(folder, monkeypatch):
    append(folder / "a/reference.gff3", "\n")
    (folder / B).unlink()
    monkeypatch.setattr(Evaluate, "compute", lambda *_: 1 / 0)
    with pytest.raises(marlow.MarlowError, match="a: ZeroDivisionError"):
        run(folder)
    assert to_do(folder) == TASKS[2:3]


@pytest.mark.parametrize("name", [A, "out/report.html", f"out/{JOURNAL}"])
def test_the_users_files_are_never_replaced(folder, name):
    (folder / name).write_text("mine")
    with pytest.raises(marlow.MarlowError, match="choose another"):
        run(folder)
    assert (folder / name).read_text() == "mine"


def test_two_runs_cannot_share_a_folder(folder):
    with (
        holding(folder / "out", Owner("run", folder / "run.yaml"), []),
        pytest.raises(marlow.MarlowError, match="another run is using"),
    ):
        run(folder)
    (other := folder / "other.yaml").write_text(RUN.replace("b/genome", "t/genome"))
    with pytest.raises(
        marlow.MarlowError, match=r"holds the results of `marlow run` on .*run.yaml"
    ):
        marlow.run(other)


@pytest.mark.parametrize(("name", "message"), [("../b", "folder's"), ("A", "two entries")])
def test_names_must_suit_folders(folder, name, message):
    (folder / "run.yaml").write_text(RUN.replace("  b:", f"  {name}:"))
    with pytest.raises(marlow.MarlowError, match=message):
        run(folder)


def test_long_results_do_not_pile_up(tmp_path):
    owner = Owner("run", tmp_path / "run.yaml")
    for key in "abc":
        with holding(tmp_path, owner, []) as journal:
            journal.finish("predict", key, [], [key] * 50_000)
    assert (tmp_path / JOURNAL).stat().st_size < 1000
    (stored,) = (tmp_path / RESULTS).iterdir()
    with holding(tmp_path, owner, []) as journal:
        assert journal.has_finished("predict", "c")
        assert journal.resume("predict") == ["c"] * 50_000
        stored.write_text("[")
        assert not journal.has_finished("predict", "c")
