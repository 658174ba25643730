import pytest

from made_profiles import random_protein
from marlow.errors import MarlowError
from marlow.homology.naming import name_proteins, read_named_proteins

A, B, C = (random_protein(seed, 300) for seed in range(3))


@pytest.mark.parametrize("threads", [1, 2])
def test_identity_and_coverage_decide(tmp_path, threads):
    distant = "".join("G" if at % 40 >= 20 else each for at, each in enumerate(A))
    (tmp_path / "n.fa").write_text(
        f">far Paralog\n{distant}\n>none hypothetical protein\n{A}\n>a Enolase\n{A}\n"
        f">b Actin\n{B}\n"
    )
    proteins = {
        "same": A,
        "half alike": "".join("P" if at % 40 >= 20 else each for at, each in enumerate(B)),
        "most": B[:210],
        "one domain": B[:100] + C[:200],
        "other": C,
        "empty": "",
    }
    found = name_proteins(read_named_proteins(tmp_path / "n.fa"), proteins, threads)
    assert found.pop("same") == ("enolase", "a", 1, 1)
    assert found.pop("most") == ("putative actin", "b", 1, 0.7)
    assert {name: each.product for name, each in found.items()} == {"half alike": "putative actin"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no named protein"),
        (f">a\n{A}\n", "no named protein"),
        (">a actin\nACGTTGCA\n", "nucleotide FASTA"),
        ("HMMER3/f\n", "line 1: expected a FASTA header"),
    ],
)
def test_a_file_without_named_proteins_is_refused(tmp_path, text, cause):
    (tmp_path / "n.fa").write_text(text)
    with pytest.raises(MarlowError, match=cause):
        read_named_proteins(tmp_path / "n.fa")
