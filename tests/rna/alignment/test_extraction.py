import pytest

import marlow
from marlow.formats.alignment.reading import read_alignment

FIRST = "a\ns r.c 10 4 + 100 AA-CG\ns q.d 0 5 + 50 AATCG\n\n"
SECOND = "a\ns r.c 14 4 + 100 TTGC\ns q.d 6 4 + 50 TAGC\n\n"
SECOND_TURNED = "a\ns r.c 82 4 - 100 GCAA\ns q.d 40 4 - 50 GCTA\n\n"
AXT = "0 c 11 14 d 1 5 + 9\nAA-CG\nAATCG\n\n1 c 15 18 d 7 10 + 9\nTTGC\nTAGC\n"


def run(folder, alignment, regions, **options):
    (folder / "in").write_text(alignment)
    (folder / "regions").write_text(regions)
    summary = marlow.extract(folder / "in", folder / "regions", folder / "out", **options)
    return summary, [block.rows for block in read_alignment(folder / "out")]


@pytest.mark.parametrize("text", [FIRST + SECOND, SECOND + FIRST, FIRST + SECOND_TURNED, AXT])
def test_blocks_are_joined_on_either_strand(tmp_path, text):
    summary, blocks = run(tmp_path, text, "c 11 16 a 0 +\nc 11 16 b 0 -\nc 16 30\nc 40 50\n")
    assert summary == (2, 1, 1)
    assert [[(row.forward_start, row.letters) for row in rows] for rows in blocks] == [
        [(11, b"A-CG-TT"), (1, b"ATCGNTA")],
        [(11, b"AA-CG-T"), (1, b"TANCGAT")],
        [(16, b"GC"), (8, b"GC")],
    ]


def test_another_locus_is_not_joined(tmp_path):
    summary, [rows] = run(tmp_path, FIRST + SECOND.replace("q.d", "q.e"), "c 13 18\n")
    assert (summary.partial, rows[1].name, rows[1].letters) == (1, "q.e", b"TAGC")


def test_a_species_that_jumps_keeps_its_left_part_and_a_new_one_is_added(tmp_path):
    first = FIRST.rstrip() + "\ns j.a 0 4 + 99 AA-CG\n\n"
    second = SECOND.rstrip() + "\ns j.a 90 4 + 99 TTGC\ns n.a 0 4 + 9 TTGA\n\n"
    summary, [rows] = run(tmp_path, first + second, "c 10 18\n")
    assert summary.whole == 1
    assert [row.letters for row in rows[2:]] == [b"AA-CG-----", b"------TTGA"]


def test_types_and_names(tmp_path):
    gff = "c . tRNA_gene 11 14 . + . ID=a%20b\nc . gene 11 14 . + . ID=g\n"
    assert run(tmp_path, FIRST, gff, types=["tRNA"])[0] == (1, 0, 0)
    assert "name=a%20b type=tRNA aligned=1\n" in (tmp_path / "out").read_text()
    with pytest.raises(marlow.MarlowError, match="unknown feature type"):
        run(tmp_path, FIRST, gff, types=["snRNA"])
    with pytest.raises(marlow.MarlowError, match="no sequence name in common"):
        run(tmp_path, FIRST, "other 1 5\n")
