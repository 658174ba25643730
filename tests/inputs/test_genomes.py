"""Genomes as users bring them, through the command line. README.md has the index."""

import gzip
import mmap
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from Bio import bgzf
from Bio.Seq import translate

from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import coding_sequence
from marlow.errors import MarlowError
from marlow.evaluation.accuracy import evaluate
from marlow.evidence.sources import Evidence
from marlow.formats.annotation.gff3_output import format_gene
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import fasta_entry
from small_inputs import demo_text
from synthetic import structures, synthetic_genome, write_genome

GENOME, GENES = synthetic_genome(5, 8)
LETTERS = GENOME["chr"]
CLEAN = fasta_entry("chr", LETTERS.decode()).encode()


def test_an_id_is_the_first_word_of_its_header(predict):
    headers = [b"gi|7|ref|NC_1.2| a yeast, complete", b"two\tlen=9"]
    genes = predict(b"".join(b">%s\n%s\n" % (header, LETTERS) for header in headers))
    assert {gene.seqid for gene in genes} == {"gi|7|ref|NC_1.2|", "two"}


def test_layout_compression_and_lower_case_change_nothing(predict):
    with bgzf.BgzfWriter("blocks.gz") as stream:
        stream.write(CLEAN)
    expected = predict(CLEAN)
    assert len(set(structures(expected)) & set(structures(GENES))) >= 6
    for fasta in [
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b">chr\n" + LETTERS,
        b">chr\n" + LETTERS.replace(b"GAT", b"GA\nT"),
        gzip.compress(CLEAN),
        Path("blocks.gz").read_bytes(),
        CLEAN.lower(),
    ]:
        assert predict(fasta) == expected


def test_unknown_bases_and_sequences_too_short_for_a_gene(predict):
    odd = b">empty\n>gap\n" + b"N" * 5000 + b"\n>short\n" + b"TTAA" * 12 + b"CC\n"
    spots = re.compile(b"CCCC")
    expected = predict(b">chr\n" + spots.sub(b"CCCN", LETTERS))
    assert expected == predict(odd + b">chr\n" + spots.sub(b"CCCH", LETTERS)) != []


def test_no_exon_holds_an_assembly_gap(predict):
    letters = bytearray(LETTERS)
    for number, gene in enumerate(GENES):
        at = gene.main.cds[0][number % 2] - 15 * (number % 3)
        letters[at : at + 30] = b"N" * 30
    genes = predict(b">chr\n" + letters)
    exons = [letters[a:b] for gene in genes for a, b in gene.main.cds]
    assert exons and not any(b"N" * 10 in exon or b"N" in exon[:1] + exon[-1:] for exon in exons)


def test_masking_counts_against_a_gene(predict):
    letters = "".join(demo_text("test.fa").splitlines()[1:400]).upper().encode()
    genes = predict(b">s\n" + letters, "-m fungi")
    assert predict(b">s\n" + letters.lower(), "-m fungi") == genes
    gene = max(genes, key=lambda gene: gene.span[1] - gene.span[0])
    start, end = gene.span
    masked = predict(
        b">s\n" + letters[:start] + letters[start:end].lower() + letters[end:], "-m fungi"
    )

    def coding(genes):
        return {p for g in genes for a, b in g.main.cds for p in range(a, b)}

    assert len(coding([gene]) & coding(masked)) < len(coding([gene]))


@pytest.mark.parametrize(
    ("fasta", "cause"),
    [
        (b">p\nMKVLEEF\n", "line 2: .*protein FASTA"),
        (b"@r\nACGT\n+\nIIII\n", "line 1: this looks like FASTQ"),
        (CLEAN + b">chr again\nACGT\n", r"line \d+: duplicate sequence ID 'chr'"),
        (format_gene(GENES[0]).encode(), "line 1: this looks like an annotation"),
        (b"LOCUS       one\n", "line 1: this looks like an annotation"),
        (gzip.compress(CLEAN, mtime=0)[:-200], "cut short"),
    ],
    ids=["protein", "fastq", "duplicate", "gff3", "genbank", "truncated"],
)
def test_what_is_no_genome_is_refused(predict, fasta, cause):
    with pytest.raises(MarlowError, match=f"in.fa.*{cause}"):
        predict(fasta)


def test_many_tiny_contigs_around_a_real_one(predict):
    tiny = b"".join(b">c%d\nTTAATTAATTAATTAATTAA\n" % number for number in range(1000))
    assert structures(predict(tiny + CLEAN)) == structures(predict(CLEAN))
    assert predict(tiny) == []


@pytest.mark.parametrize("offset", [2**29, 2**31, 2**32])
def test_coordinates_past_32_bits(tmp_path, offset):
    letters = mmap.mmap(-1, offset + len(LETTERS))  # Pages that nobody touches cost nothing.
    letters[offset:] = LETTERS
    genes = [
        replace(g, transcripts=(replace(t, cds=tuple((a + offset, b + offset) for a, b in t.cds)),))
        for g in GENES
        for t in g.transcripts
    ]
    _, far = write_genome(tmp_path, {}, genes)
    assert read_genes(far, {"chr": letters}) == genes
    (half := tmp_path / "half.gff3").write_text("".join(map(format_gene, genes[:4])))
    assert evaluate(far, half)["burset-guigo"].metrics["gene_sensitivity"] == 50

    (_, start), (end, _), *_ = next(t.cds for g in genes for t in g.transcripts if len(t.cds) > 1)
    files = [far]
    if offset < 2**31:  # The limit of BAM. Its index, which stops at 2**29, is not needed.
        read = f"r\t0\tchr\t{start - 8}\t60\t9M{end - start}N9M\t*\t0\t0\t*\t*\n"
        files.append(tmp_path / "reads.sam")
        files[1].write_text(f"@SQ\tSN:chr\tLN:{len(letters)}\n{read}")
    evidence = Evidence(transcripts=files).read({"chr": letters})
    introns = evidence.local("chr", start - 5, end + 5).marks["transcripts.intron"]
    assert (introns.start[0], introns.end[0], introns.value[0]) == (5, end - start + 5, len(files))


@pytest.mark.parametrize("strand", "+-")
def test_genes_that_run_off_a_contig(predict, strand):
    gene = max((g for g in GENES if g.strand == strand), key=lambda g: g.span[1] - g.span[0])
    [whole] = gene.transcripts
    first, last = whole.cds[0], whole.cds[-1]
    residues = translate(coding_sequence(LETTERS, strand, whole).decode())
    for lost in (9, 10, 11):
        left = LETTERS[first[0] + lost : last[1] + 99]
        right = LETTERS[first[0] - 99 : last[1] - lost]
        fasta = b">left\n%s\n>right\n%s\n" % (left, right)
        found = predict(fasta, "-m m.marlow --proteins-out p.fa")
        found = [g for g in found if g.span[1] - g.span[0] > 99]
        ends = [(t.partial5, t.partial3, t.phase) for g in found for t in g.transcripts]
        assert ends == [(True, False, -lost % 3), (False, True, 0)][:: 1 if strand == "+" else -1]
        entries = [entry.split() for entry in Path("p.fa").read_text().split(">")[1:]]
        proteins = {name: "".join(lines) for name, *lines in entries}
        assert all(proteins[g.main.id] in residues for g in found)


HOSTILE = ["a;b=c,d", "<script>", "../../up", "=1+1", '"q"', "#x", "50%41", "track", "[/b]"]


def test_hostile_ids_stay_text(marlow, predict, tmp_path):
    fasta = b"".join(
        b">%s\n%s\n" % (name.encode(), LETTERS[: GENES[1].span[0]]) for name in HOSTILE
    )
    genes = predict(fasta, "-m m.marlow --proteins-out p.fa")
    assert [(g.seqid, g.id) for g in genes] == [(name, f"{name}.g1") for name in sorted(HOSTILE)]
    assert re.findall("(?m)^>(.*)", Path("p.fa").read_text()) == [f"{n}.g1.t1" for n in HOSTILE]
    marlow("predict in.fa -m m.marlow -o out.gtf --threads 1")
    assert sorted(structures(read_genes("out.gtf"))) == sorted(structures(genes))
    assert len(list(tmp_path.iterdir())) == 5

    stray = Gene("g", "=1+1", "+", (Transcript("=A1\tx\ny", ((0, 3),)),))
    Path("stray.gff3").write_text(format_gene(stray))
    faults = [
        row for row in marlow("validate in.fa stray.gff3").splitlines() if row[:7] != "marlow:"
    ]
    assert faults and all(len(row.split("\t")) == 4 for row in faults)
    assert not any(cell.startswith("=") for row in faults for cell in row.split("\t"))


@pytest.mark.parametrize("job", ["run run.yaml", "annotate genome.fa --model m.marlow"])
def test_a_run_writes_only_its_output_and_its_report_keeps_ids_as_text(tmp_path, small_model, job):
    name = "../<script>alert(1)</script>"
    write_genome(tmp_path, *synthetic_genome(5, 8, seqid=name))
    small_model.save(tmp_path / "m.marlow")
    (tmp_path / "run.yaml").write_text(
        "genome: {sequence: genome.fa, reference: reference.gff3}\ntrained_models: [m.marlow]\n"
    )
    for folder in ("home", "scratch"):
        (tmp_path / folder).mkdir()
    before = set(tmp_path.rglob("*"))
    places = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "scratch", "PATH": os.defpath}
    places |= {key: os.environ[key] for key in ("LD_PRELOAD", "ASAN_OPTIONS") if key in os.environ}
    command = [Path(sys.executable).with_name("marlow"), *job.split(), "-o", "out"]
    done = subprocess.run(command, cwd=tmp_path, env=places, capture_output=True, text=True)
    assert done.returncode == 0 and "warning" not in done.stderr.lower(), done.stderr
    assert {p.relative_to(tmp_path).parts[0] for p in set(tmp_path.rglob("*")) - before} == {"out"}
    page = (tmp_path / "out/report.html").read_text()
    assert "<svg" in page and "<script>" not in page and "alert(1)</" not in page
