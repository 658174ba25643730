"""Annotations and evidence as users bring them, through the command line. See README.md."""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from Bio.Seq import translate

from gene_inputs import EMBL, GENBANK, GFF3, GTF, LETTERS, tabbed
from marlow.data.genetic_code import coding_sequence
from marlow.errors import MarlowError
from marlow.formats.annotation.reading import read_genes
from marlow.genes.model.trained import Model
from synthetic import structures, synthetic_genome, write_genome
from transcript_files import write_transcripts

TRAIN = "train genome.fa reference.gff3 -o new.marlow --config conrad-g --threads 1"
CDS = "".join(line for line in GFF3.splitlines(keepends=True) if "\tCDS\t" in line)
DIALECTS = {
    "gtf": GTF,
    "gtf without stop rows": GTF[: GTF.rindex("one")],
    "no phase": GFF3.replace("+\t0", "+\t."),
    "wrong phase": GFF3.replace("+\t0", "+\t2"),
    "unsorted": "".join(GFF3.splitlines(keepends=True)[::-1]),
    "no gene or mrna": CDS,
    "several parents": CDS.replace("Parent=t", "Parent=t,u"),
    "escapes": CDS.replace("Parent=t", "Note=#1%3B x;Parent=t%2C1"),
    "fasta": f"{GFF3}##FASTA\n>one\n{LETTERS}\n",
    "jgi": CDS.replace("Parent=t", 'name "x"; proteinId 1'),
    "genbank": GENBANK,
    "embl": EMBL,
    "parent cycle": GFF3.replace("ID=g;", "ID=g;Parent=t,g;"),
}


def accuracy(marlow, arguments):
    printed = marlow(f"evaluate {arguments} --json")
    return json.JSONDecoder().raw_decode(printed)[0]["burset-guigo"], printed


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_equals_the_gff3(marlow, dialect):
    Path("one.fa").write_text(f">one\n{LETTERS}\n")
    Path("clean").write_text(GFF3)
    Path("other").write_text(DIALECTS[dialect])
    assert accuracy(marlow, "other clean --genome one.fa")[0]["gene_f1"] == 100


def test_ncbis_placeholder_transcript_id_fuses_no_genes(tmp_path):
    row = 'one x CDS {} {} . + 0 gene_id~"{}";~transcript_id~"unknown_transcript_1";\n'
    (tmp_path / "a.gtf").write_text(tabbed(row.format(1, 30, "a") + row.format(61, 90, "b")))
    genes = read_genes(tmp_path / "a.gtf")
    assert [(gene.id, gene.span) for gene in genes] == [("a", (0, 30)), ("b", (60, 90))]


def test_one_id_on_two_sequences(marlow):
    Path("both").write_text(GFF3 + GFF3.replace("one", "two"))
    Path("first").write_text(GFF3)
    metrics, printed = accuracy(marlow, "both first")
    assert metrics["gene_sensitivity"] == 50
    assert "both: IDs used on several sequences, kept apart: 'g', 't'" in printed


@pytest.mark.parametrize(
    "line",
    [
        "train genome.fa other.gff3 -o new.marlow",
        "evaluate other.gff3 reference.gff3",
        "validate genome.fa other.gff3",
        "predict genome.fa -m fungi -o out.gff3 --transcripts other.gff3",
        "train genome.fa reference.gff3 -o new.marlow --track t=other.gff3",
    ],
)
def test_names_that_match_none_are_refused(marlow, tmp_path, line):
    write_genome(tmp_path, *synthetic_genome(0, 30))
    Path("other.gff3").write_text(GFF3)
    with pytest.raises(MarlowError, match=r"in common: other.gff3 has 'one'; .* has 'chr'"):
        marlow(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train reference.gff3 genome.fa -o x", "reference.gff3, line 1: .* like an annotation"),
        ("evaluate genome.fa reference.gff3", "genome.fa, line 1: .* looks like FASTA"),
        ("predict m.marlow -m fungi -o x", "m.marlow: this is a zip archive"),
        ("predict genome.fa -m fungi -o x --proteins genome.fa", "belongs to --transcripts"),
    ],
)
def test_swapped_arguments(marlow, tmp_path, line, message):
    write_genome(tmp_path, *synthetic_genome(0, 3))
    with pytest.raises(MarlowError, match=message):
        marlow(line)


def test_another_version_of_a_chromosome_and_unusable_genes(marlow, tmp_path):
    genome, genes = synthetic_genome(0, 40)
    old, misfits = synthetic_genome(1, 6, seqid="old")
    genes[0] = replace(genes[0], transcripts=(replace(genes[0].main, partial5=True),))
    genes += [replace(genes[5], id="twin", transcripts=(replace(genes[5].main, id="t"),))]
    _, gff3 = write_genome(tmp_path, genome | {"old": b"C" + old["old"]}, genes + misfits)
    gff3.write_text(gff3.read_text().replace("ID=chr-9\n", "ID=chr-9;pseudo=true\n"))
    printed = marlow(TRAIN)
    assert "genes on 'old' do not translate" in printed
    assert Model.load("new.marlow").training == {
        "used": 37,
        "annotation does not fit the sequence": 6,
        "overlaps another gene": 2,
        "no start codon": 1,
        "pseudogene": 1,
    }
    printed = marlow("evaluate reference.gff3 reference.gff3 --genome genome.fa")
    assert "genes on 'old' do not translate" in printed


def test_a_sequence_without_evidence_is_predicted_as_if_there_were_none(predict, tmp_path):
    (one, genes), (two, _) = synthetic_genome(0, 5), synthetic_genome(1, 5, seqid="two")
    fasta = write_genome(tmp_path, one | two)[0].read_bytes()
    write_transcripts(tmp_path, genes)
    runs = predict(fasta, "-m fungi"), predict(fasta, "-m fungi --transcripts transcripts.bed")
    alone, helped = ([gene for gene in run if gene.seqid == "two"] for run in runs)
    assert alone == helped != []
    assert runs[0] != runs[1]


@pytest.mark.parametrize("code", [6, 12])
def test_one_genetic_code_drives_training_decoding_and_translation(marlow, predict, tmp_path, code):
    genome, genes = synthetic_genome(0, 40, code=code)
    fasta, _ = write_genome(tmp_path, genome, genes)
    marlow(f"{TRAIN} --genetic-code {code}")
    found = predict(fasta.read_bytes(), "-m new.marlow --proteins-out p.fa")
    assert len(set(structures(found)) & set(structures(genes))) > 30
    written = ["".join(entry.split()[1:]) for entry in Path("p.fa").read_text().split(">")[1:]]
    coding = [
        coding_sequence(genome["chr"], g.strand, t).decode()[t.phase :]
        for g in found
        for t in g.transcripts
    ]
    coding = [cds[: len(cds) // 3 * 3] for cds in coding]
    assert written == [translate(cds, code).removesuffix("*") for cds in coding]
    assert written != [translate(cds).removesuffix("*") for cds in coding]


def motifs(letters, genes):
    spans = [(g.strand, t.cds) for g in genes for t in g.transcripts]
    return {
        (letters[a : a + 2] + letters[b - 2 : b]).decode()
        for strand, cds in spans
        for (_, a), (b, _) in pairwise(cds)
        if strand == "+"
    }


def test_gc_ag_is_on_by_default_and_other_motifs_are_in_the_model_file(marlow, predict, tmp_path):
    genome, genes = synthetic_genome(0, 40)
    assert motifs(genome["chr"], predict(b">chr\n" + genome["chr"])) == {"GTAG", "GCAG"}
    letters = bytearray(genome["chr"])
    for gene in genes:
        cds = gene.main.cds
        for (_, a), (b, _) in pairwise(cds):
            ends = (b"AT", b"AC") if gene.strand == "+" else (b"GT", b"AT")
            letters[a : a + 2], letters[b - 2 : b] = ends
    fasta, _ = write_genome(tmp_path, {"chr": bytes(letters)}, genes)
    Path("atac.yaml").write_text(
        "features: [reference, lengths, transitions, boundaries]\n"
        "trainer: fixed\ngrammar: {introns: [AT-AC]}\n"
    )
    marlow(TRAIN.replace("conrad-g", "atac.yaml"))
    found = predict(fasta.read_bytes(), "-m new.marlow")
    assert motifs(letters, found) == {"ATAC"}
    assert len(set(structures(found)) & set(structures(genes))) > 30
