"""What Marlow 0.2.0 wrote must open in every later version. Never make the archive again.

It holds 260 kb of the demo, unmasked, and the folder of `marlow annotate genome.fa -o annotated`
without its run file. The model in there has its own copy of that release's network.
"""

import shutil
from pathlib import Path

import pytest

import marlow
from synthetic import structures


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format-2.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)


def probabilities(path):
    rows = (row.split("\t") for row in Path(path).read_text().splitlines() if "\tCDS\t" in row)
    return [float(row[5]) for row in rows]


def test_its_own_network_gives_the_same_genes_and_probabilities():
    marlow.predict("genome.fa", "annotated/model.marlow", "new.gff3", threads=1)
    old, new = (marlow.read_annotation(path) for path in ("annotated/genes.gff3", "new.gff3"))
    assert structures(new) == structures(old) != []
    assert probabilities("new.gff3") == pytest.approx(
        probabilities("annotated/genes.gff3"), abs=0.002
    )


def test_annotate_goes_on_in_its_folder_without_force():
    marlow.annotate("genome.fa", "annotated", threads=1)
    assert "checksum" in marlow.Model.load("annotated/model.marlow").learned["pretrained"]
