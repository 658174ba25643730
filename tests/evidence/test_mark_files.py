import gzip
import os

import numpy as np
import pysam
import pytest

from marlow.data.sequences import reverse_complement
from marlow.errors import MarlowError
from marlow.evidence.sources import Evidence

# A plus-strand intron at 20-50, a minus-strand one at 120-150, and a stop codon at 67.
LETTERS = bytearray(b"C" * 300)
for at, motif in {20: b"gt", 48: b"ag", 67: b"TAA", 120: b"CT", 148: b"AC"}.items():
    LETTERS[at : at + len(motif)] = motif
GENOME = {"one": bytes(LETTERS), "two": b"ACGT"}
HEADER = "@SQ SN:one LN:300\n"


def read(start, cigar, flag=0, quality=60, tag=""):
    return f"r {flag} one {start + 1} {quality} {cigar} * 0 0 * * {tag}".strip() + "\n"


def gff(kind, start, end, ninth, strand="+", phase=".", score="."):
    return f"one x {kind} {start + 1} {end} {score} {strand} {phase} {ninth}\n"


def rows(marks):
    columns = marks.start, marks.end, marks.strand, marks.value, marks.phase
    return list(zip(*(column.tolist() for column in columns), strict=True))


def listed(**files):
    marks = Evidence(**files).read(GENOME).marks.get("one", {})
    return {name.split(".")[1]: rows(each) for name, each in marks.items()}


@pytest.fixture
def write(tmp_path):
    def write(text, name="evidence"):
        """Spaces stand for tabs, and ~ for a space."""
        (tmp_path / name).write_text(text.replace(" ", "\t").replace("~", " "))
        return tmp_path / name

    return write


PSL = "30 0 0 0 0 0 1 30 - q 30 0 30 one 300 10 70 2 10,20, 0,10, 10,50,\n"
ONE_TRANSCRIPT = {
    "sam": HEADER + read(10, "3S4M2D2I4M30N20M", flag=16),
    "psl": PSL,
    "psl with headings": "psLayout~version~3\n\nmatch mis-\n match\n------\n" + PSL,
    "psl with bins": "585 " + PSL,
    "translated psl": PSL.replace("- q", "+- q").replace(
        "10,20, 0,10, 10,50,", "20,10, 0,20, 230,280,"
    ),
    "bed12": "track~name=x\none 10 70 t 0 - 10 70 0 2 10,20 0,40\n",
    "gtf": gff("exon", 50, 70, 'transcript_id~"t";') + gff("exon", 10, 20, 'transcript_id~"t";'),
    "gff3 with introns": gff("exon", 10, 20, "Parent=t")
    + gff("intron", 20, 50, "Parent=t")
    + gff("exon", 50, 70, "Parent=t"),
    "matches": gff("cDNA_match", 10, 20, "ID=t") + gff("cDNA_match", 50, 70, "ID=t"),
    "match parts": gff("EST_match", 10, 70, "ID=t")
    + gff("match_part", 10, 20, "Parent=t")
    + gff("match_part", 50, 70, "Parent=t"),
    "hints": gff("ep", 10, 20, "grp=t;src=E")
    + gff("exon", 50, 70, "grp=t;src=E")
    + gff("intron", 20, 50, "grp=t;src=E", ".", score=9),
}
EXPECTED = {"exon": [(10, 20, 1, 1, 0), (50, 70, 1, 1, 0)], "intron": [(20, 50, 1, 1, 0)]}


@pytest.mark.parametrize("format", ONE_TRANSCRIPT)
def test_formats_agree(write, format):
    path = write(ONE_TRANSCRIPT[format])
    assert listed(transcripts=[path]) == EXPECTED
    path.write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n")))
    assert listed(transcripts=[path]) == EXPECTED


@pytest.mark.parametrize("mode", ["wb", "wc"])
def test_binary_files_need_no_index_or_reference(write, tmp_path, monkeypatch, mode):
    monkeypatch.setenv("REF_PATH", str(tmp_path / "nowhere"))
    fasta = write(f">one\n{LETTERS.decode()}\n", "genome.fa")
    sam = write(HEADER + f"r 0 one 11 60 10M30N20M * 0 0 {'C' * 30} *\n")
    path = tmp_path / "reads"
    with (
        pysam.AlignmentFile(sam) as source,
        pysam.AlignmentFile(path, mode, template=source, reference_filename=str(fasta)) as out,
    ):
        out.write(next(source))
    fasta.unlink()
    assert listed(transcripts=[path]) == EXPECTED

    pipe, inlet = os.pipe()
    os.write(inlet, path.read_bytes())
    os.close(inlet)
    assert listed(transcripts=[f"/dev/fd/{pipe}"]) == EXPECTED
    os.close(pipe)

    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(MarlowError, match="reads: "):
        listed(transcripts=[path])


@pytest.mark.parametrize(
    ("flag", "tag", "strand"),
    [(16, "", 0), (16, "XS:A:+", 1), (0, "XS:A:-", -1), (16, "ts:A:+", -1), (0, "XS:i:9", 0)],
)
def test_strand_tags(write, flag, tag, strand):
    found = listed(transcripts=[write(HEADER + read(200, "9M20N9M", flag, tag=tag))])
    assert {row[2] for row in found["exon"] + found["intron"]} == {strand}


@pytest.mark.parametrize(
    ("flag", "quality", "tag", "depth"),
    [
        (4, 60, "", 0),
        (512, 60, "", 0),
        (2048, 60, "", 1),
        (0, 0, "", 1),
        (256, 3, "NH:i:2", 1),
        (0, 0, "NH:i:32", 0.25),
        (256, 0, "NM:i:1", 1),
        (256, 0, "NM:i:5", 0),
    ],
)
def test_a_read_counts_wherever_it_fits_best(write, flag, quality, tag, depth):
    reads = read(10, "10M30N20M", flag, quality, tag) + read(200, "30M", flag, quality, tag)
    found = listed(transcripts=[write(HEADER + reads)])
    assert [row[3] for rows in found.values() for row in rows] == [depth] * 4 * bool(depth)


@pytest.mark.parametrize(("kind", "matches"), [("P", 25), ("S", 30), ("S", 25)])
def test_so_it_does_in_paf(write, kind, matches):
    row = f"q 30 0 30 + one 300 10 70 {matches} 30 0 tp:A:{kind} cg:Z:10M30N20M\n"
    assert listed(transcripts=[write(row)]) == ({} if (kind, matches) == ("S", 25) else EXPECTED)


def test_coverage_is_that_of_the_reads(write):
    starts = np.random.default_rng(0).integers(0, 280, 70_000).tolist()
    path = write(HEADER + "".join(read(start, "20M") for start in starts))
    runs = Evidence(transcripts=path).read(GENOME).marks["one"]["transcripts.exon"]
    assert len(runs) < 300
    assert (runs.depth(300) == np.convolve(np.bincount(starts, minlength=281), np.ones(20))).all()


def test_junction_support_sums_over_files(write):
    texts = [
        "one 121 150 0 2 0 1 50 30\none 201 250 1 0 0 0 0 30\n",
        gff("intron", 120, 150, "mult=2;src=E", "."),
        gff("intron", 120, 150, "Name=x", "-", score=4),
        "one 110 160 JUNC01 8 - 110 160 0 2 10,10 0,40\n",
    ]
    paths = [write(text, str(i)) for i, text in enumerate(texts)]
    assert listed(transcripts=paths) == {"intron": [(120, 150, -1, 65, 0)]}


def test_a_gap_in_both_sequences_is_no_junction(write):
    assert "intron" not in listed(transcripts=[write(PSL.replace("0,10,", "0,14,"))])


PROTEINS = (
    gff("mRNA", 10, 70, "ID=a;Identity=0.5;Target=p~1~10")
    + gff("CDS", 10, 20, "Parent=a", phase=0)
    + gff("CDS", 50, 70, "Parent=a;StopCodon=1", phase=2)
    + gff("mRNA", 100, 170, "ID=a;Identity=0.75;Frameshift=1;Target=q~2~12", "-")
    + gff("CDS", 150, 170, "Parent=a;Frameshift=1", "-", 0)
    + gff("CDS", 100, 120, "Parent=a", "-", 2)
    + gff("stop_codon", 100, 103, "Parent=a", "-", 0)
)


def test_proteins(write):
    assert listed(proteins=[write(PROTEINS)]) == {
        "exon": [(10, 20, 1, 0.5, 0), (50, 70, 1, 0.5, 1), (100, 120, -1, 0.75, 1)],
        "intron": [(20, 50, 1, 0.5, 0), (120, 150, -1, 0.75, 0)],
        "start": [(10, 13, 1, 0.5, 0)],
        "stop": [(67, 70, 1, 0.5, 0), (100, 103, -1, 0.75, 0)],
        "chain": [(10, 70, 1, 0.5, 0), (100, 170, -1, 0.75, 0)],
    }


@pytest.mark.parametrize(("table", "stops"), [(1, "TAA TAG TGA"), (6, "TGA"), (10, "TAA TAG")])
@pytest.mark.parametrize("codon", ["TAA", "TAG", "TGA"])
def test_a_proteins_last_codon_is_a_stop_only_in_its_code(write, table, stops, codon):
    gene = f"atgccc{codon.lower()}".encode()
    text = "".join(
        gff("mRNA", at, at + 9, f"ID={at};Identity=1", strand)
        + gff("CDS", at, at + 9, f"Parent={at};StopCodon=1", strand, 0)
        for at, strand in [(0, "+"), (9, "-")]
    )
    read = Evidence(proteins=[write(text)]).read({"one": gene + reverse_complement(gene)}, 1, table)
    found = read.marks["one"].get("proteins.stop")
    assert (found.start.tolist() if found else []) == ([6, 9] if codon in stops else [])


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a", "one 5 9\nother 1 2\n", [(5, 9, 0, 1, 0)]),
        ("a", "one 5 9 x 70 -\n", [(5, 9, -1, 1, 0)]),
        ("a", "one 5 9 -2.5\n", [(5, 9, 0, -2.5, 0)]),
        ("a.bed", "one 5 9 17\n", [(5, 9, 0, 1, 0)]),
        ("a.bed", "#\ntrack~type=bedGraph\none 5 9 17\n", [(5, 9, 0, 17, 0)]),
        ("a", ONE_TRANSCRIPT["bed12"], [(10, 20, -1, 1, 0), (50, 70, -1, 1, 0)]),
        ("a", gff("region", 0, 300, ".") + gff("repeat", 5, 9, ".", score=7), [(5, 9, 1, 1, 0)]),
        ("a", gff("gene", 0, 30, ".") + gff("CDS", 5, 9, ".", "-", 1), [(5, 9, -1, 1, 2)]),
    ],
)
def test_tracks(write, name, text, expected):
    assert listed(tracks={"mine": write(text, name)}) == {"mine": expected}


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("transcripts", HEADER.replace("one", "chr1"), "has 'chr1'; the genome has 'one', 'two'"),
        ("transcripts", HEADER + read(295, "9M"), "base 304 of 'one'.* 300 bases"),
        ("transcripts", HEADER + read(5, "9M") + "r 0 one\n", "damaged"),
        ("transcripts", read(5, "9M"), "line 1: .*SAM with its header"),
        ("transcripts", ">est\nACGT\n", "none of it aligns"),
        ("transcripts", PSL + PSL[:30], "line 2: expected 21 columns"),
        ("transcripts", gff("gene", 5, 9, "ID=g"), "has no exon"),
        ("transcripts", gff("exon", 9, 5, "Parent=t"), "line 1: the start"),
        ("proteins", gff("mRNA", 5, 9, "ID=t"), "GFF or GTF, which belongs to"),
        ("proteins", gff("exon", 5, 9, "Identity=1"), "miniprot --gff"),
        ("proteins", PROTEINS.replace("one", "chr1"), "no sequence name in common"),
        ("tracks", "two 0 4\ntwo 0 5\n", "line 2: reaches base 5 of 'two'"),
        ("tracks", "one 0 4 1\none 4 5 nan\n", "line 2: expected a number"),
    ],
)
def test_refusals(write, kind, text, message):
    path = write(text)
    with pytest.raises(MarlowError, match=message):
        listed(**{kind: {"mine": path} if kind == "tracks" else [path]})


@pytest.mark.parametrize("text", ["", HEADER + read(5, "9M", 4)])
def test_a_file_with_nothing_usable_is_named(write, caplog, text):
    assert listed(transcripts=[write(text)]) == {}
    assert "evidence: holds no usable evidence" in caplog.text


@pytest.mark.parametrize(("flags", "strand"), [([0], -1), ([16], 1), ([129], 1), ([0, 16], 0)])
def test_a_stranded_library_gives_unspliced_reads_their_strand(write, flags, strand):
    spliced = "".join(read(10, "10M30N10M", flag, tag="XS:A:+") for flag in flags) * 100
    found = listed(transcripts=[write(HEADER + spliced + read(200, "20M", 16))])
    assert [row[2] for row in found["exon"] if row[0] == 200] == [strand]


def test_a_header_from_another_assembly_is_refused(write):
    with pytest.raises(MarlowError, match="its 'one' has 299 bases, and the genome's 300"):
        listed(transcripts=[write("@SQ SN:one LN:299\n" + read(5, "9M"))])
    assert listed(transcripts=[write(HEADER + "@SQ SN:extra LN:7\n" + read(5, "9M"))])
