import gzip
import os
import threading

import pytest

from marlow.data.alignment import Row
from marlow.errors import MarlowError
from marlow.formats.alignment.maf import MAF_HEADER, format_block
from marlow.formats.alignment.reading import read_alignment

MAF = """##maf version=1

a score=5
s Scer.chrI 10 5 + 100 ACg-TN
s Seub.NC_030971.1 20 6 - 50 ACGRTT

a
s Seub.NC_030971.1 0 2 + 50 AC
s Scer.chrI 3 2 - 100 AG
s Scer.chr-II 7 1 + 9 -G
"""
ROWS = [
    (
        Row("Scer.chrI", 10, 5, "+", 100, b"ACg-TN"),
        Row("Seub.NC_030971.1", 20, 6, "-", 50, b"ACGRTT"),
    ),
    (
        Row("Seub.NC_030971.1", 0, 2, "+", 50, b"AC"),
        Row("Scer.chrI", 3, 2, "-", 100, b"AG"),
        Row("Scer.chr-II", 7, 1, "+", 9, b"-G"),
    ),
]
AXT = (
    "##aligner=lastz\n0 chr4 11 15 chrZ 21 26 - 9\nACg-TN\nACGRTT\n\n1 chr4 1 1 c.1 2 2 + 3\nA\nC\n"
)
EXTRAS = "i Scer.chrI N 0 C 0\nq Scer.chrI 999-99\n# note\ne Spar.chrI 1 9 + 90 I\ns Seub"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_alignment(path))

    return read


@pytest.mark.parametrize(
    "content",
    [
        MAF,
        MAF.replace(" ", "\t"),
        MAF.replace(" ", "   ").replace("\n", " \n"),
        MAF.replace("\n", "\r\n"),
        MAF.replace("\n\n", "\n"),
        MAF.replace("g-T", "g.T"),
        MAF.replace("s Seub", EXTRAS, 1),
        MAF.removeprefix("##maf version=1\n\n"),
        MAF.rstrip(),
        "\ufeff" + MAF,
        "track name=x\n" + MAF,
        gzip.compress(MAF.encode(), mtime=0),
    ],
    ids=lambda _: "",
)
def test_every_way_of_saving_maf_reads_alike(read, content):
    assert [block.rows for block in read(content)] == ROWS


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(MAF,), daemon=True).start()
    assert [block.rows for block in read_alignment(pipe)] == ROWS


def test_blocks_arrive_before_the_rest_is_parsed(tmp_path):
    (path := tmp_path / "a.maf").write_text(MAF + "broken\n")
    assert next(read_alignment(path)) == (ROWS[0], 3, "")


def test_written_maf_reads_back(read):
    assert [block.rows for block in read(MAF_HEADER + "".join(map(format_block, ROWS)))] == ROWS


@pytest.mark.parametrize("content", [AXT, AXT.replace("\n", "\r\n"), AXT.replace("\n\n", "\n")])
def test_axt_gets_the_coordinates_of_maf(read, content):
    first, second = read(content)
    assert first.rows == (
        Row("target.chr4", 10, 5, "+", None, b"ACg-TN"),
        Row("query.chrZ", 20, 6, "-", None, b"ACGRTT"),
    )
    assert [row.forward_start for row in first.rows] == [10, None]
    assert second.rows[1].sequence == "c.1"


def test_a_later_minus_strand_row_can_lead(read):
    block = read(MAF)[1]
    led = block.led_by("Scer")
    assert [row.name for row in led.rows] == ["Scer.chrI", "Seub.NC_030971.1", "Scer.chr-II"]
    assert led.rows[0].forward_start == 95
    assert block.led_by("Sc") == block


@pytest.mark.parametrize(
    ("name", "species", "sequence"),
    [
        ("Scer.NC_001133.9", "Scer", "NC_001133.9"),
        ("S-cer.scaffold_1.1-498454", "S-cer", "scaffold_1.1-498454"),
        ("GCF_000146045.2.NC_001133.9", "GCF_000146045.2", "NC_001133.9"),
        ("GCA_000146045.2_R64.chrI", "GCA_000146045.2_R64", "chrI"),
        ("chr1", "chr1", "chr1"),
    ],
)
def test_names_split_into_species_and_sequence(name, species, sequence):
    row = ROWS[0][0]._replace(name=name)
    assert (row.species, row.sequence) == (species, sequence)
    assert row.is_of(species)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MAF.replace("10 5", "10 4"), "line 4: the row has 5 bases, but its coordinates say 4"),
        (MAF.replace("ACGRTT", "ACGRTT-"), "line 5: the row has 7 columns"),
        (MAF.replace("ACGRTT", "ACGETT"), "line 5: 'E' in column 4"),
        (MAF.replace("ACGRTT", "ACGéTT"), "line 5: 'é' in column 4"),
        (MAF.replace("10 5 +", "10 5 ?"), "line 4: the strand"),
        (MAF.replace("10 5", "ten 5"), "line 4: expected 's NAME"),
        (MAF.replace("10 5", "-1 5"), "line 4: Scer.chrI starts before"),
        (MAF.replace("10 5", "96 5"), "line 4: Scer.chrI runs past"),
        (MAF.replace("\na\n", "\n"), "line 7: an 's' line needs an 'a' line"),
        (MAF[:-4], "line 10: expected 's NAME"),
        ("@read\nACGT\n", "line 1: no line of MAF or axt starts with '@read'"),
        (AXT[:-2], "line 7: the file ends inside a block"),
        (AXT.replace("11 15", "11 16"), "line 3: the row has 5 bases"),
        (AXT.replace(" chrZ 21", ""), "line 2: expected axt's"),
    ],
    ids=lambda value: value[:30],
)
def test_broken_files_are_named_with_line_and_cause(read, content, message):
    with pytest.raises(MarlowError, match=f"input, {message}"):
        read(content)
