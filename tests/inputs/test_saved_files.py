"""Files as Windows editors and spreadsheets save them, and files of the wrong kind."""

import bz2
import gzip
import lzma

import pysam
import pytest

from gene_inputs import GFF3, READERS, SAMPLES, tabbed
from marlow.errors import MarlowError
from marlow.formats import fasta, files
from marlow.formats.evidence.reads import read_reads

TEXTS = list(SAMPLES)
TABLES = [name for name in TEXTS if "\t" in SAMPLES[name][1] and not name.endswith(("sam", "fa"))]


@pytest.fixture
def read(tmp_path):
    def read(name, content=None):
        reader, text = SAMPLES[name]
        content = text if content is None else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return READERS[reader](tmp_path / name)

    return read


def each_cell(text, change):
    return "".join("\t".join(map(change, line.split("\t"))) + "\n" for line in text.splitlines())


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


@pytest.mark.parametrize("name", TEXTS)
def test_editors_change_nothing(read, name):
    text, clean = SAMPLES[name][1], read(name)
    assert clean
    for saved in ["\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.rstrip()]:
        assert read(name, saved) == clean


def test_blank_lines_in_sam_change_nothing_and_count_in_messages(read):
    spaced = "\n" + SAMPLES["reads.sam"][1].replace("\n", "\n \n")
    assert read("reads.sam", spaced) == read("reads.sam")
    with pytest.raises(MarlowError, match="line 6: is not a line of SAM"):
        read("reads.sam", spaced + "r\t0\tone\n")


@pytest.mark.parametrize("name", TABLES)
def test_spreadsheets_change_nothing(read, name):
    text, clean = SAMPLES[name][1], read(name)
    assert read(name, text.replace("\n", "\t\t\r\n") + "\t\t\r\n") == clean
    assert read(name, each_cell(text, lambda c: quoted(c) if {*',"'} & {*c} else c)) == clean
    assert read(name, each_cell(text.replace("\n", "\t\n"), quoted)) == clean


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("track.bed", "chrom chromStart chromEnd name score strand"),
        ("track.bedgraph", '"Chr" "Start" "End" "Value"'),
        ("SJ.out.tab", "chromosome start stop strand motif known unique multi overhang"),
        ("genes.gtf", "seqname source feature start end score strand frame attribute"),
    ],
)
def test_a_header_that_names_the_formats_columns_is_skipped(read, name, header):
    assert read(name, tabbed(header) + "\n" + SAMPLES[name][1]) == read(name)


def test_whole_numbers_from_r_and_pandas(read):
    [model] = read("models.gff3", tabbed("one x exon 1e+05 100200.0 . + . Parent=t\n"))
    assert model.main.exons == ((99_999, 100_200),)


def test_a_list_of_genes_from_a_spreadsheet_or_from_joined_files(read):
    assert read("deleted.txt", '"g1"\t""\n\t\n\ufeffg3 \n') == {"g1", "g3"}


def test_eggnogs_last_cells_may_be_empty_but_not_missing(read):
    text = SAMPLES["emapper.annotations"][1]
    assert read("emapper.annotations", text.replace("\t-", "\t")) == read("emapper.annotations")
    with pytest.raises(MarlowError, match="line 4: expected 9 columns"):
        read("emapper.annotations", text.replace("\t-", ""))


@pytest.mark.parametrize("date", ["2-Sep", "Sep-02"])
def test_a_symbol_that_became_a_date_is_none(read, date):
    text = SAMPLES["emapper.annotations"][1].replace("ENO1", date)
    assert read("emapper.annotations", text)[0][1].symbol == ""


def test_wiggle(read):
    assert read("track.wig") == {"tracks.t": [(10, 15, 0, 0.5), (20, 21, 0, 2), (30, 31, 0, 3)]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("track.bed", "one 1 9\none 1.23E+06 9\n", r"line 2: '1.23E\+06' may have been rounded"),
        ("genes.gff3", "one x CDS 1 1.23457e+06 . + 0 ID=c\n", "line 1: .* rounded"),
        ("track.bed", "one,1,9\n", "line 1: .* separated by tabs"),
        ("SJ.out.tab", "one;20;49;1;1;0;7;0;9\n", "line 1: .* separated by tabs"),
        ("track.bed", "seqnames start end width\none 1 9 9\n", "line 1: .* start it with #"),
        ("deleted.txt", "g1\ng1.t1\n", "line 2: no coding gene .* 'g1.t1'$"),
        ("deleted.txt", "g1,g2\n", "line 1: .* give one a line"),
        ("track.wig", "fixedStep chrom=one\n1\n", "line 1: .* start="),
        ("track.bed", "one 0 1000000000001\n", "line 1: expected a number up to"),
        ("genes.gff3", "one x CDS 1 10000001 . + 0 ID=c\n", "the CDS of 'c' has over"),
    ],
)
def test_what_is_ambiguous_or_past_a_limit_is_refused(read, name, text, message):
    with pytest.raises(MarlowError, match=f"{name}.*{message}"):
        read(name, tabbed(text))


@pytest.mark.parametrize("name", ["genome.fa", "genes.gff3", "miniprot.gff", "track.bed"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"BAM\1" + bytes(8), mtime=0), "this is BAM"),
        (b"\x26\xfc\x8f\x88\4\0", "this is bigWig"),
        (b"PK\3\4\x14\0", "a workbook"),
        (GFF3.encode("utf-16"), "is not UTF-8 text; save it"),
        (b"\n" * 20_000 + "#café\n".encode("cp1252"), "line 20001: is not UTF-8 text"),
    ],
    ids=["bam", "bigwig", "xlsx", "utf-16", "cp1252"],
)
def test_the_wrong_kind_of_file_is_named(read, name, content, message):
    with pytest.raises(MarlowError, match=f"{name}.*{message}"):
        read(name, content)


@pytest.mark.parametrize("name", ["genes.gff3", "hints.gff"])
@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_damaged_compression(read, name, packer):
    packed = packer.compress(SAMPLES[name][1].encode())
    assert read(name, packed) == read(name)
    with pytest.raises(MarlowError, match=f"{name}: damaged"):
        read(name, packed[:10] + b"\xff" * 20 + packed[30:])


@pytest.mark.parametrize("name", TEXTS)
def test_an_endless_line_is_refused(read, monkeypatch, name):
    for module in (files, fasta):
        monkeypatch.setattr(module, "LONGEST_LINE", 1000)
    with pytest.raises(MarlowError, match="line 2: is longer than 1,000 characters"):
        # An evidence option would say at once that FASTA belongs to another.
        takes_no_fasta = name.startswith(("miniprot", "track", "other"))
        read(name, ("\n" if takes_no_fasta else "\n>") + "A" * 2000)


def test_a_genome_in_unaligned_bam_is_no_read(tmp_path):
    with pysam.AlignmentFile(tmp_path / "a.bam", "wb", header={"HD": {"VN": "1.6"}}) as bam:
        line = tabbed(f"chr1 4 * 0 0 * * 0 0 {'A' * 1_000_001} *")
        bam.write(pysam.AlignedSegment.fromstring(line, bam.header))
    with pytest.raises(MarlowError, match=r"'chr1': .* over 1,000,000 letters"):
        list(read_reads(tmp_path / "a.bam"))
