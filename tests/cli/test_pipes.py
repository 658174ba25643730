import gzip
import subprocess
import sys
from pathlib import Path

import pytest

import marlow
from synthetic import synthetic_genome, write_genome

MARLOW = Path(sys.executable).with_name("marlow")


def piped(line, folder, data):
    return subprocess.run([MARLOW, *line.split()], cwd=folder, input=data, capture_output=True)


def test_from_standard_input_to_a_verdict(tmp_path, small_model):
    fasta, _ = write_genome(tmp_path, synthetic_genome(5, 5)[0])
    small_model.save(tmp_path / "m.marlow")
    line = "predict - -m m.marlow -o - --locus-tag ABC --threads 1"
    genes = piped(line, tmp_path, gzip.compress(fasta.read_bytes())).stdout
    count = marlow.predict(fasta, small_model, tmp_path / "g.gff3.gz", locus_tag="ABC", threads=1)
    assert genes == gzip.decompress((tmp_path / "g.gff3.gz").read_bytes())
    assert f"locus_tag=ABC_{count:06}".encode() in genes
    assert b"protein_id=gnl|ABC|ABC_000001.p1;product=hypothetical protein" in genes

    good = piped(f"validate {fasta.name} -", tmp_path, genes)
    assert (good.returncode, good.stdout) == (0, b"")
    stray = b"other\tx\tCDS\t1\t9\t.\t+\t0\tParent=t\n"
    bad = piped(f"validate {fasta.name} -", tmp_path, genes + stray)
    assert (bad.returncode, bad.stdout.split()[:3]) == (3, [b"other", b"t", b"unknown-sequence"])

    marlow.predict(fasta, small_model, tmp_path / "g.gtf", threads=1)
    assert (tmp_path / "g.gtf").read_text().count("\ttranscript\t") == count


def test_standard_input_is_read_once():
    with pytest.raises(marlow.MarlowError, match="only one input"):
        marlow.validate("-", "-")
