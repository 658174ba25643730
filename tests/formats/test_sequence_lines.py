"""The letters of flat files, against Biopython's writer."""

import random

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from marlow.formats.annotation.insdc import sequence_lines


@pytest.mark.parametrize("layout", ["genbank", "embl"])
@pytest.mark.parametrize("length", [1, 10, 11, 60, 61, 119, 120, 121, 240, 1234])
def test_the_lines_are_biopythons(monkeypatch, layout, length):
    monkeypatch.setattr(sequence_lines, "_BLOCK", 120)
    letters = "".join(random.Random(length).choices("acgtnr", k=length))
    text = SeqRecord(Seq(letters), "a", annotations={"molecule_type": "DNA"}).format(layout)
    start = text.index("\nSQ   ") + 1 if layout == "embl" else text.index("ORIGIN\n") + 7
    lines = sequence_lines.SEQUENCE_LINES[layout](letters.encode())
    assert "".join(lines) + "//\n" == text[start:]
