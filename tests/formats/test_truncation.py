import bz2
import gzip
import lzma
import os
import threading

import pysam
import pytest
from xopen import xopen

from marlow import MarlowError
from marlow.formats.evidence.transcripts import read_transcripts
from marlow.formats.files import read_lines

TEXT = b">s\n" + b"ACGTTGCA\n" * 20
END_BLOCK = 28


def bgzip(folder):
    (folder / "text").write_bytes(TEXT)
    pysam.tabix_compress(str(folder / "text"), str(folder / "text.gz"), force=True)
    return (folder / "text.gz").read_bytes()


def zstd(folder):
    with xopen(folder / "text.zst", "wb", threads=0) as stream:
        stream.write(TEXT)
    return (folder / "text.zst").read_bytes()


PACKERS = {
    "bgzip": bgzip,
    "zstd": zstd,
    "gzip": lambda _: gzip.compress(TEXT),
    "bzip2": lambda _: bz2.compress(TEXT),
    "xz": lambda _: lzma.compress(TEXT),
}


@pytest.fixture(params=["file", "pipe"])
def given(request, tmp_path):
    def given(data):
        (path := tmp_path / "input").unlink(missing_ok=True)
        if request.param == "pipe":
            os.mkfifo(path)
            threading.Thread(target=path.write_bytes, args=[data], daemon=True).start()
        else:
            path.write_bytes(data)
        return path

    return given


@pytest.mark.parametrize("packer", PACKERS)
def test_a_cut_anywhere_is_refused(packer, given, tmp_path):
    data = PACKERS[packer](tmp_path)
    assert "".join(read_lines(given(data))) == TEXT.decode()
    for size in range(6, len(data)):
        with pytest.raises(MarlowError, match=r"input: .*cut short"):
            list(read_lines(given(data[:size])))


def test_joined_files_are_whole(given, tmp_path):
    data = bgzip(tmp_path) * 2 + gzip.compress(TEXT)
    assert "".join(read_lines(given(data))) == TEXT.decode() * 3


def test_a_download_that_never_began(tmp_path):
    (path := tmp_path / "hints.gff.gz").touch()
    with pytest.raises(MarlowError, match="cut short"):
        list(read_lines(path))


@pytest.mark.parametrize(("mode", "end"), [("wb", END_BLOCK), ("wc", 38)])
def test_reads_need_their_last_block(mode, end, given, tmp_path):
    header = {"SQ": [{"SN": "s", "LN": 160}]}
    options = {"header": header, "format_options": [b"no_ref=1"] if mode == "wc" else []}
    with pysam.AlignmentFile(tmp_path / "reads", mode, **options) as reads:
        line = "r\t0\ts\t1\t60\t4M\t*\t0\t0\tACGT\t*"
        reads.write(pysam.AlignedSegment.fromstring(line, reads.header))
    data = (tmp_path / "reads").read_bytes()
    assert list(read_transcripts(given(data), {"s": 160}))
    with pytest.raises(MarlowError, match="cut short"):
        list(read_transcripts(given(data[:-end]), {"s": 160}))
