import pytest

from marlow import MarlowError
from marlow.formats.alignment.reading import read_alignment


@pytest.mark.parametrize(
    "text",
    [
        "# STOCKHOLM 1.0\n#=GF ID x\na AC.\nb ACG\n#=GC SS_cons <.>\n\na U\nb U\n//\n",
        "CLUSTAL W\n\na AC- 2\nb ACG 3\n  **\n\na U 3\nb U 4\n  *\n//\n",
        ">a first\nAC\n-U\n\n>b\nACGU",
    ],
)
def test_formats_agree(tmp_path, text):
    (tmp_path / "in").write_text(text)
    [block] = read_alignment(tmp_path / "in")
    assert [(row.name, row.letters) for row in block.rows] == [("a", b"AC-U"), ("b", b"ACGU")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nACG\n>b\nAC\n", "line 3: 'b': the row has 2 columns"),
        ("# STOCKHOLM 1.0\na AC\n", "line 2: the file ends"),
        ("CLUSTAL\na AC\na AC\n", "line 3: duplicate"),
    ],
)
def test_broken_files(tmp_path, text, message):
    (tmp_path / "in").write_text(text)
    with pytest.raises(MarlowError, match=message):
        list(read_alignment(tmp_path / "in"))
