"""Regions, classes and trees as editors save them, and any of these or YAML with damage."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marlow.data.alignment import Block, Row
from marlow.errors import MarlowError
from marlow.formats.alignment.maf import format_block
from marlow.formats.alignment.newick import read_tree
from marlow.formats.alignment.reading import read_alignment
from marlow.formats.annotation.regions import read_regions
from marlow.genes.model.model_file import load_model_file
from marlow.rna.alignment.blocks import placed_blocks
from marlow.rna.alignment.cutting import turned
from marlow.rna.benchmark.labels import labelled

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=40)
BED = "chr1\t100000\t1230100\tsnR 4\t0\t-\n"
CLASSES = "id\tclass\tfamily\nx\tC/D box\tRF00012\n"
TREE = "((a:0.1,'b c':0.2)95:1,d);\n"
MAF = "a score=1\ns a.x 0 4 + 9 AC-GT\ni a.x N 0 C 0\ns b.y 2 5 - 9 ACNGT\n"


def read_labels(path):
    path.with_suffix(".maf").write_text(MAF)
    return [label for _, label in labelled(read_alignment(path.with_suffix(".maf")), path)]


def read_blocks(path):
    return list(placed_blocks(path, None))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "file.txt"

    def saved(text):
        path.write_bytes(text.encode())
        return path

    return saved


def spreadsheet_forms(table):
    quoted = "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in table.splitlines())
    return [table, quoted, "\ufeff" + table.replace("\n", "\t\t\r\n") + "\t\t\r\n"]


@pytest.mark.parametrize(
    "text", [*spreadsheet_forms(BED), "chrom\tstart\tend\n" + BED, BED.replace("100000", "1e+05")]
)
def test_regions(saved, text):
    assert read_regions(saved(text)) == [("chr1", 100000, 1230100, "-", "snR 4", "region")]


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("text", spreadsheet_forms(CLASSES))
def test_classes(saved, text, separator):
    assert read_labels(saved(text.replace("\t", separator))) == [("C/D box", "RF00012")]


@pytest.mark.parametrize(
    "text", [TREE, "\ufeff" + TREE.replace(",", ",\r\n\t"), "[&R] " + TREE.replace(":", "[x]:")]
)
def test_trees(saved, text):
    assert read_tree(saved(text)) == (((0, 1), (0, 2), (1, 3), (1, 4)), {"d": 2, "a": 3, "b c": 4})


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_regions, BED.replace("1230100", "1.23E+06"), "line 1: .*rounded"),
        (read_regions, BED.replace("\t", ";"), "line 1: .*tabs"),
        (read_regions, BED.replace("-", "\u2212"), "line 1: .*strand"),
        (read_regions, "chr1\t1\t9\t-\n", "line 1: .*column 6"),
        (read_labels, "My RNAs\n" + CLASSES, "line 1: expected a header"),
        (read_labels, "class\n", "no classes"),
        (read_tree, TREE.replace("'", "\u2019"), "line 1: .*straight quotes"),
        (read_tree, "(a,\nb[" + "\\" * 99, "line 2: .*stray"),
        pytest.param(read_tree, "(" * 9999 + "a" + ",b)" * 9999, "over 200 deep", id="deep"),
        pytest.param(read_tree, "(" * 1_000_001, "characters", id="huge"),
        (load_model_file, "trainer: cml\nfeatures: [content: {orders: [30]}]", "line 2: .*orders"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, read, text, message):
    with pytest.raises(MarlowError, match=rf"file\.txt.*{message}"):
        read(saved(text))


SAMPLES = {
    "maf": (read_blocks, MAF),
    "axt": (read_blocks, "0 chr1 1 4 chr2 3 7 - 50\nAC-GT\nACNGT\n"),
    "stockholm": (read_blocks, "# STOCKHOLM 1.0\n#=GF AC RF1\na AC.GU\nb ACNGU\n//\n"),
    "clustal": (read_blocks, "CLUSTAL W\n\na AC-GU 4\nb ACNGU 5\n  ** **\n"),
    "fasta": (read_blocks, ">a x\nAC-\nGU\n>b\nACNGU\n"),
    "bed": (read_regions, BED + "chr1\t0\t90\tx\t0\t+\t0\t90\t0\t2\t10,20,\t0,70,\n"),
    "classes": (read_labels, CLASSES),
    "newick": (read_tree, TREE),
    "yaml": (load_model_file, "features:\n  - reference: &a {order: 3}\ntrainer: 'cml'\n"),
}
SIGNS = [
    *"\0\t\n\r \"'\\#>/.,:;-+()[]{}&*!|%?09aAs\xb2\xa0\u2028",
    *["", "//", "9" * 30, "1e999", "nan", "!!set ", "!!int ", "<<: ", "*a", "%YAML 1.7\n---\n"],
]
EDITS = st.tuples(st.integers(0, 99), st.integers(0, 6), st.sampled_from(SIGNS))


@pytest.mark.parametrize("name", SAMPLES)
@QUICK
@given(edits=st.lists(EDITS, min_size=1, max_size=4))
def test_any_damage_gives_a_result_or_a_message(saved, name, edits):
    read, text = SAMPLES[name]
    assert read(saved(text))
    for place, length, new in edits:
        at = place * len(text) // 99
        text = text[:at] + new + text[at + length :]
    with suppress(MarlowError):
        assert read(saved(text))


@st.composite
def rows(draw):
    letters = draw(st.text("ACGTacgtNRY-", min_size=9, max_size=9))
    start, size = draw(st.integers(0, 2**33)), 9 - letters.count("-")
    name, strand = draw(st.text("ab1.-_|#;\xe9", min_size=1)), draw(st.sampled_from("+-"))
    return Row(name, start, size, strand, start + size + draw(st.integers(1, 9)), letters.encode())


@QUICK
@given(blocks=st.lists(st.lists(rows(), min_size=1, max_size=3).map(tuple), max_size=3))
def test_written_maf_reads_back_from_either_strand(saved, blocks):
    path = saved("".join(format_block(turned(each)) for each in blocks))
    expected = [Block(each, 0).without_empty_columns().rows for each in blocks]
    assert [turned(block.rows) for block in read_alignment(path)] == expected
