"""Frameshifts, inner stops, recoded codons, editing and trans-splicing, through every format."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.data.cds_exceptions import (
    LOW_QUALITY,
    SLIPPAGE,
    Edited,
    Frameshift,
    InnerStop,
    Recoded,
    TransSpliced,
)
from marlow.formats.annotation.gene_files import main_proteins, write_gene_files
from marlow.formats.annotation.gene_table import write_gene_table
from marlow.genes.pseudogenes.calling import Call, as_called

FLANK, CODONS, HALF = "CA" * 30, "GCTGAAGTC" * 6, "AEV" * 6
HEAD, TAIL = f"ATG{CODONS}G", f"CT{CODONS}TAA"
INTRON = f"GT{'C' * 26}AG"
#: The letters between the flanks, the CDS, its exception and its protein.
CASES = {
    "lost base": (
        f"ATG{CODONS}{CODONS[1:]}TAA",
        [(60, 117), (116, 173)],
        Frameshift((117, 116)),
        f"M{HALF}P{HALF[1:]}",
    ),
    "extra base": (
        f"{HEAD}{CODONS}TAA",
        [(60, 117), (118, 175)],
        Frameshift((117, 118), SLIPPAGE),
        f"M{HALF * 2}",
    ),
    "inner stop": (
        f"ATG{CODONS}TAG{CODONS}TAA",
        [(60, 177)],
        InnerStop(((117, 120),)),
        f"M{HALF}X{HALF}",
    ),
    "parted codon": (
        reverse_complement(f"ATG{CODONS}TG{INTRON}A{CODONS}TAA"),
        [(60, 118), (148, 207)],
        Recoded(((117, 118), (148, 150)), "Sec"),
        f"M{HALF}U{HALF}",
    ),
    "edited": (f"ACG{CODONS}TAA", [(60, 120)], Edited(f"MV{HALF[1:]}"), f"MV{HALF[1:]}"),
    "backwards": (
        TAIL + FLANK + HEAD,
        [(60, 119), (179, 237)],
        TransSpliced(((179, 237, "+"), (60, 119, "+"))),
        f"M{HALF}A{HALF}",
    ),
    "both strands": (
        reverse_complement(TAIL) + FLANK + HEAD,
        [(60, 119), (179, 237)],
        TransSpliced(((179, 237, "+"), (60, 119, "-"))),
        f"M{HALF}A{HALF}",
    ),
}

pytestmark = pytest.mark.usefixtures("unsanitized")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def annotation_of(name):
    letters, cds, exception, _ = CASES[name]
    Path("a.fa").write_text(f">s\n{FLANK}{letters}{FLANK}\n")
    isoform = Transcript("t", tuple(cds), exceptions=(exception,))
    return Annotation([Gene("g", "s", "-" if name == "parted codon" else "+", (isoform,))])


def submit(source, output):
    marlow.convert(source, output, genome="a.fa", locus_tag="ABC", organism="Aspergillus niger")


@pytest.mark.parametrize("name", CASES)
def test_an_exception_outlasts_every_format(caplog, name):
    genes, (letters, *_, protein) = annotation_of(name), CASES[name]
    assert main_proteins(genes, {"s": (FLANK + letters + FLANK).encode()}) == {"g": protein}
    genes.write("b.gff3")
    genes.write("b.gtf")
    submit("b.gff3", "b.embl")
    for path in "b.gff3", "b.gtf", "b.embl":
        assert [gene.transcripts for gene in marlow.read_annotation(path, "a.fa")] == [
            genes[0].transcripts
        ]
        assert marlow.validate("a.fa", path) == []
    cds = SeqIO.read("b.embl", "embl").features[-1]
    assert (cds.type, cds.qualifiers["translation"]) == ("CDS", [protein])
    assert not caplog.text


@pytest.mark.skipif(not shutil.which("tbl2asn"), reason="needs NCBI's tbl2asn")
@pytest.mark.parametrize("name", CASES)
def test_tbl2asn_finds_the_same_protein(name):
    submit(annotation_of(name), "b.tbl")
    command = "tbl2asn -i b.fsa -M n -a r10u -V vb -R F -T F -P F"
    subprocess.run(command.split(), check=True, capture_output=True, timeout=60)
    assert "ERROR" not in Path("b.val").read_text()
    cds = next(each for each in SeqIO.read("b.gbf", "genbank").features if each.type == "CDS")
    assert cds.qualifiers["translation"] == [CASES[name][-1]]


def test_a_frameshift_is_no_intron():
    main = annotation_of("extra base")[0].main
    assert (main.exons, main.introns) == (((60, 175),), [])


@pytest.mark.parametrize("name", ["backwards", "both strands"])
def test_the_genome_shows_the_order_that_sorting_lost(name):
    (genes := annotation_of(name)).write("b.gff3")
    Path("c.gff3").write_text(Path("b.gff3").read_text().replace(";part=", ";other="))
    assert marlow.read_annotation("c.gff3", "a.fa")[0].transcripts == genes[0].transcripts


def test_pieces_in_no_known_order_get_no_protein(caplog):
    [gene] = annotation_of("both strands")
    isoform = replace(gene.main, exceptions=(TransSpliced(),))
    submit(Annotation([replace(gene, transcripts=(isoform,))]), "b.embl")
    assert SeqIO.read("b.embl", "embl").features[-1].type == "misc_feature"
    assert "'t' is a misc_feature" in caplog.text


@pytest.mark.parametrize(
    ("of_gene", "more"),
    [(f";exception={SLIPPAGE}", []), ("", [("plus_1_translational_frameshift", 118, 118, "ID=f")])],
)
def test_slippage_may_be_stated_beside_the_cds(of_gene, more):
    expected = annotation_of("extra base")[0].main.exceptions
    rows = [("gene", 61, 175, f"ID=g{of_gene}"), *more]
    rows += [("CDS", 61, 117, "Parent=g"), ("CDS", 119, 175, "Parent=g")]
    text = "".join("s\tx\t{}\t{}\t{}\t.\t+\t0\t{}\n".format(*row) for row in rows)
    Path("b.gff3").write_text(text)
    assert marlow.read_annotation("b.gff3", "a.fa")[0].main.exceptions == expected


def test_a_long_place_is_broken_between_its_words():
    """ENA's validator rejects `aa:Se c`."""
    [gene], far = annotation_of("parted codon"), 10_000
    Path("a.fa").write_text(f">s\n{'C' * far}{FLANK}{CASES['parted codon'][0]}\n")
    cds, codon = (
        tuple((start + far, end + far) for start, end in spans)
        for spans in (gene.main.cds, gene.main.exceptions[0].codon)
    )
    isoform = Transcript("t", cds, exceptions=(Recoded(codon, "Sec"),))
    submit(Annotation([replace(gene, transcripts=(isoform,))]), "b.embl")
    [place] = SeqIO.read("b.embl", "embl").features[-1].qualifiers["transl_except"]
    assert place.replace(", ", ",") == "(pos:complement(join(10118,10149..10150)),aa:Sec)"


def broken_gene(strand, shift):
    """UTRs, a frameshift, and a stop that an intron parts. The genome is written."""
    head, tail = f"ATG{CODONS}{'G' * shift}", f"{CODONS[max(-shift, 0) :]}T{INTRON}AG{CODONS}TAA"
    letters, stop = FLANK + head + tail + FLANK, 171 + shift
    parts = [(60, 117), (117 + shift, stop + 1), (stop + 31, stop + 90)], [(117, 117 + shift)]
    parts += [(stop, stop + 1), (stop + 31, stop + 33)], [(40, 60), (stop + 90, stop + 99)]
    if strand == "-":
        size, letters = len(letters), reverse_complement(letters)
        parts = [[(size - b, size - a) for a, b in reversed(spans)] for spans in parts]
    Path("a.fa").write_text(f">s\n{letters}\n")
    cds, [gap], codon, utrs = map(tuple, parts)
    isoform = Transcript(
        "t", cds, untranslated=utrs, exceptions=(Frameshift(gap), InnerStop(codon))
    )
    return Gene("g", "s", strand, (isoform,)), {"s": letters.encode()}


def test_the_marks_of_a_retrocopy_are_not_submitted_as_what_broke_it():
    gene, genome = broken_gene("+", 1)
    gene = as_called(gene, Call("processed", "abc1", ["truncated", "lost_introns", "poly_a_tail"]))
    write_gene_files(Annotation([gene]), genome, "b.gff3", locus_tag="ABC")
    submit("b.gff3", "b.embl")
    assert SeqIO.read("b.embl", "embl").features[1].qualifiers["note"][1:4] == [
        "nonfunctional due to truncation",
        "lacks the introns of its parent",
        "followed by a genomic poly(A) tract",
    ]


@pytest.mark.parametrize(("strand", "shift"), [("+", 1), ("-", 5), ("-", -1)])
@pytest.mark.parametrize("is_pseudo", [False, True])
def test_an_assemblys_errors_and_a_pseudogenes(caplog, strand, shift, is_pseudo):
    gene, genome = broken_gene(strand, shift)
    gene = gene.as_pseudogene("unprocessed", "abc1") if is_pseudo else gene
    write_gene_files(Annotation([gene]), genome, "b.gff3", "b.aa", gtf="b.gtf", locus_tag="ABC")
    for name in "b.embl", "b.tbl":
        submit("b.gff3", name)
    for path in "b.gff3", "b.gtf", "b.embl":
        [back] = marlow.read_annotation(path, "a.fa")
        assert (back.transcripts, back.biotype) == (gene.transcripts, gene.biotype)
    assert marlow.validate("a.fa", Annotation([gene])) == []
    assert not caplog.text
    _, own, mrna, cds = (each.qualifiers for each in SeqIO.read("b.embl", "embl").features)
    proteins = [str(each.seq) for each in SeqIO.parse("b.aa", "fasta")]
    assert cds.get("translation", []) == proteins
    if is_pseudo:
        assert cds["pseudogene"] == ["unprocessed"] and not proteins
        assert "artificial_location" not in cds and "protein_id" not in Path("b.gff3").read_text()
        assert own["note"][:2] == ["similar to abc1", "nonfunctional due to frameshift"]
    else:
        assert proteins == [f"M{HALF}{'P' if shift < 0 else 'A'}{HALF[1:]}X{HALF}"]
        assert cds["artificial_location"] == mrna["artificial_location"] == [LOW_QUALITY]
    if shutil.which("tbl2asn"):
        command = "tbl2asn -i b.fsa -M n -a r10u -V v -R F -T F -P F"
        subprocess.run(command.split(), check=True, capture_output=True, timeout=60)
        found = Path("b.val").read_text()
        assert "ERROR" not in found and (shift < 0 or "SEQ_FEAT" not in found)


def test_the_gene_table_flags_what_breaks_a_gene():
    gene, _ = broken_gene("+", 1)
    write_gene_table("b.tsv", [gene, gene.as_pseudogene("processed")], [{}, {}])
    rows = [line.split("\t") for line in Path("b.tsv").read_text().splitlines()[-2:]]
    assert [(row[6], row[-1]) for row in rows] == [
        ("2", "frameshift,inner_stop"),
        ("2", "frameshift,inner_stop,pseudogene,retrocopy"),
    ]
