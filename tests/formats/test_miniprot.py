import tracemalloc

import pytest

from gene_inputs import SAMPLES
from marlow.formats.evidence.miniprot import read_miniprot

#: 31 bases, an intron of 50 that splits a codon, and 128 bases with a break at 32 and one at 63.
BROKEN = ":9+KL*aagR*aN~gt50ag-at:10-c:10*tgaW:20*ggA"


def exons(tmp_path, steps, strand="+", table=1):
    spans = [(0, 31), (81, 209)]
    spans = spans if strand == "+" else [(209 - end, 209 - start) for start, end in spans]
    rows = [
        f"##PAF p 70 0 55 {strand} one 999 0 209 1 1 0 fs:i:1 st:i:1 cs:Z:{steps}",
        f"one miniprot mRNA 1 209 9 {strand} . ID=m;Identity=0.9;Target=p~1~55",
        f"one miniprot CDS {spans[0][0] + 1} {spans[0][1]} 9 {strand} 0 Parent=m",
        f"one miniprot CDS {spans[1][0] + 1} {spans[1][1]} 9 {strand} 2 Parent=m;Frameshift=1",
    ]
    text = "\n".join(rows).replace(" ", "\t").replace("~1~55", " 1 55")
    (path := tmp_path / "p.gff").write_text(text)
    [found] = read_miniprot(path, table)
    assert found.length == 70
    return [(*each.span, each.phase, each.frameshifted) for each in found.exons]


@pytest.mark.parametrize("strand", "+-")
def test_exons_are_parted_at_frameshifts_and_stops(tmp_path, strand):
    parts = [(0, 31, 0), (81, 113, 2), (114, 144, 0), (147, 209, 0)]
    if strand == "-":
        parts = [(209 - end, 209 - start, phase) for start, end, phase in parts[::-1]]
    steps = BROKEN.removesuffix("*ggA")
    assert exons(tmp_path, steps, strand) == [(*each, False) for each in parts]


def test_a_stop_is_one_of_the_genetic_code(tmp_path):
    found = exons(tmp_path, BROKEN.removesuffix("*ggA"), table=4)
    assert found[1:] == [(81, 113, 2, False), (114, 209, 0, False)]


def test_an_exon_with_a_doubtful_frameshift_stays_whole(tmp_path):
    assert exons(tmp_path, BROKEN) == [(0, 31, 0, False), (81, 209, 2, True)]


def test_memory_follows_the_line_and_not_its_numbers(tmp_path):
    tracemalloc.start()
    try:
        exons(tmp_path, ":99999" * 500)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_place_in_the_protein_that_is_no_number_is_unknown(tmp_path):
    text = SAMPLES["miniprot.gff"][1].replace("p 1 9", f"p 1 {'9' * 5000};Length={'9' * 5000}")
    (tmp_path / "p.gff").write_text(text)
    [found] = read_miniprot(tmp_path / "p.gff")
    assert (found.residues, found.length) == ((0, 0), 0)
