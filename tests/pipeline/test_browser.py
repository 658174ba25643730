"""The tracks and configurations for genome browsers."""

import gzip
import json
import logging
import shutil

import pysam
import pytest

import marlow
from marlow.formats.indexed import index_suffix, write_indexed_genome, write_indexed_rows
from marlow.testing import check_step
from marlow_plugins.steps.browser import Browser
from synthetic import synthetic_genome, write_genome
from transcript_files import write_transcripts

NAME = "<b>c:1"


def rows_of(folder, name, *region):
    with pysam.TabixFile(str(folder / name)) as track:
        return [row.split("\t") for row in track.fetch(NAME, *region)]


def addresses(value, key=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else ((key, each) for each in value)
        return [found for name, each in items for found in addresses(each, name)]
    return [value] if key.lower().endswith(("url", "uri")) else []


def test_the_folder_can_be_moved_and_read_by_position(tmp_path, caplog, default_model):
    sequences, genes = synthetic_genome(3, 4, seqid=NAME)
    fasta, _ = write_genome(tmp_path, sequences)
    steps = ["load-model", "read-evidence", "predict", "write-genes", "merge", "browser"]
    evidence = marlow.Evidence(transcripts=write_transcripts(tmp_path, genes))
    default_model.save(model := tmp_path / "a.marlow")
    options = {"model": model, "evidence": evidence, "steps": steps, "threads": 1}
    marlow.annotate(fasta, tmp_path / "out", **options)
    folder = shutil.move(tmp_path / "out", tmp_path / "moved") / "browser"
    igv, jbrowse = (json.loads((folder / x).read_text()) for x in ("igv.json", "jbrowse.json"))
    files = {path.name for path in folder.iterdir() if path.suffix != ".json"}
    assert set(addresses(igv)) == set(addresses(jbrowse)) == files
    assert igv["tracks"][0]["nameField"] == "ID"
    assert pysam.FastaFile(str(folder / "genome.fa.gz"))[NAME].encode() == sequences[NAME]
    merged = (folder.parent / "merged.gff3").read_text().splitlines()
    assert rows_of(folder, "genes.gff3.gz") == [row.split("\t") for row in merged if row[0] != "#"]
    introns = sorted(span for gene in genes for span in gene.main.introns)
    assert [(int(x[1]), int(x[2])) for x in rows_of(folder, "junctions.bed.gz")] == introns

    with caplog.at_level(logging.INFO, "marlow"):
        marlow.annotate(fasta, folder.parent, **options)
    assert "browser: up to date" in caplog.text
    marlow.annotate(fasta, folder.parent, **options, skip="merge")
    assert rows_of(folder, "genes.gff3.gz")
    marlow.annotate(fasta, folder.parent, **options, skip="browser")
    assert not folder.exists()


def test_tracks_and_relatives(tmp_path):
    fasta, _ = write_genome(tmp_path, {NAME: b"ACGTT" * 24})
    (tmp_path / "a.bed").write_text(f"{NAME}\t50\t60\tx\t0\t-\n{NAME}\t5\t55\ty\t0\t+\n")
    (tmp_path / "b.bedgraph").write_text(f"{NAME}\t0\t10\t2.5\n{NAME}\t110\t120\t-1\n")
    (tmp_path / "c.maf").write_text(
        f"a\ns own.{NAME} 0 75 + 120 {'ACGTT' * 15}\ns kin.k 0 75 + 75 {'ACGTA' * 15}\n"
    )
    tracks = {"peaks": tmp_path / "a.bed", "depth": tmp_path / "b.bedgraph"}
    evidence = marlow.Evidence(alignments=tmp_path / "c.maf", tracks=tracks)
    marlow.annotate(fasta, tmp_path, evidence=evidence, steps=["read-evidence", "browser"])
    listed = json.loads((tmp_path / "browser" / "igv.json").read_text())["tracks"]
    found = {
        each["name"]: [" ".join(row[1:]) for row in rows_of(tmp_path / "browser", each["url"])]
        for each in listed
    }
    assert found == {
        "Identity to relatives (%)": ["0 50 80", "50 100 40"],
        "peaks": ["5 55 . 0 +", "50 60 . 0 -"],
        "depth": ["0 10 2.5", "110 120 -1"],
    }


def test_a_sequence_beyond_the_reach_of_tbi(tmp_path):
    suffix = index_suffix({"short": b"A", NAME: range(700_000_000)})
    row = [NAME, "600000000", "600000100"]
    write_indexed_rows(["\t".join(row) + "\n"], tmp_path / "a.bed.gz", suffix, gff=False)
    track = pysam.TabixFile(str(tmp_path / "a.bed.gz"), index=str(tmp_path / "a.bed.gz.csi"))
    assert list(track.fetch(NAME, 600_000_050, 600_000_051)) == ["\t".join(row)]


@pytest.mark.parametrize("length", [1, 80, 327_680, 400_001])
def test_the_genome_is_whole_however_it_is_cut(tmp_path, length):
    letters = (b"ACGTNacgtRY" * length)[:length]
    write_indexed_genome({"none": b"", "a": letters, "b": b"TT"}, path := tmp_path / "a.fa.gz")
    fasta = pysam.FastaFile(str(path))
    assert (fasta.references, fasta["a"].encode(), fasta["b"]) == (["a", "b"], letters, "TT")
    assert gzip.decompress(path.read_bytes()).startswith(b">a\n")


def test_it_keeps_the_rules_of_a_step():
    check_step(Browser())
