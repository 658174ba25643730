import json
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import pytest

import marlow
from marlow import api
from marlow.formats.annotation.reading import read_genes
from marlow.genes.model.shipped import model_path
from small_inputs import write_small_inputs
from transcript_files import write_transcripts

MARLOW = Path(sys.executable).with_name("marlow")


def test_train_predict_evaluate(command):
    training = "train train.fa train.gff3 -o m.marlow --config conrad-g --genetic-code 12"
    assert command(training) == (0, "")
    assert marlow.Model.load("m.marlow").genetic_code == 12
    assert command("predict test.fa -m m.marlow -o g.gff3 --proteins-out p.faa") == (0, "")
    assert Path("p.faa").read_text().count(">") == Path("g.gff3").read_text().count("\tgene\t")
    _, printed = command("evaluate test.gff3 g.gff3 --json")
    verdicts = marlow.evaluate("test.gff3", "g.gff3")
    assert list(verdicts) == ["burset-guigo", "error-kinds", "calibration"]
    assert json.loads(printed) == {name: verdict.metrics for name, verdict in verdicts.items()}
    metrics = verdicts["burset-guigo"].metrics
    assert metrics["base_f1"] > 70 and metrics["exon_f1"] > 30
    assert f"{metrics['exon_f1']:.2f}" in command("evaluate test.gff3 g.gff3")[1]


@pytest.mark.parametrize(
    ("line", "function", "options"),
    [
        ("shuffle -n 3", "shuffle", {"n": 3}),
        ("rna score --tool zrnafold", "score_rna", {"tool": "zrnafold"}),
    ],
)
def test_rna_commands_match_their_functions(command, line, function, options):
    assert command(f"{line} windows.maf -o by-command --seed 7 --threads 1") == (0, "")
    getattr(marlow, function)("windows.maf", "by-function", seed=7, **options)
    assert Path("by-command").read_text() == Path("by-function").read_text()


def test_evidence_reaches_training_prediction_and_evaluation(command):
    write_transcripts(Path(), read_genes("train.gff3"))
    evidence = "--transcripts transcripts.bed"
    assert command(f"train train.fa train.gff3 -o m --config conrad-ce {evidence}")[0] == 0
    agreement = []
    for flags in ("", evidence):
        assert command(f"predict train.fa -m m -o g.gff3 {flags}")[0] == 0
        verdicts = json.loads(command(f"evaluate g.gff3 --genome train.fa {evidence} --json")[1])
        assert list(verdicts) == ["transcript-agreement"]
        agreement.append(verdicts["transcript-agreement"]["gene_agreement"])
    assert agreement[0] < agreement[1]
    assert (
        "is also an input" in command(f"train train.fa train.gff3 -o transcripts.bed {evidence}")[0]
    )


@pytest.mark.parametrize(
    "line",
    [
        "predict test.fa -m m -o g --track repeats.bed",
        "predict test.fa -m m -o g --track a=x.bed --track a=y.bed",
        "crossval train.fa train.gff3 -o out --sizes many",
        "evaluate test.gff3",
    ],
)
def test_malformed_options_are_usage_errors(command, line):
    assert command(line)[0] == 2


@pytest.mark.parametrize("output", ["test.fa/model", "."])
def test_an_unwritable_model_is_found_before_anything_is_read(command, output):
    assert "cannot write" in command(f"train absent.fa train.gff3 -o {output}")[0]


def test_crossval_prints_its_table(command):
    line = "crossval train.fa train.gff3 -o cv --config conrad-g --sizes 15 --replicates 1 --padded"
    code, printed = command(line)
    [trial] = json.loads(Path("cv/report.json").read_text())["trials"]
    assert code == 0 and f"{trial['test']['exon_sensitivity']:.1f}" in printed
    assert trial["test"]["base_f1"] > 80


def test_run_prints_a_summary(command):
    code, printed = command("run run.yaml -o elsewhere")
    assert code == 0
    assert "gene_f1" in printed and printed.endswith("Report: elsewhere/report.html\n")


def test_plugins_and_version(command):
    _, printed = command("plugins")
    assert all(f"  {plugin.name}  " in printed for plugin in marlow.list_plugins().plugins)
    assert command("--version") == (0, f"marlow {version('marlow')}\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train absent.fa train.gff3 -o m", "absent.fa"),
        ("train train.fa train.gff3 -o train.gff3", "input"),
        ("train train.fa train.gff3 -o m --config konrad-c", "did you mean 'conrad-c'"),
        ("predict test.fa -m test.fa -o g.gff3", "test.fa"),
        ("predict test.fa -m fungi -o ./test.fa", "input"),
        ("predict test.fa -m fungi -o g --proteins-out g", "another output"),
        ("evaluate test.gff3 train.gff3", "no sequence name in common"),
        ("shuffle windows.maf -n 1 -o s.maf --method pear", "did you mean 'pair'"),
        ("rna score windows.maf -o s.tsv --tool zrnafld", "did you mean 'zrnafold'"),
        ("run absent.yaml", "absent.yaml"),
        ("run yeast-scn", "did you mean 'yeast-scan'"),
        ("evaluate test.gff3 test.gff3 --evaluator rna-precision", "none of these"),
        ("rna scan absent.maf -o new/scan", "absent.maf"),
        ("rna benchmark windows.maf -o test.fa", "it is a file"),
        ("crossval train.fa train.gff3 -o -", "writes a folder"),
    ],
)
def test_bad_input_ends_in_a_message_and_changes_nothing(command, line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    message, printed = command(line)
    assert message.startswith("marlow: error: ") and cause in message and not printed
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "line", ["rna scan windows.maf", "rna benchmark windows.maf", "crossval train.fa train.gff3"]
)
def test_a_folder_keeps_the_users_own_report(command, line):
    Path("report.html").write_text("mine")
    assert "did not write this" in command(f"{line} -o .")[0]
    assert Path("report.html").read_text() == "mine" and not Path("marlow.journal").exists()


def test_a_folder_is_for_one_command_on_one_input(command):
    line = "rna benchmark windows.maf -o out --tool rnaz -n 1 --threads 1"
    for _ in range(2):
        code, printed = command(line)
        assert code == 0 and printed.count("recall") == 1
    Path("other.maf").write_text(Path("windows.maf").read_text().replace("GAT", "GCT"))
    for other in ("rna scan windows.maf -o out", line.replace("windows", "other"), "run run.yaml"):
        assert "holds the results of `marlow rna benchmark`" in command(other)[0]

    Path("windows.maf").rename("moved.maf")
    assert "holds the results" in command(line.replace("windows", "other"))[0]
    for name in ("scores.tsv", "report.html", "report.json"):
        Path("out", name).unlink()
    assert command(line.replace("windows", "other"))[0] == 0


def test_a_second_annotation_leaves_no_stale_gtf(command):
    for options in ("-m fungi --gtf", "-m pombe"):
        assert command(f"annotate test.fa -o out {options} --threads 1")[0] == 0
    _, printed = command("predict test.fa -m pombe -o - --gtf --threads 1")
    assert Path("out/genes.gtf").read_text() == printed


def test_a_run_writes_gtf_and_locus_tags(command):
    genome = "{sequence: test.fa, gtf: true, locus_tag: ABC1}"
    Path("ncbi.yaml").write_text(f"trained_models: fungi\ngenome: {genome}\n")
    assert command("run ncbi.yaml -o out --threads 1")[0] == 0
    for name, option in [("fungi.gtf", "--gtf"), ("fungi.gff3", "")]:
        _, printed = command(f"predict test.fa -m fungi -o - {option} --locus-tag ABC1 --threads 1")
        assert Path("out/genes", name).read_text() == printed


def test_a_missing_plugin_is_named_with_its_package(command):
    with ZipFile(model_path("fungi")) as shipped, ZipFile("m.marlow", "w") as changed:
        stored = json.loads(shipped.read("model.json"))
        stored["config"]["features"].append("absent")
        stored["plugins"]["absent"] = "marlow-absent 2.0"
        changed.writestr("model.json", json.dumps(stored))
    message, _ = command("predict test.fa -m m.marlow -o g.gff3")
    assert message.endswith("'absent'; install the package marlow-absent 2.0")


def test_help_shows_arguments_plainly(command):
    _, printed = command("train --help")
    assert printed.startswith("Usage: marlow train [OPTIONS] GENOME ANNOTATION\n")
    assert "[required]" in printed and "[default: 0]" in printed and "<" not in printed


def test_the_installed_command_fails_without_a_traceback(tmp_path):
    done = subprocess.run([MARLOW, "run", "no.yaml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == "marlow: error: no.yaml: No such file or directory\n"


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", MARLOW, "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "rich.console", "pluggy"}


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([MARLOW, "plugins"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_ctrl_c_is_quiet_and_leaves_no_output(tmp_path):
    before = set(write_small_inputs(tmp_path).iterdir())
    with subprocess.Popen(
        [MARLOW, "shuffle", "windows.maf", "-n", "1000000", "-o", "s.maf"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs, and so perhaps these tests, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert "Shuffling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == ""
    assert process.returncode == 130
    assert set(tmp_path.iterdir()) == before


def test_every_public_name_resolves():
    assert all(callable(getattr(marlow, name)) for name in marlow.__all__)
    assert not hasattr(marlow, "absent")
    assert [name for name in api.__all__ if not hasattr(api, name)] == []
