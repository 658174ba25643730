import csv
import shutil
import subprocess
from typing import ClassVar

import numpy as np
import pytest

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.errors import MarlowError
from marlow.experiments.screening import with_known_genes
from marlow.formats.annotation.gff3_merging import merge_gff3
from marlow.rna.scan.classes import as_its_class, classed
from marlow.rna.scan.output import as_elements
from marlow.rna.scan.results import Locus
from planted_rna import Stability, hairpin, is_planted, random_pair, write_planted

PLAIN = Locus("c", 0, 0, "+", 1, 0.01, 1, (0, 9), ("A" * 9,), "." * 9)


class Classing(Stability):
    answer: ClassVar = [[0.8, 0.1, 0, 0, 0.1]]

    def classify(self, alignments, seeds):
        return self.answer * len(alignments)


def scanned(tmp_path, tool):
    random = np.random.default_rng(0)
    around = [random_pair(random, 300) for _ in range(60)]
    planted = write_planted(tmp_path / "a.maf", around, [hairpin(random) for _ in range(30)])
    found = marlow.scan_rna(tmp_path / "a.maf", tmp_path / "out", tool=tool, threads=1)
    with (tmp_path / "out/candidates.tsv").open() as table:
        return found, planted, list(csv.DictReader(table, delimiter="\t"))


def test_a_class_is_only_as_probable_as_its_locus(tmp_path):
    found, planted, rows = scanned(tmp_path, Classing())
    true = np.array([is_planted(locus, planted) for locus in found.candidates])
    stated = np.array([float(row["class_probability"]) for row in rows])
    assert {row["likely_class"] for row in rows} == {"miRNA precursor"}
    assert 0.7 < np.median(stated[true]) <= 0.8
    assert np.median(stated[~true]) < 0.3
    assert ";likely_class=miRNA precursor;" in (tmp_path / "out/rna.gff3").read_text()
    assert "true locus of that class" in (tmp_path / "out/report.html").read_text()


class Unsure(Classing):
    answer: ClassVar = [[np.nan] * 5]


@pytest.mark.parametrize("tool", [Stability(), Unsure()])
def test_a_tool_that_tells_no_classes_states_none(tmp_path, tool):
    *_, rows = scanned(tmp_path, tool)
    assert {row["likely_class"] + row["class_probability"] for row in rows} == {""}
    assert "likely_class" not in (tmp_path / "out/rna.gff3").read_text()


@pytest.mark.parametrize("given", [[0.5, 0.5], [3, 0, 0, 0, 0], [-1, -2, -3, -4, -5]])
def test_what_is_no_probability_per_class_is_refused(given):
    class Wrong(Classing):
        answer: ClassVar = [given]

    with pytest.raises(MarlowError, match="a probability per class"):
        classed(Wrong(), [PLAIN], 0, 1)


@pytest.mark.parametrize("prefix", [None, "ABC"])
def test_sure_loci_that_are_no_known_genes_are_merged_as_their_class(tmp_path, prefix):
    cases = [
        ("miRNA precursor", 0.95, "pre_miRNA", "pre_miRNA"),
        ("C/D snoRNA", 0.9, "C_D_box_snoRNA", "snoRNA"),
        ("H/ACA snoRNA", 1, "H_ACA_box_snoRNA", "snoRNA"),
        ("tRNA-like", 1, "ncRNA", "other"),
        ("C/D snoRNA", 0.89, "ncRNA", "other"),
        ("other", 1, "ncRNA", "other"),
    ]
    loci = [
        PLAIN._replace(start=100 * n, end=100 * n + 75, likely_class=name, class_probability=stated)
        for n, (name, stated, *_) in enumerate([*cases, cases[0]])
    ]
    known = Gene("g1", "c", "+", (Transcript("t1", untranslated=((610, 670),)),))
    elements = with_known_genes(as_elements(loci), [known])
    path = tmp_path / "merged.gff3"
    merge_gff3(Annotation([], {"c": 800}), path, prefix, loci=[*map(as_its_class, elements)])
    rows = [line.split("\t") for line in path.read_text().splitlines() if "ID=rna" in line]
    assert [row[2] for row in rows] == [case[2] for case in cases] + ["ncRNA"] * (not prefix)
    assert "product=predicted tRNA-like RNA" in rows[3][8]
    if shutil.which("gt"):
        subprocess.run(["gt", "gff3validator", "-typecheck", "so", path], check=True)
    if prefix:
        (tmp_path / "c.fa").write_text(f">c\n{'ACGT' * 200}\n")
        marlow.convert(path, tmp_path / "a.tbl", genome=tmp_path / "c.fa")
        lines = (tmp_path / "a.tbl").read_text().splitlines()
        assert [x.split()[1] for x in lines if "ncRNA_class" in x] == [case[3] for case in cases]
