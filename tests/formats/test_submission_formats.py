"""EMBL, GenBank and feature-table output."""

import os
import re
import shutil
import subprocess
import threading

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.errors import MarlowError
from marlow.formats.fasta import read_genome

CODONS, INTRON, SPACE = "GCTGAAGTC" * 6, f"GT{'C' * 26}AG", "CA" * 20
TRNA = "GCGGATTTAGCTCAGTTGGGAGAGCGCCAGACTGAAGATCTGGAGGTCCTGTGTTCGATCCACAGAATTCGCA"
LETTERS = "".join(
    [
        f"C{CODONS}TAA{SPACE}CA",  # 1
        f"{SPACE}ATG{CODONS}{INTRON}{CODONS}TAA{SPACE}{'C' * 76}",  # 101
        f"ATG{CODONS}TGA{CODONS}TAA{'C' * 83}",  # 401
        f"{TRNA}{'C' * 27}" * 2,  # 601
        "CA" * 150 + "N" * 100 + SPACE + "N" * 12 + SPACE,  # 801
    ]
)
CIRCLE = f"{CODONS}TAA{'C' * 43}ATA{CODONS}T{'C' * 85}ATG{CODONS}"
ROWS = """\
s.01 gene 1 58 . ID=open
s.01 mRNA 1 58 . ID=open.t;Parent=open
s.01 CDS 1 58 1 Parent=open.t
s.01 gene 121 300 . ID=two;main_transcript=two.z;locus_tag=ABC_000001;gene=abc1
s.01 mRNA 121 300 . ID=two.z;Parent=two;product=5'-nucleotidase%2C%20"a"%09b;Dbxref=PFAM:PF00001
s.01 exon 121 197 . Parent=two.z
s.01 exon 228 300 . Parent=two.z
s.01 CDS 141 197 0 Parent=two.z
s.01 CDS 228 284 0 Parent=two.z
s.01 mRNA 141 284 . ID=two.a;Parent=two
s.01 CDS 141 284 0 Parent=two.a
s.01 gene 401 517 . ID=LONG
s.01 mRNA 401 517 . ID=sec%3B%201;Parent=LONG
s.01 CDS 401 517 0 Parent=sec%3B%201;transl_except=(pos:<458..460>%2Caa:Sec)
s.01 gene 601 673 . ID=phe
s.01 tRNA 601 673 . ID=phe.t;Parent=phe;product=tRNA-Phe;anticodon=(pos:<634..636>)
s.01 pseudogene 701 773 . ID=dead
s.01 pseudogenic_tRNA 701 773 . ID=dead.t;Parent=dead;product=tRNA-Phe
s.01 exon 701 773 . Parent=dead.t
s.01 rRNA 801 920 . ID=five;product=5S%20ribosomal%20RNA
s.01 snoRNA 931 1000 . ID=sno
s.01 pseudogene 1011 1090 . ID=bare
m region 1 300 . ID=m;Is_circular=true;genome=mitochondrion
m gene 101 158 . ID=tail
m CDS 101 158 0 ID=tail.t;Parent=tail;transl_table=2;transl_except=(pos:<158..158>%2Caa:TERM)
m gene 244 357 . ID=across
m CDS 244 357 0 ID=across.t;Parent=across;transl_table=2
""".replace("LONG", "a_long_name" * 9)


@pytest.fixture(params="+-")
def files(request, tmp_path):
    strand, genome, lines = request.param, {"s.01": LETTERS, "m": CIRCLE}, []

    def place(name, start, end):
        if strand == "+":
            return start, end
        turn = len(genome[name]) * (1 + (end > len(genome[name])))
        return turn + 1 - end, turn + 1 - start

    for name, kind, start, end, phase, tags in map(str.split, ROWS.splitlines()):
        if "<" in tags:
            before, _, rest = tags.partition("<")
            inner, _, after = rest.partition(">")
            at = "{}..{}".format(*place(name, *map(int, inner.split(".."))))
            tags = before + (at if strand == "+" else f"complement({at})") + after
        cells = name, "x", kind, *place(name, int(start), int(end)), ".", strand, phase, tags
        lines.append("\t".join(map(str, cells)) + "\n")
    (tmp_path / "a.gff3").write_text("##gff-version 3\n" + "".join(lines))
    words = {"s.01": "", "m": "[location=mitochondrion] [topology=circular] [mgcode=2]"}
    (tmp_path / "a.fsa").write_text(
        "".join(
            f">{name} [organism=Aspergillus niger] {words[name]}\n"
            f"{letters if strand == '+' else reverse_complement(letters)}\n"
            for name, letters in genome.items()
        )
    )
    return tmp_path


def convert(files, name, **options):
    options = {"genome": files / "a.fsa", "locus_tag": "ABC"} | options
    return marlow.convert(files / "a.gff3", files / name, **options)


@pytest.mark.parametrize("name", ["a.embl", "a.gbk.gz"])
@pytest.mark.parametrize("with_genome", [True, False])
def test_a_flat_file_reads_back_to_the_same_genes(files, name, with_genome):
    genes = convert(files, name)
    back = marlow.read_annotation(files / name, files / "a.fsa" if with_genome else None)
    assert len(genes) == 9
    assert list(back) == list(genes)
    assert [row.split("\t")[2] for row in back.other_rows] == ["pseudogene", "region"]


def test_a_flat_file_converts_to_itself(files):
    convert(files, "a.gbk")
    marlow.convert(files / "a.gbk", files / "b.gbk", genome=files / "a.fsa")
    assert (files / "b.gbk").read_text() == (files / "a.gbk").read_text()


@pytest.mark.parametrize(("name", "layout"), [("a.embl", "embl"), ("a.gbk", "genbank")])
def test_qualifiers(files, name, layout):
    convert(files, name, organism="Aspergillus niger")
    linear, circle = SeqIO.parse(files / name, layout)
    assert circle.annotations["topology"] == "circular"
    assert circle.features[0].qualifiers["organelle"] == ["mitochondrion"]
    assert linear.features[0].qualifiers["organism"] == ["Aspergillus niger"]

    def values(key, tag):
        features = (each for each in linear.features + circle.features if each.type == key)
        return sorted(value for each in features for value in each.qualifiers.get(tag, ()))

    half = "AEV" * 6
    proteins = [half, f"M{half}", f"M{half * 2}", f"M{half * 2}", f"M{half}U{half}"]
    assert values("CDS", "translation") == sorted([*proteins, f"M{half}V{'P' * 8}Q{half}"])
    assert values("CDS", "codon_start") == [*"111112"]
    assert values("CDS", "transl_table") == ["2", "2"]
    assert values("CDS", "db_xref") == ["PFAM:PF00001"]
    assert values("CDS", "product")[0] == "5'-nucleotidase, 'a' b"
    assert values("gene", "locus_tag") == [f"ABC_{number:06}" for number in range(1, 11)]
    assert values("tRNA", "anticodon")[0].endswith(",aa:Phe,seq:gaa)")
    assert values("tRNA", "pseudo") == [""]
    assert values("ncRNA", "ncRNA_class") == ["snoRNA"]
    assert values("assembly_gap", "estimated_length") == ["12", "unknown"]


@pytest.mark.skipif(not shutil.which("tbl2asn"), reason="needs NCBI's tbl2asn")
@pytest.mark.usefixtures("unsanitized")
def test_tbl2asn_finds_no_error(files):
    (files / "a.fa").write_text(re.sub(" .*", "", (files / "a.fsa").read_text()))
    (files / "a.fsa").unlink()
    convert(files, "a.tbl", genome=files / "a.fa", organism="Aspergillus niger")
    # Only -R, -T and -P would make it use the network.
    command = "tbl2asn -i a.fsa -M n -a r10u -V vb -R F -T F -P F"
    subprocess.run(command.split(), cwd=files, check=True, capture_output=True, timeout=60)
    lines = (files / "a.val").read_text().splitlines()
    assert [line for line in lines if line.startswith(("ERROR", "REJECT"))] == []
    assert (files / "a.gbf").read_text().count("\n     CDS  ") == 6


@pytest.mark.parametrize("name", ["a.embl", "a.gbk", "a.tbl"])
def test_only_an_unedited_output_is_replaced(files, name):
    convert(files, name)
    text = (files / name).read_text()
    convert(files, name)
    assert (files / name).read_text() == text
    (files / name).write_text(text.replace("abc1", "abc2"))
    with pytest.raises(MarlowError, match="edited"):
        convert(files, name)
    convert(files, name, force=True)
    assert (files / name).read_text() == text


def test_a_table_comes_with_its_sequences(files):
    given = (files / "a.fsa").read_text()
    convert(files, "a.tbl")
    assert (files / "a.fsa").read_text() == given
    (files / "a.fsa").write_text(given.replace("[location=mitochondrion] [topology=circular]", ""))
    for _ in range(2):
        convert(files, "b.tbl", organism="Other")
    text = (files / "b.fsa").read_text()
    assert ">m [location=mitochondrion] [topology=circular] [organism=Aspergillus niger]" in text
    assert text.count("mgcode") == 1 and "Other" not in text
    assert list(read_genome(files / "b.fsa")) == list(read_genome(files / "a.fsa"))
    (files / "c.fsa").write_text(">mine\nACGT\n")
    with pytest.raises(MarlowError, match=r"c\.fsa.*--force"):
        convert(files, "c.tbl")
    assert (files / "c.fsa").read_text() == ">mine\nACGT\n" and not (files / "c.tbl").exists()
    convert(files, "c.tbl", force=True)
    assert (files / "c.fsa").read_text() == text


def test_bad_requests_write_nothing(files):
    (files / "short.fa").write_text(">s.01\nACGT\n>m\nACGT\n")
    (files / "one.fa").write_text(f">s.01\n{LETTERS}\n")
    for name, options, message in [
        ("b.embl", {"genome": None}, "give --genome"),
        ("b.tbl", {"locus_tag": "a b"}, "3 to 12 letters"),
        ("b.gtf", {}, "are for .embl"),
        ("b.gbk", {"genome": files / "short.fa"}, "has 4 bases"),
        ("b.gbk", {"genome": files / "one.fa"}, "lacks sequences that have genes: 'm'"),
    ]:
        with pytest.raises(MarlowError, match=message):
            convert(files, name, **options)
    assert not list(files.glob("b.*"))


def test_a_fasta_section_comes_through_a_pipe(files):
    section = f"##FASTA\n>m\n{CIRCLE}\n"
    os.mkfifo(pipe := files / "pipe")
    text = (files / "a.gff3").read_text() + section
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    marlow.convert(pipe, files / "b.gff3")
    assert (files / "b.gff3").read_text().endswith(section)


@pytest.mark.parametrize("name", ["b.gff3", "b.gtf", "b.embl", "b.gbk"])
@pytest.mark.parametrize("strand", "+-")
def test_a_cut_rna_stays_cut(files, name, strand):
    cut = Transcript("r.t", partial5=True, untranslated=((800, 920),))
    genes = Annotation([Gene("r", "s.01", strand, (cut,), biotype="rRNA")])
    for output in name, "b.tbl":
        marlow.convert(genes, files / output, genome=files / "a.fsa")
    assert list(marlow.read_annotation(files / name)) == list(genes)
    place = "<801\t920" if strand == "+" else "<920\t801"
    assert re.findall(r"(.*)\t(?:gene|rRNA)\n", (files / "b.tbl").read_text()) == [place] * 2
