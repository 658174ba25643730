import json

import numpy as np
import pytest

import marlow
from marlow.errors import MarlowError
from planted_rna import rows_of, write_maf
from small_inputs import RUN, write_small_inputs

SCAN = "rna_scans:\n- {alignment: genome.maf, tools: ddbrna, %s}\n"


def write_alignment(folder, sequence):
    rng = np.random.default_rng(0)
    blocks = [np.tile(rng.integers(4, size=600), (2, 1)) for _ in range(20)]
    rows = [rows_of(codes, sequence, 1000 * index) for index, codes in enumerate(blocks)]
    return write_maf(folder / "genome.maf", rows)


def run(folder, text):
    (folder / "run.yaml").write_text(text)
    return marlow.run(folder / "run.yaml", folder / "out", threads=1)


def test_a_restricted_scan_writes_what_it_lists(tmp_path):
    write_alignment(tmp_path, "<b>")
    (tmp_path / "genes.gff3").write_text("<b>\t.\ttRNA\t1\t600\t.\t+\t.\tID=<script>\n")
    results = run(
        tmp_path, SCAN.replace("ddbrna", "mfe") % "annotation: genes.gff3, within: '<b>:1-1,000'"
    )
    out = results.folder
    assert {p.relative_to(out) for p in out.rglob("*") if p.is_file()} == set(results.outputs)
    report = json.loads((out / "scans/genome/report.json").read_text())
    assert report["counts"]["windows"] == 2 * 19
    assert report["evaluations"]["Known RNAs"]["metrics"]["tRNA.scanned"] == 1
    page = (out / "scans/genome/report.html").read_text()
    assert "tRNA &lt;script&gt;" in page
    assert "<script" not in page


def test_a_scan_uses_the_genes_of_its_run(tmp_path):
    write_small_inputs(tmp_path)
    write_alignment(tmp_path, (tmp_path / "test.fa").read_text().split()[0][1:])
    [scan] = run(tmp_path, RUN.partition("rna:")[0] + SCAN % "").rna_scans.values()
    assert scan.evaluations["Real and shuffled scores"].metrics["ddbrna.CDS.windows"] > 0


@pytest.mark.parametrize(
    ("option", "message"),
    [("within: [2]", "no block lies within '2'"), ("annotation: genes.gff3", "no sequence name")],
)
def test_wrong_names_are_refused_before_any_output(tmp_path, option, message):
    write_alignment(tmp_path, "chr1")
    (tmp_path / "genes.gff3").write_text("1\t.\ttRNA\t1\t70\t.\t+\t.\tID=a\n")
    with pytest.raises(MarlowError, match=message):
        run(tmp_path, SCAN % option)
    assert not (tmp_path / "out").exists()


def test_the_report_never_overwrites_the_annotation(tmp_path):
    (genes := tmp_path / "rna.gff3").write_text(text := "c\t.\ttRNA\t1\t70\t.\t+\t.\tID=a\n")
    with pytest.raises(MarlowError):
        marlow.scan_rna(write_alignment(tmp_path, "c"), tmp_path, annotation=genes)
    assert genes.read_text() == text
