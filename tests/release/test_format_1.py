"""What Marlow 0.1.0 wrote must open in every later version. Never make the archive again.

It holds two genomes from `synthetic.py`, the folder `out` of `marlow run run.yaml`, and the folder
`annotated` of `marlow annotate test/genome.fa --model out/models/default.marlow`.
"""

import shutil
from pathlib import Path

import pytest

import marlow
from synthetic import structures

MODEL, GENOME = "out/models/default.marlow", "test/genome.fa"
GENES = "out/genomes/test/genes/default.gff3"


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)


def genes_of(path):
    genes = structures(marlow.read_annotation(path))
    assert genes
    return genes


def test_a_model_gives_the_same_genes_and_probabilities():
    marlow.predict(GENOME, marlow.Model.load(MODEL), "new.gff3", threads=1)
    assert genes_of("new.gff3") == genes_of(GENES)
    old, new = (
        [
            float(row.split("\t")[5])
            for row in Path(path).read_text().splitlines()
            if "\tCDS\t" in row
        ]
        for path in (GENES, "new.gff3")
    )
    assert new == pytest.approx(old, abs=0.002)


def test_a_run_goes_on_in_its_folder_without_force():
    before = genes_of(GENES)
    marlow.run("run.yaml", threads=1)
    assert genes_of(GENES) == before
    assert set(marlow.dry_run("run.yaml").values()) == {"up to date"}


def test_annotate_replaces_its_own_files_and_no_others():
    genes = Path("annotated/genes.gff3")
    before, text = genes_of(genes), genes.read_text()
    genes.write_text(text + "# curated\n")
    with pytest.raises(marlow.MarlowError, match=r"genes\.gff3"):
        marlow.annotate(GENOME, "annotated", model=MODEL, threads=1)
    genes.write_text(text)
    marlow.annotate(GENOME, "annotated", model=MODEL, threads=1)
    assert genes_of(genes) == before
