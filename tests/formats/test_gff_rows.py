"""The kernels that read GFF, against plain Python."""

import random
from itertools import pairwise
from urllib.parse import quote

import pytest

from marlow.formats import gff_row
from marlow.formats.annotation import reading
from marlow.formats.annotation.reading import read_annotation, read_genes
from marlow.formats.gff_row import gff_rows, row_of
from marlow_kernels.cds_pieces import (
    along,
    between,
    hull,
    joined,
    length_of,
    outside,
    part_of,
    phases,
    short_gaps,
    unbroken,
)
from marlow_kernels.gff_lines import Lines, sorted_lines
from marlow_kernels.gff_rows import (
    Tags,
    attributes_in,
    by_parent,
    dealt,
    in_order,
    spans_on,
    texts_of,
)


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
        assert attributes_in(line) == (tags, not gtf)
        assert (row.seqid, row.type, row.strand) == (cells[0], cells[2].lower(), cells[6])
        assert (row.span, row.phase) == ((cells[3] - 1, cells[4]), int(cells[7].strip(".") or 0))
        assert row.parents == tuple(tags.get("transcript_id") or tags.get("Parent", ()))
        for parent in row.parents:
            families.setdefault((row.seqid, parent, ""), {}).setdefault(row.type, []).append(row)
    assert by_parent(rows) == families
    assert spans_on(rows, "-") == sorted({row.span for row in rows if row.strand == "-"})
    firsts, spans, frames = in_order(rows)
    assert spans == sorted({row.span for row in rows}) == [row.span for row in firsts]
    assert frames == [next(row.phase for row in rows if row.span == span) for span in spans]
    assert texts_of(rows) == tuple(line for line, *_ in written)


@pytest.mark.parametrize("seed", range(10))
def test_rows_are_dealt_by_their_names(seed):
    rng = random.Random(seed)
    tags = "ID={}", "Parent={}", "ID={};Parent={}", 'gene_id "{}";'
    rows = [
        row_of(
            f"{rng.choice('ab')}\t.\t{rng.choice(['CDS', 'CDS', 'mRNA'])}\t1\t3\t.\t+\t0\t{ninth}"
        )
        for ninth in (rng.choice(tags).format(*rng.choices("pqr", k=2)) for _ in range(300))
    ]
    owners = {(s, name): rng.sample(range(3), rng.randrange(3)) for s in "ab" for name in "pq"}

    def choose(_, found):
        return max(found or [3])

    def owner(row):
        own = row.type != "cds" and owners.get((row.seqid, row.id))
        return choose(row, own or owners.get((row.seqid, (*row.parents, row.scope)[0])))

    hands = [[row for row in rows if owner(row) == number] for number in range(4)]
    assert dealt(rows, {"cds"}, owners, 3, choose) == hands
    with pytest.raises(IndexError):
        dealt(rows, {"cds"}, {}, 2, choose)


def test_a_line_has_nine_columns():
    line = Lines("\u00e9", "x", "-").of
    assert line("gene", (0, 10**12), "ID=g") == f"\u00e9\tx\tgene\t1\t{10**12}\t.\t-\t.\tID=g\n"
    assert line("CDS", (4, 9, "+"), "a=b", 0.25, 2) == "\u00e9\tx\tCDS\t5\t9\t0.250\t+\t2\ta=b\n"


def test_lines_are_placed_by_sequence_and_start():
    rng = random.Random(2)
    places = [
        ("a", 5),
        *((rng.choice(["a", "ab", "\u00e9"]), rng.randrange(200)) for _ in range(99)),
    ]
    lines = [f"{seqid}\t.\tgene\t{start}\t{n}\n" for n, (seqid, start) in enumerate(places)]
    order = sorted(
        range(100), key=lambda n: (["\u00e9", "a", "ab"].index(places[n][0]), places[n][1])
    )
    assert sorted_lines(lines, ["\u00e9"]) == [lines[n] for n in order]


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


@pytest.mark.parametrize("kept", [0, 100, 10_000])
def test_batches_give_the_annotation_that_the_whole_file_does(tmp_path, monkeypatch, kept):
    rows = [
        ("gene", 1, 90, "ID={}.g;Name=n"),
        ("mRNA", 1, 90, "ID={0}.t;Parent={0}.g"),
        ("exon", 1, 90, "Parent={}.t"),
        ("CDS", 10, 60, "Parent={}.t"),
        ("tRNA", 100, 170, "ID={}.r"),
        ("repeat_region", 200, 300, "Note={}"),
    ]
    lines = (
        f"{s}\t.\t{kind}\t{start}\t{end}\t.\t+\t0\t{tags.format(s)}\n"
        for s, first in zip("dbeac", (0, 4, 0, 5, 0), strict=True)
        for kind, start, end, tags in rows[first:]
    )
    (path := tmp_path / "a.gff3").write_text("".join(lines))
    whole = read_annotation(path)
    monkeypatch.setattr(gff_row, "_BATCH_BYTES", 1)
    monkeypatch.setattr(reading, "_KEPT_BYTES", kept)
    batched = read_annotation(path)
    assert (len(whole), len(whole.other_rows)) == (7, 5)
    assert batched == whole
    assert [(g.rows, dict(g.attributes)) for g in batched] == [
        (g.rows, dict(g.attributes)) for g in whole
    ]


def test_the_last_batch_is_no_remainder(monkeypatch):
    text = b"".join(b"%s\t.\tCDS\t1\t3\t.\t+\t0\tID=x\n" % name for name in b"a b c d e".split())
    monkeypatch.setattr(gff_row, "_BATCH_BYTES", 2 * len(text) // 5)
    batches = gff_row.gff_batches(text)
    assert [(text[part].count(b"\n"), before) for part, before in batches] == [(2, 0), (3, 2)]


def bases_of(spans):
    return [base for start, end, *_ in spans for base in range(start, end)]


@pytest.mark.parametrize("seed", range(20))
def test_spans_against_their_bases(seed):
    rng = random.Random(seed)
    spans = [(start, start + rng.randint(1, 9)) for start in rng.choices(range(80), k=10)]
    exons = joined(spans)
    assert bases_of(exons) == sorted(set(bases_of(spans)))
    assert all(a[1] < b[0] for a, b in pairwise(exons))
    assert len(joined(spans, 4)) == 1 + sum(b[0] - a[1] >= 4 for a, b in pairwise(exons))
    left, right = sorted(rng.sample(range(90), 2))
    beyond = [base for base in bases_of(exons) if not left <= base < right]
    assert bases_of(outside(exons, [(left, right)])) == beyond
    assert outside(exons, ()) == tuple(exons)
    assert hull(spans) == (min(bases_of(spans)), max(bases_of(spans)) + 1)
    assert bases_of(between(exons)) == sorted({*range(*hull(spans))} - {*bases_of(spans)})

    def read(path):
        return [(at, p[2]) for p in path for at in bases_of([p])[:: -1 if p[2] == "-" else 1]]

    path = [(*span, rng.choice("+-")) for span in spans]
    assert read(part_of(path, left, right)) == read(path)[left:right]
    assert read(along(exons, "+")) == [(at, "+") for at in bases_of(exons)]
    assert read(along(exons, "-")) == [(at, "-") for at in reversed(bases_of(exons))]
    assert phases(path, seed % 3) == [
        (piece, (seed - len(read(path[:n]))) % 3) for n, piece in enumerate(path)
    ]


def test_pieces():
    pieces = [(0, 5), (5, 8), (8, 9), (8, 12), (15, 20), (24, 30)]
    assert unbroken(pieces) == ((0, 9), *pieces[3:])
    assert short_gaps(pieces, 4) == [(a[1], b[0]) for a, b in pairwise(pieces) if b[0] - a[1] < 4]
    assert length_of(pieces) == sum(end - start for start, end in pieces)
