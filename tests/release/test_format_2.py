"""What Marlow 0.2.0 wrote must open in every later version. Never make the archives again.

The first holds 260 kb of the demo, unmasked, and the folder of `marlow annotate genome.fa -o
annotated` without its run file. The model in there has its own copy of that release's network.

The second holds more of the demo, evidence that was made up from its genes, and:
- long.gff3, seam.gff3: that model's genes, the latter with a `longest_gene` of 1,000
- evidence.marlow: `train` on test.fa with every kind of evidence. alone.gff3: its genes with none
- out: `run run.yaml`, which lists that release's steps, without the run file that it wrote
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import marlow
from synthetic import structures


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for name in "format-2.tar.xz", "format-2-evidence.tar.xz":
        shutil.unpack_archive(Path(__file__).with_name(name), folder)
    return folder


@pytest.fixture(autouse=True)
def copied(released, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(released, tmp_path / "copy"))


def probabilities(path):
    rows = (row.split("\t") for row in Path(path).read_text().splitlines() if "\tCDS\t" in row)
    return [float(row[5]) for row in rows]


def assert_same_genes(*paths):
    old, new = map(marlow.read_annotation, paths)
    assert structures(new) == structures(old) != []
    assert [gene.id for gene in new] == [gene.id for gene in old]
    assert probabilities(paths[1]) == pytest.approx(probabilities(paths[0]), abs=0.002)


@pytest.mark.parametrize(
    ("genome", "model", "genes"),
    [
        ("genome.fa", "annotated/model.marlow", "annotated/genes.gff3"),
        ("long.fa", "annotated/model.marlow", "long.gff3"),
        ("test.fa", "evidence.marlow", "alone.gff3"),
    ],
    ids=["its own network", "longer than a window is now", "without its evidence"],
)
def test_a_model_gives_the_same_genes_and_probabilities(genome, model, genes):
    marlow.predict(genome, model, "new.gff3", threads=1)
    assert_same_genes(genes, "new.gff3")


def test_predict_still_writes_a_copy_as_gtf():
    marlow.predict("test.fa", "evidence.marlow", "new.gff3", gtf_copy="new.gtf", threads=1)
    assert structures(marlow.read_annotation("new.gtf")) == structures(
        marlow.read_annotation("alone.gff3")
    )


def test_so_it_does_where_a_gene_spans_the_overlap_of_two_windows():
    model = replace(marlow.Model.load("annotated/model.marlow"), longest_gene=1000)
    marlow.predict("seam.fa", model, "new.gff3", threads=1)
    assert_same_genes("seam.gff3", "new.gff3")


def test_a_run_of_its_steps_with_evidence_goes_on_in_its_folder(released):
    plan = Path("run.yaml")
    plan.write_text(plan.read_text().replace("skip: [", "skip: [rna-genes, "))  # The slowest step.
    marlow.run(plan, threads=1)
    assert_same_genes(released / "out/genes.gff3", "out/genes.gff3")
    assert {change.kind for change in marlow.diff(released / "out", "out")} == {"same"}
    assert marlow.dry_run(plan)["predict"] == "up to date"


def test_annotate_goes_on_in_its_folder_without_force():
    marlow.annotate("genome.fa", "annotated", threads=1)
    assert "checksum" in marlow.Model.load("annotated/model.marlow").learned["pretrained"]
