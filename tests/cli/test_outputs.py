"""No command loses a file, mixes results, or leaves some of its outputs."""

import gzip
import json
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

import marlow
from marlow.runs import annotating
from marlow.runs.running import DEMO

PREDICT = "predict test.fa -m small.marlow --threads 1"
ANNOTATE = "annotate test.fa -m small.marlow --threads 1 -o out"
SCAN = "rna scan windows.maf --tool mfe --threads 1 -o out"
#: Each ends with the option that names a file.
FILES = [
    f"{PREDICT} -o",
    f"{PREDICT} --locus-tag ABC -o",
    f"{PREDICT} --gtf -o",
    f"{PREDICT} -o - --proteins-out",
    f"{PREDICT} -o - --cds-out",
    f"{PREDICT} --locus-tag ABC -o - --proteins-out",
    "train train.fa train.gff3 --config conrad-g --threads 1 -o",
    "extract windows.maf regions.bed -o",
    "shuffle windows.maf -n 1 --threads 1 -o",
    "rna score windows.maf --tool mfe --threads 1 -o",
]
FOLDERS = [
    ANNOTATE,
    SCAN,
    "rna benchmark windows.maf --tool mfe -n 2 --threads 1 -o out",
    "crossval train.fa train.gff3 --config conrad-g --sizes 20 --replicates 1 --threads 1 -o out",
    "run small.yaml --threads 1 -o out",
]
RUN = "genome: {sequence: test.fa, gtf: true}\ntrained_models: small.marlow\n"


@pytest.fixture
def attempt(command, small_model):
    """Gives 0, or the message."""
    small_model.save("small.marlow")
    Path("small.yaml").write_text(RUN)
    name, start, size = re.search(r"\ns (\S+) +(\d+) +(\d+)", read("windows.maf")).groups()
    Path("regions.bed").write_text(f"{name}\t{start}\t{int(start) + int(size)}\n")
    return lambda line: command(line)[0]


def read(path):
    return Path(path).read_text()


def contents(folder="."):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def pipe_of(path):
    Path("pipe").unlink(missing_ok=True)
    os.mkfifo("pipe")
    data = Path(path).read_bytes()
    threading.Thread(target=Path("pipe").write_bytes, args=[data], daemon=True).start()
    return "pipe"


@pytest.mark.parametrize("line", FILES)
def test_a_file_is_replaced_if_it_is_ours_or_forced(attempt, line):
    (path := Path("result")).write_text("mine\n")
    assert "result: Marlow did not write this" in attempt(f"{line} result")
    assert read(path) == "mine\n"
    assert attempt(f"{line} result --force") == 0
    written = path.read_bytes()
    path.chmod(0o600)
    assert attempt(f"{line} result") == 0
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (written, 0o600)
    path.chmod(0o444)
    assert "read-only" in attempt(f"{line} result --force")


@pytest.mark.parametrize("name", ["g.gff3", "g.gtf", "g.gff3.gz", "g.gff3.xz"])
def test_an_empty_file_and_a_packed_one_are_replaced(attempt, name):
    Path(name).touch()
    assert [attempt(f"{PREDICT} -o {name}") for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("name", ["g.gff3", "g.gtf"])
def test_curated_genes_are_kept(attempt, name):
    attempt(f"{PREDICT} -o {name}")
    written = read(name)
    unsealed = re.sub(r"#!marlow.*\n", "", written)
    for edited in [
        re.sub(r"\tCDS\t(\d+)", lambda found: f"\tCDS\t{int(found[1]) + 3}", written, count=1),
        written[: written.rindex("\n", 0, -1) + 1],
        f"{written}# checked by hand\n",
        unsealed,
    ]:
        Path(name).write_text(edited)
        assert "edited" in attempt(f"{PREDICT} -o {name}")
        assert read(name) == edited
    Path(name).write_text(written)
    assert attempt(f"{PREDICT} -o {name}") == 0


@pytest.mark.parametrize("name", ["train.fa", "train.gff3", "windows.maf", "regions.bed"])
def test_files_of_the_same_formats_are_not_ours(attempt, name):
    assert "did not write" in attempt(f"{PREDICT} -o {name}")


def test_a_piped_input_is_not_replaced(attempt):
    attempt("shuffle windows.maf -n 1 --threads 1 -o own.maf")
    before = read("own.maf")
    assert "piped input" in attempt(f"shuffle {pipe_of('own.maf')} -n 2 --threads 1 -o own.maf")
    assert read("own.maf") == before


def test_a_failed_prediction_changes_nothing(attempt):
    Path("p.faa").touch()
    before = contents()
    assert "No space" in attempt(f"{PREDICT} -o /dev/full --proteins-out p.faa --cds-out new/c.fna")
    assert contents() == before


def test_a_failed_annotation_leaves_the_earlier_one(attempt, monkeypatch):
    attempt(ANNOTATE)
    before = contents()
    monkeypatch.setattr(
        annotating, "write_report", lambda *_: Path("/dev/full").write_text("report")
    )
    assert attempt(f"{ANNOTATE} --gtf --locus-tag ABC")
    # The tracks that it finished wait for the next run, and the journal says so.
    after = {name: each for name, each in contents().items() if ".marlow-waiting" not in name}
    assert after.pop("out/marlow.journal").startswith(before.pop("out/marlow.journal"))
    assert after == before


def test_a_failed_scan_leaves_the_earlier_one(attempt):
    attempt(SCAN)
    Path("other.gff3").write_text("elsewhere\tx\ttRNA\t1\t70\t.\t+\t.\tID=t\n")
    before = contents("out")
    line = SCAN.replace("windows.maf", pipe_of("windows.maf"))
    assert "elsewhere" in attempt(f"{line} --step 10 --annotation other.gff3")
    assert contents("out") == before


@pytest.mark.parametrize("line", FOLDERS)
def test_a_folder_keeps_others_files_unless_forced(attempt, line):
    Path("out").mkdir()
    (report := Path("out/report.html")).write_text("mine")
    before = contents()
    assert "did not write" in attempt(line)
    assert contents() == before
    report.chmod(0o600)
    assert attempt(f"{line} --force") == 0
    assert (read(report)[:9], report.stat().st_mode & 0o777) == ("<!DOCTYPE", 0o600)
    report.chmod(0o400)
    assert "read-only" in attempt(line)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(("line", "name"), [(ANNOTATE, "test.fa"), (SCAN, "windows.maf")])
def test_a_folder_belongs_to_the_content_of_its_input(attempt, line, name, piped):
    def on(path, more=""):
        return attempt(line.replace(name, pipe_of(path) if piped else path) + more)

    assert on(name) == 0
    Path("renamed.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    assert on("renamed.gz") == 0
    before = contents("out")
    Path(name).write_text(read(name).replace("GAT", "GCT"))
    assert "holds the results" in on(name)
    assert contents("out") == before
    assert on(name, " --force") == 0
    assert contents("out") != before


def test_no_stale_output_stays_but_inputs_and_edited_files(attempt):
    attempt(SCAN)
    Path("out/rna.gff3").write_text("curated")
    assert attempt(f"{ANNOTATE} --force") == 0
    assert (Path("out/windows.bedgraph").exists(), read("out/rna.gff3")) == (False, "curated")


def test_a_model_stays_only_while_the_genes_are_its_own(attempt, small_model, monkeypatch):
    monkeypatch.setattr("marlow_plugins.steps.models.self_train", lambda *_, **__: small_model)
    marlow.annotate("test.fa", "out", threads=1)
    for model in ("out/model.marlow", marlow.Model.load("out/model.marlow"), "fungi"):
        marlow.annotate("test.fa", "out", model=model, threads=1)
        assert Path("out/model.marlow").exists() == (model != "fungi")


def test_a_run_removes_what_it_no_longer_makes(attempt):
    attempt(FOLDERS[-1])
    Path("small.yaml").write_text("rna: {alignments: windows.maf, tools: mfe}\n")
    assert attempt(FOLDERS[-1]) == 0
    assert [path.name for path in Path("out").iterdir() if path.is_dir()] == ["rna"]


@pytest.mark.parametrize("line", FOLDERS)
def test_names_need_not_be_utf8(attempt, line, monkeypatch):
    odd = os.fsdecode(b"\xe9")
    shutil.copytree(".", f"../{Path.cwd().name}{odd}")
    monkeypatch.chdir(f"../{Path.cwd().name}{odd}")
    shutil.copy(DEMO.parents[1] / "conrad-g.yaml", "own.yaml")
    line = line.replace("conrad-g", "own.yaml")
    for name in re.findall(r"\w+\.(?:fa|maf|gff3|marlow|yaml)\b", line):
        line = line.replace(name, str(shutil.copy(name, Path.cwd() / (odd + name))))
    assert [attempt(line + odd) for _ in range(2)] == [0, 0]
    inputs = json.loads(read(f"out{odd}/report.json"))["inputs"]
    assert all(Path(path).exists() for path in inputs)
