"""FASTA, FASTQ and flat files that were pasted, or joined from several."""

import pytest

from gene_inputs import EMBL, GENBANK, GENOME, PAF, READERS
from marlow import Evidence, MarlowError, read_annotation
from marlow.evidence.aligning import minimap
from marlow.evidence.aligning.job import AlignmentJob, relative_name
from marlow.formats.evidence.forms import Form, form_of
from marlow.formats.evidence.proteins import parse_proteins
from marlow.formats.evidence.reads import read_reads
from marlow.formats.fasta import read_genome
from marlow.formats.files import read_lines


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="file"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return saved


def proteins(path):
    return [letters.decode() for _, letters in parse_proteins(read_lines(path), path)]


def reads(path):
    return [read.letters for read in read_reads(path)]


@pytest.mark.parametrize(
    "layout",
    [
        "\ufeff>a\n{0}{0}\n\ufeff>b\n{0}\n",
        ">a\n{0}\n{0}>b\n{0}",
        "# found by a search\n; a->b\n\n>a\n{0}\n{0}\n# more\n>b\n{0}\n",
        ">a\n 1 {0}\xa0{0}\n--\n >b\n 1 {0}\n",
    ],
)
@pytest.mark.parametrize(
    ("read", "letters", "form"), [(proteins, "MKLE", Form.PROTEINS), (reads, "ACGT" * 5, Form.DNA)]
)
def test_fasta_keeps_its_records_apart(saved, layout, read, letters, form):
    path = saved(layout.format(letters))
    assert (form_of(path), read(path)) == (form, [letters * 2, letters])


def test_each_joined_file_may_have_a_byte_order_mark(saved):
    assert reads(saved("\ufeff@a\nAC\n+\nII\n" * 2)) == ["AC", "AC"]
    genome = read_genome(saved("\ufeff>a\nAC\n\ufeff>b\nGT\n"))
    assert dict(genome) == {"a": b"AC", "b": b"GT"}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (reads, ">a\nACGT\n>b\nMKLE\n", "line 4: 'L' is not a nucleotide"),
        (reads, ">a\nAC\n>b\n" + "ACGTA\n" * 200_001, "line 3: .* over 1,000,000 letters"),
        (reads, "@a\n" + "ACGTA\n" * 200_001, "line 1: .* over 1,000,000 letters"),
        (proteins, ">a\n" + "MKLEQ\n" * 20_001, "line 1: .* over 100,000 letters"),
    ],
    ids=["protein among reads", "long transcript", "long read", "long protein"],
)
def test_what_is_no_read_or_protein_is_refused(saved, read, text, message):
    with pytest.raises(MarlowError, match=message):
        read(saved(text))


def test_paf_from_pandas(saved):
    read = READERS["transcripts"]
    assert read(saved(PAF.replace("\t10\t", "\t10.0\t"))) == read(saved(PAF))


def test_two_relatives_are_never_taken_for_one(saved):
    assert relative_name("酵母.fa.gz") != relative_name("真菌.fa.gz")
    files = [saved(">a\nACGT\n", name) for name in ("genomic.fna", "genomic.fa")]
    with pytest.raises(MarlowError, match=r"genomic\.fa: .* is 'genomic' too; rename one"):
        Evidence(alignments=files).read(GENOME)


def test_a_sequence_too_long_for_minimap2_is_refused(monkeypatch, tmp_path):
    pytest.importorskip("mappy")
    monkeypatch.setattr(minimap, "_LONGEST_SEQUENCE", 299)
    with pytest.raises(MarlowError, match="a sequence of over 299 bases"):
        minimap.indexed(GENOME.values(), AlignmentJob("reads.fq", GENOME, tmp_path, 1))


@pytest.mark.parametrize("first", [GENBANK, EMBL], ids=["genbank", "embl"])
@pytest.mark.parametrize("second", [GENBANK, EMBL], ids=["genbank", "embl"])
def test_no_record_of_a_flat_file_is_lost(saved, first, second):
    second = second.replace("one", "two")
    for between in "", "\n\ufeff", "\n\n ":
        text = first.rstrip() + between + second
        for each in text, text.replace("\n", "\n \n"), text.replace("  ", "\xa0 "):
            assert [gene.seqid for gene in read_annotation(saved(each))] == ["one", "two"]


@pytest.mark.parametrize("text", [GENBANK, EMBL], ids=["genbank", "embl"])
def test_a_damaged_record_is_refused_by_its_line(saved, text):
    line = text.count("\n") + 1
    for damaged, cause in [
        (text.removesuffix("//\n"), "cut short"),
        (text[: text.index("/protein_id")], "cut short"),
        (text[5:], "expected a record"),
        (text.replace("11..19", "11.x.19"), ".* one CDS is malformed"),
        (text.replace("CDS ", "tRNA").replace("11..19", "11.x.19"), ".* one tRNA is malformed"),
    ]:
        with pytest.raises(MarlowError, match=f"line {line}: {cause}"):
            read_annotation(saved(text + damaged + text))
