import csv
import json
from typing import ClassVar

import numpy as np
import pytest

import marlow
from marlow.api import RnaTool
from marlow.experiments.rna_benchmark import PANEL
from marlow.plugin.registry import list_plugins
from marlow.rna.benchmark.labels import Label

FAMILIES = [f"RF{number:05}" for number in range(1, 13)]


class Mirror(RnaTool):
    """Counts the bases that pair with their mirror image, with a little seeded noise."""

    name: ClassVar[str] = "mirror"

    def score(self, alignments, seeds):
        rows = alignments[:, 0]
        return (rows + rows[:, ::-1] == 3).sum(axis=1) + np.array([s % 64 / 64 for s in seeds])


@pytest.fixture
def folder(tmp_path):
    """Twelve hairpins, each aligned to itself."""
    random, blocks, rows = np.random.default_rng(0), [], ["id\tclass\tfamily"]
    for index, family in enumerate(FAMILIES):
        arm = random.integers(4, size=30)
        text = "".join("ACGT"[code] for code in [*arm, *(3 - arm[::-1])])
        blocks.append(f"a\ns ref.p{index} 0 60 + 60 {text}\ns other.p 0 60 + 60 {text}\n")
        rows.append(f"p{index}\t{'=<b>' if index % 2 else 'miRNA'}\t{family}")
    (tmp_path / "pairs.maf").write_text("\n".join(blocks))
    (tmp_path / "classes.tsv").write_text("\n".join(rows) + "\n")
    return tmp_path


def run(folder, **options):
    defaults = {"classes": folder / "classes.tsv", "tools": [Mirror()], "evaluators": []}
    options = defaults | {"n": 3, "threads": 1} | options
    results = marlow.benchmark_rna(folder / "pairs.maf", folder / "out", **options)
    return results, table(folder / "out/scores.tsv")


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def test_hairpins_beat_their_controls_in_a_whole_report(folder):
    out = folder / "out"
    marlow.benchmark_rna(
        folder / "pairs.maf", out, classes=folder / "classes.tsv", tools=[Mirror()], n=3, threads=1
    )
    verdicts = json.loads((out / "report.json").read_text())["evaluations"]
    assert verdicts["rna-precision"]["metrics"]["mirror/85/precision/pair"] == 1
    page = (out / "report.html").read_text()
    assert "=&lt;b&gt;" in page
    assert "=<b>" not in page
    assert "may have learned from" in page
    rows = table(out / "scores.tsv")
    assert [row["shuffle"] for row in rows] == 12 * ["real", *3 * ["pair"], *3 * ["column"]]
    assert rows[-1]["class"] == "'=<b>"


def test_real_scores_are_those_of_rna_score(folder):
    marlow.score_rna(folder / "pairs.maf", folder / "real.tsv", tool=Mirror(), seed=4)
    real = [float(row["mirror"]) for row in run(folder, seed=4)[1] if row["shuffle"] == "real"]
    expected = [float(row["score"]) for row in table(folder / "real.tsv")]
    assert real == pytest.approx(expected, abs=1e-4)


def test_threads_and_sampling_change_no_score(folder):
    _, whole = run(folder)
    assert run(folder, threads=2)[1] == whole != run(folder, seed=1)[1]
    results, part = run(folder, sample=5)
    assert (results.blocks, results.left_out) == (5, {"not sampled": 7})
    assert all(row in whole for row in part)


def test_held_out_families(folder):
    results, rows = run(folder, held_out=True)
    kept = {row["family"] for row in rows}
    assert kept == {family for family in FAMILIES if Label("", family).held_out} != set(FAMILIES)
    assert results.open_to_training == 0


def test_classes_as_people_save_them(folder):
    _, expected = run(folder)
    header, *rows = (folder / "classes.tsv").read_text().splitlines()
    in_order = [row.partition("\t")[2] for row in [header, *rows]]
    for lines in (["\ufeff#" + header.upper(), "", *rows[::-1]], ["# a note", *in_order, "\t"]):
        (folder / "classes.tsv").write_text("\r\n".join(lines))
        assert run(folder)[1] == expected


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        ("id\tclass\np0\n", {}, "line 2: expected 2 columns"),
        ("id\tclass\np0\ta\np0\tb\n", {}, "line 3: the id 'p0'"),
        ("id\tclass\np0\ta\n", {}, "no row for block 2, ref.p1"),
        ("class\n" + "a\n" * 13, {}, "13 rows for 12 blocks"),
        ("class\n" + "a\n" * 12, {"held_out": True}, "give it a 'family'"),
        (None, {"n": 0}, "number of controls"),
        (None, {"rows": 1}, "at least 2 rows"),
        (None, {"sample": 0}, "at least 1 block"),
        (None, {"tools": ["zrnafold", "zrnafold"]}, "named twice"),
        (None, {"tools": [Mirror(max_columns=10)]}, "no block is left.*12 too long"),
    ],
)
def test_mistakes_leave_nothing(folder, classes, options, message):
    if classes:
        (folder / "classes.tsv").write_text(classes)
    with pytest.raises(marlow.MarlowError, match=message):
        run(folder, **options)
    assert not (folder / "out").exists()


def test_the_default_tools_are_installed():
    assert set(PANEL) <= {each.name for each in list_plugins().plugins if each.kind == RnaTool.kind}


def test_a_run_file_extracts_features_from_the_data_folder(folder):
    kinds = ["tRNA_gene", "snRNA_gene", "gene", "tRNA_gene"]
    rows = [f"p{i}\t.\t{kind}\t3\t50\t.\t-\t.\tID=g{i}\n" for i, kind in enumerate(kinds)]
    (folder / "genes.gff3").write_text("".join(rows))
    (folder / "run.yaml").write_text(
        "rna_benchmarks:\n"
        "  - alignment: $DATA/pairs.maf\n"
        "    extract: {annotation: $DATA/genes.gff3, types: [tRNA_gene, snRNA_gene]}\n"
        "    tools: [zrnafold: {shuffles: 5}]\n"
        "    evaluators: rna-precision\n"
        "    controls: 2\n"
    )
    out = folder / "out"
    results = marlow.run(folder / "run.yaml", out, data=folder, threads=1)
    assert {p.relative_to(out) for p in out.rglob("*") if p.is_file()} == set(results.outputs)
    classes = {row["name"]: row["class"] for row in table(out / "benchmarks/pairs/scores.tsv")}
    assert classes == {"ref.p0": "tRNA_gene", "ref.p1": "snRNA_gene", "ref.p3": "tRNA_gene"}


@pytest.mark.parametrize("name", ["rfam-pairs", "rfam-families", "yeast-ncrna"])
def test_shipped_run_files_ask_for_the_data_folder(name, tmp_path):
    with pytest.raises(marlow.MarlowError, match="--data DIR"):
        marlow.run(name, tmp_path)
