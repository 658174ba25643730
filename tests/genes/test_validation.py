import pytest

import marlow
from synthetic import reverse_complement

INTRON = "GTCCCCCCAG"
PARTIAL = ";partial=true;start_range=.,1;end_range=9,."


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("first", "intron", "second", "phases", "tags", "rules"),
    [
        ("ATGC", INTRON, "CCtaa", "02", "", []),
        ("ATGC", INTRON[1:], "CCTAA", "02", "", ["short-intron"]),
        ("ATGT", INTRON, "GATAA", "02", "", ["inner-stop"]),
        ("ATGT", INTRON, "GATAA", "02", ";pseudo=true", []),
        ("ATGC", INTRON, "CCTAA", "01", "", ["bad-phase"]),
        ("ATGC", INTRON, "CCTAA", "12", "", ["bad-phase"]),
        ("CCCC", INTRON, "CCCCC", "02", "", ["missing-start", "missing-stop"]),
        ("CCCC", INTRON, "CCCCC", "10", PARTIAL, []),
        ("ATGC", INTRON, "CTAA", "02", "", ["missing-stop"]),
        ("ATGN", "n" * 9 + "AG", "CCTAA", "02", "", ["ends-in-gap"]),
        ("ATGN", "N" * 8 + "AG", "CCTAA", "02", "", []),
        ("ATGC", "N" * 10, "CCTAA", "02", "", []),
    ],
)
def test_each_rule(tmp_path, strand, first, intron, second, phases, tags, rules):
    letters = first + intron + second
    spans = [(0, len(first)), (len(first + intron), len(letters))]
    if strand == "-":
        letters = reverse_complement(letters.upper())
        spans = [(len(letters) - end, len(letters) - start) for start, end in spans]
    (tmp_path / "genome.fa").write_text(f">s\n{letters}\n")
    (tmp_path / "genes.gff3").write_text(
        "".join(
            f"s\tx\tCDS\t{start + 1}\t{end}\t.\t{strand}\t{phase}\tParent=t{tags}\n"
            for (start, end), phase in zip(spans, phases, strict=True)
        )
    )
    faults = marlow.validate(tmp_path / "genome.fa", tmp_path / "genes.gff3")
    assert [fault.rule for fault in faults] == rules
