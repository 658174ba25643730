"""Marlow 0.1.0's work on real sequence, with evidence and RNA. Never make the archive again.

It holds the starts of the demo's genomes, evidence that was made up from their genes, and:
- evidence.marlow and conrad.marlow: `train` on train.fa with every kind of evidence, and `conrad-g`
- alone.gff3: `predict test.fa -m evidence.marlow`
- out: `run run.yaml`, which applies both models, scores RNA and scans. killed: the same, cut short
- annotated: `annotate train.fa` with TRAIN_EVIDENCE, so self-trained and with two RNA screens
"""

import json
import re
import shutil
from pathlib import Path

import pytest

import marlow
from marlow import Evidence
from marlow.formats.fasta import read_genome
from synthetic import structures

TRAIN_EVIDENCE = Evidence(transcripts="train.sam", alignments=["train.near.maf", "train.far.maf"])
TEST_EVIDENCE = Evidence(
    transcripts="test.sam",
    proteins="test.miniprot.gff",
    alignments="test.near.maf",
    tracks={"exons": "test.bed"},
)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("evidence-and-rna.tar.xz"), folder)
    return folder


@pytest.fixture(autouse=True)
def copied(released, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(released, tmp_path / "copy"))


def genes_of(path):
    """Of each gene, its first isoform: the release had no others."""
    genes = set(structures(marlow.read_annotation(path)))
    assert len(genes) > 20
    return genes


def probabilities(path):
    rows = (line.split("\t") for line in Path(path).read_text().splitlines() if "\tCDS\t" in line)
    return [float(row[5]) for row in rows]


@pytest.mark.parametrize(
    ("genome", "model", "evidence", "genes"),
    [
        ("test.fa", "evidence.marlow", TEST_EVIDENCE, "out/genes/evidence.gff3"),
        ("test.fa", "evidence.marlow", None, "alone.gff3"),
    ],
    ids=["every kind of evidence", "none"],
)
def test_a_model_gives_the_same_genes_and_probabilities(genome, model, evidence, genes):
    marlow.predict(genome, model, "new.gff3", evidence=evidence, cds_only=True, threads=1)
    assert genes_of("new.gff3") == genes_of(genes)
    # Masked rivals of an exon now cost a little more.
    assert probabilities("new.gff3") == pytest.approx(probabilities(genes), abs=0.005)


def test_a_model_that_ignores_repeats_changes_only_the_genes_that_touch_them():
    marlow.predict("test.fa", "conrad.marlow", "new.gff3", threads=1)
    [(_, letters)] = read_genome("test.fa")
    repeats = [run.span() for run in re.finditer(rb"[a-z]{500,}", letters)]

    def clear_of_repeats(path):
        return {
            (seqid, strand, cds)
            for seqid, strand, cds in genes_of(path)
            if not any(start < cds[-1][1] and cds[0][0] < end for start, end in repeats)
        }

    assert clear_of_repeats("new.gff3") == clear_of_repeats("out/genes/conrad.gff3") != set()
    assert len(genes_of("new.gff3")) < len(genes_of("out/genes/conrad.gff3"))


@pytest.mark.parametrize("folder", ["out", "killed"])
def test_a_run_with_a_scan_goes_on_in_its_folder_without_force(folder, released):
    marlow.run("run.yaml", folder, threads=1)
    genes = "genes/evidence.gff3"
    assert genes_of(f"{folder}/{genes}") == genes_of(released / "out" / genes)
    assert marlow.read_annotation(f"{folder}/scans/test.near/rna.gff3")
    old, new = (
        json.loads(Path(each, "manifest.json").read_text())["outputs"]
        for each in (released / "out", folder)
    )
    assert set(old) <= set(new)
    assert set(marlow.dry_run("run.yaml", folder).values()) == {"up to date"}


def test_annotate_goes_on_in_its_folder_with_its_own_model(released):
    model, genes = Path("annotated/model.marlow"), "annotated/genes.gff3"
    report = marlow.annotate(
        "train.fa",
        "annotated",
        model=model,
        evidence=TRAIN_EVIDENCE,
        skip=["transposons", "rna-genes"],
        threads=1,
    )
    # It was not trained with transcripts, so they get today's typical weights.
    assert len(genes_of(genes) & genes_of(released / genes)) > 0.8 * len(genes_of(released / genes))
    assert model.read_bytes() == (released / model).read_bytes()
    [screen] = report.rna
    assert screen.windows
    assert not Path("annotated/rna-2").exists()
