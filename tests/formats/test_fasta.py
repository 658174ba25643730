import gzip
import os
import random
import threading

import pytest

from marlow.errors import MarlowError
from marlow.formats import fasta
from marlow.formats.fasta import fasta_blocks, fasta_entry, read_genome

CLEAN = b">a|1\nACGTacgtNNRY\n>empty\n>b\nGGCC\n"
RECORDS = [("a|1", b"ACGTacgtNNRY"), ("empty", b""), ("b", b"GGCC")]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + CLEAN,
        gzip.compress(CLEAN[:9], mtime=0) + gzip.compress(CLEAN[9:], mtime=0),
        b"\n>a|1 x->y\nACG\n\nTacg tNNRY \n> empty\n\n>b\tmore\nG\nGCC\n\n",
        b">a|1\nACGUacguNNRY>empty\n>b\nGGCC",
    ],
)
def test_every_layout_gives_the_same_records(tmp_path, content):
    (tmp_path / "genome").write_bytes(content)
    assert list(read_genome(tmp_path / "genome")) == RECORDS


def test_reads_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(CLEAN,), daemon=True).start()
    assert list(read_genome(pipe)) == RECORDS


@pytest.mark.parametrize("block", [1, 2, 7, 64, 1000])
def test_round_trip_whatever_the_block_size(tmp_path, monkeypatch, block):
    monkeypatch.setattr(fasta, "_BLOCK", block)
    rng = random.Random(block)
    genome = {f"s{n}": "".join(rng.choices("ACGTNacgt", k=rng.randrange(200))) for n in range(20)}
    text = "".join(fasta_entry(f"{name} a>b", letters) for name, letters in genome.items())
    (path := tmp_path / "genome.fa").write_text(text)
    assert {name: letters.decode() for name, letters in read_genome(path)} == genome
    path.write_text(text + "AC?T\n")
    with pytest.raises(MarlowError, match=f"line {len(text.splitlines()) + 1}: '\\?'"):
        list(read_genome(path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no sequences"),
        ("\nACGT\n", "line 2: this is not FASTA"),
        ("@read\nACGT\n+\nII>I\n", "line 1: this looks like FASTQ"),
        (">a\nACGT\n>p\nMKV\nLEE\n", "line 5: 'L' in sequence 'p' .* protein"),
        (">a\nAC\n>a again\nGT\n", "line 3: duplicate sequence ID 'a'"),
        (">a\nAC\n>\nGT\n", "line 3: this header has no sequence ID"),
    ],
)
def test_refusals_name_file_line_and_cause(tmp_path, text, message):
    (tmp_path / "bad.fa").write_text(text)
    with pytest.raises(MarlowError, match=f"bad.fa.*{message}"):
        list(read_genome(tmp_path / "bad.fa"))


@pytest.mark.parametrize("length", [0, 59, 120, 121, 500])
def test_blocks_add_up_to_the_entry(monkeypatch, length):
    monkeypatch.setattr(fasta, "_BLOCK", 130)
    letters = "".join(random.Random(0).choices("ACGT", k=length))
    assert "".join(fasta_blocks("a b", letters.encode())) == fasta_entry("a b", letters)
