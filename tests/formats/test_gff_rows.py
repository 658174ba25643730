"""The kernels that read GFF, against plain Python."""

import random
from itertools import pairwise
from urllib.parse import quote

import pytest

from marlow.formats import gff_row
from marlow.formats.annotation.reading import read_genes
from marlow.formats.gff_row import gff_rows, row_of
from marlow_kernels.cds_pieces import bases_in, short_gaps, unbroken
from marlow_kernels.gff_rows import Tags, by_parent, in_order, spans_on


def some_rows(gtf):
    """Lines, each with its columns and its attributes."""
    rng = random.Random(1)
    for _ in range(200):
        start = rng.randrange(1, 20)
        cells = [
            rng.choice("ab"),
            "x",
            rng.choice(["CDS", "exon"]),
            start,
            start + rng.randrange(3),
        ]
        cells += [".", rng.choice("+-"), rng.choice(".012")]
        letters = "ab,=\u00e9" if gtf else 'ab,=;%"\u00e9'
        tags = {
            tag: ["".join(rng.choices(letters, k=2)) for _ in range(rng.randint(1, 2))]
            for tag in rng.sample(["Parent", "Note", "Name", "n"], rng.randint(1, 4))
        }
        if gtf:
            tags.pop("Parent", None)
            tags["transcript_id"] = [rng.choice("tu")]
            ninth = " ".join(f'{tag} "{v}";' for tag, values in tags.items() for v in values)
        else:
            ninth = ";".join(f"{tag}={','.join(map(quote, v))}" for tag, v in tags.items())
        yield "\t".join(map(str, [*cells, ninth])) + "\n", cells, tags


@pytest.mark.parametrize("gtf", [False, True])
@pytest.mark.parametrize("padding", ["", "\t"])  # Which sends the lines through `rows_of`.
def test_rows_have_what_was_written(gtf, padding):
    written = list(some_rows(gtf))
    text = "#\n" + "".join(line.replace("\n", f"{padding}\n") for line, *_ in written)
    rows = gff_rows(text.encode(), 10, "f", bool)
    families = {}
    for number, (row, (line, cells, tags)) in enumerate(zip(rows, written, strict=True), 12):
        assert (row.line, row.text, row.attributes) == (number, line, tags)
        assert (row.seqid, row.type, row.strand) == (cells[0], cells[2].lower(), cells[6])
        assert (row.span, row.phase) == ((cells[3] - 1, cells[4]), int(cells[7].strip(".") or 0))
        assert row.parents == tuple(tags.get("transcript_id") or tags.get("Parent", ()))
        for parent in row.parents:
            families.setdefault((row.seqid, parent, ""), {}).setdefault(row.type, []).append(row)
    assert by_parent(rows) == families
    assert spans_on(rows, "-") == sorted({row.span for row in rows if row.strand == "-"})
    firsts, spans, phases = in_order(rows)
    assert spans == sorted({row.span for row in rows}) == [row.span for row in firsts]
    assert phases == [next(row.phase for row in rows if row.span == span) for span in spans]


def test_a_pasted_no_break_space_parts_words_only_in_gtf():
    ninths = 'gene_id\xa0"g";\xa0transcript_id "t";', "ID=g;Note=5\xa0kb\xa0"
    text = "".join(f"s\t.\tCDS\t1\t3\t.\t+\t0\t{each}\n" for each in ninths)
    assert [row.tags for row in gff_rows(text.encode(), 0, "f", bool)] == [
        {"gene_id": "g", "transcript_id": "t"},
        {"ID": "g", "Note": "5\xa0kb"},
    ]


def test_tags_are_gathered_once_each():
    rows = [row_of(f"s\t.\tCDS\t1\t3\t.\t+\t0\t{t}") for t in ("a=1;ab=2", "a=3%2C;b=", "a=1")]
    assert Tags("a", "b").of(rows) == {"a": ["1", "3,"]}


@pytest.mark.parametrize("seqids", ["aabbcc", "abcabc"])
def test_batches_keep_a_sequences_rows_together(tmp_path, monkeypatch, seqids):
    lines = (
        f"{s}\t.\tCDS\t{50 * n + 1}\t{50 * n + 8}\t.\t+\t0\tID={s}\n" for n, s in enumerate(seqids)
    )
    (path := tmp_path / "a.gff3").write_text("".join(lines))
    monkeypatch.setattr(gff_row, "_BATCH_BYTES", 1)
    assert [len(gene.main.cds) for gene in read_genes(path)] == [2, 2, 2]


def test_pieces():
    pieces = [(0, 5), (5, 8), (8, 9), (8, 12), (15, 20), (24, 30)]
    assert unbroken(pieces) == ((0, 9), *pieces[3:])
    assert short_gaps(pieces, 4) == [(a[1], b[0]) for a, b in pairwise(pieces) if b[0] - a[1] < 4]
    assert bases_in(pieces) == sum(end - start for start, end in pieces)
