"""Whatever is done to a file, its reader gives a result or a MarlowError that names the file.

For a longer search, set FUZZ_ROUNDS to how many times as many files should be tried.
"""

import gzip
import io
import os
import random
import re
import tarfile
import time
from contextlib import suppress
from functools import cache
from itertools import product
from tempfile import TemporaryDirectory

import pysam
import pytest

import marlow
from gene_inputs import GENOME, LETTERS, READERS, SAMPLES, tabbed
from made_profiles import profile_text, random_protein
from marlow.errors import MarlowError
from marlow.evidence.aligning.protein_search.residues import ProteinSet
from marlow.formats.annotation.gff3_output import format_gene, gff3_lines
from marlow.formats.annotation.gtf_output import gtf_lines
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.evidence.forms import form_of
from marlow.formats.evidence.proteins import parse_proteins
from marlow.formats.evidence.reads import read_reads
from marlow.formats.fasta import read_entries
from marlow.formats.files import read_lines
from marlow.formats.modifiers import Modifiers
from marlow.genes.lifting.placing import placements
from marlow.genes.lifting.source import SourceFiles
from marlow.genes.model.model_file import load_model_file
from marlow.homology.completeness import find_markers
from marlow.homology.lineages import read_lineage
from marlow.homology.products import product_of_header
from marlow.homology.profiles import read_profiles, search_profiles
from marlow.pretraining.genomes import read_genome
from marlow.pretraining.plan import load_plan
from marlow.rna.alignment.blocks import Source
from marlow.rna.homology.families import read_families
from marlow.rna.homology.genes import find_rna_genes
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.tiling import Tiling, stretches
from marlow.runs.running import dry_run
from synthetic import synthetic_genome, write_genome

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
TOKENS = [b"", b"0", b"1", b"-1", b"301", b"99999", b"9" * 12, b"9" * 30, b"1e99", b"nan", b"inf"]
TOKENS += [b"x" * 300, b"null", b"[]", b"{}", b"..", b"//", b"\n//\n", "\ufeff²é".encode()]
TOKENS += [bytes([byte]) for byte in b' \t\n\r\0\xff"%;=,<>#.-+*@:/()[{&!~']
#: These messages name a sequence or a gene, which says where the fault is.
OF_SEQUENCE = re.compile("^the (header of|gene|genome lacks) ")


def mutated(text, seed):
    """With a few words or lines replaced, lost or repeated, or cut short."""
    rng = random.Random(seed)
    for _ in range(rng.choice([1, 1, 2, 4])):
        by_line = rng.random() < 0.25
        parts = text.splitlines(keepends=True) or [b""] if by_line else re.split(rb"(\w+)", text)
        # Half of the edits go to the start, where a long file has its header.
        at = rng.randrange(rng.choice([len(parts), min(len(parts), 40 if by_line else 300)]))
        if rng.random() < 0.03:
            del parts[at:]
        elif by_line:
            parts[at] = rng.choice([b"", rng.choice(parts), parts[at] + rng.choice(parts)])
        else:
            other = rng.choice(parts[at % 2 :: 2])
            number = b"%d" % rng.randrange(320)
            parts[at] = rng.choice([rng.choice(TOKENS), rng.choice(TOKENS), other, number])
        text = b"".join(parts)
    return text


def converted(path):
    whole = read_annotation(path, GENOME)
    return [*gff3_lines(whole), *gtf_lines(whole), *read_annotation(path)]


def proteins(path):
    found = list(parse_proteins(read_lines(path), path))
    ProteinSet.of(letters for _, letters in found)
    return form_of(path), [product_of_header(header) for header, _ in found]


def reads(path):
    return form_of(path), list(read_reads(path))


def scanned(path):
    other = path.with_name("other.maf")
    other.write_text(MAF.replace("two.", "three."))
    return list(stretches([Source(other), Source(path)], Tiling(), ScanCounts()))


def beside_a_genome(path, genes=40):
    if not path.with_name("genome.fa").exists():
        write_genome(path.parent, *synthetic_genome(0, genes, seqid="one"))
        path.with_name("track.bed").write_text(SAMPLES["track.bed"][1])
    return path


def planned(path):
    return dry_run(beside_a_genome(path), path.with_name("out"))


def labelled(path):
    genomes = map(read_genome, load_plan(beside_a_genome(path, 4)).genomes)
    return [list(each.labelled(each.training + each.validation)) for each in genomes]


def lifted(path):
    source = SourceFiles(beside_a_genome(path, 3).with_name("genome.fa"), path, 1).under(1)
    return placements(source, source.genome, 1, threads=1)


def compared(path):
    return marlow.diff(beside_a_genome(path, 3).with_name("reference.gff3"), path)


def submitted(path):
    path.with_name("genome.fa").write_text(f">one\n{LETTERS}\n")
    options = {"genome": path.with_name("genome.fa"), "locus_tag": "ABC", "force": True}
    marlow.convert(path, output := path.with_name("out.gb"), **options)
    return output.read_text()


def stated(path):
    return [Modifiers.of(record.id, title) for record, title in read_entries(path)]


def packed_reads(path):
    """The file holds what is inside a BAM file's compression."""
    content = path.read_bytes()
    with pysam.BGZFile(str(path), "wb", None) as stream:
        stream.write(content)
    return reads(path)


def unaligned_bam():
    with TemporaryDirectory() as folder:
        with pysam.AlignmentFile(path := f"{folder}/a", "wb", header={"HD": {"VN": "1.6"}}) as bam:
            for flag in 77, 141:
                line = tabbed(f"a {flag} * 0 0 * * 0 0 ACGTA IIIII np:i:3")
                bam.write(pysam.AlignedSegment.fromstring(line, bam.header))
        with gzip.open(path) as stream:
            return stream.read()


def with_profiles(path):
    return search_profiles(list(read_profiles(path)), {"p": PROTEIN})


def with_families(path):
    bundled = set(map(id, read_families()))
    own = [family for family in read_families([path]) if id(family) not in bundled]
    return find_rna_genes({"c": TRNA}, own, threads=1)


def with_lineage(path):
    """The file holds those of a lineage, each after a line with its name."""
    _, *parts = re.split(rb"(?m)^== (.*)\n", path.read_bytes())
    with tarfile.open(path, "w") as archive:
        for name, content in zip(parts[::2], parts[1::2], strict=True):
            member = tarfile.TarInfo(os.fsdecode(name))
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return find_markers(read_lineage(path), {"p": PROTEIN})


PROTEIN = random_protein(1, 30)
TRNA = b"GCGGATTTAGCTCAGTTGGGAGAGCGCCAGACTGAAGATCTGGAGGTCCTGTGTTCGATCCACAGAATTCGCA"
FEATURES = """\
source          1..300
                /organelle="mitochondrion"
gene            <11..>70
                /locus_tag="g"
mRNA            join(5..19,50..90)
                /locus_tag="g"
                /note="GFF3 ID: t"
CDS             join(11..19,50..70)
                /locus_tag="g"
                /transl_table=4
                /transl_except=(pos:14..16,aa:Sec)
CDS             complement(join(280..300,1..9))
                /gene="h"
                /codon_start=2
ncRNA           complement(100..170)
                /ncRNA_class="snoRNA"
                /pseudo
""".splitlines(keepends=True)
GENBANK = f"""\
LOCUS       one                      300 bp    DNA     circular UNK 01-JAN-2020
ACCESSION   one
VERSION     one.1
FEATURES             Location/Qualifiers
{"".join("     " + line for line in FEATURES)}ORIGIN
//
"""
EMBL = f"""\
ID   one; SV 1; circular; DNA; ; UNC; 300 BP.
FH   Key             Location/Qualifiers
{"".join("FT   " + line for line in FEATURES)}SQ   Sequence 300 BP;
//
"""
MAF = "".join(
    f"a\ns ref.one {at} 50 + 300 {LETTERS[at : at + 50]}\ns two.c {at} 49 - 300 -{'A' * 49}\n\n"
    for at in (0, 30, 200)
)
MODEL = """\
extends: conrad-g
remove: []
features: [repeats, {content: {orders: [0, 2]}}]
grammar: {genetic_code: 12}
withheld: {proteins: 0.2}
folds: 3
"""
STEPS = """\
genome: {sequence: genome.fa, genes: [reference.gff3], tracks: {a: track.bed}, locus_tag: ABC}
steps:
  - load-model
  - find-code
  - read-evidence
  - self-train
  - predict
  - write-genes: {gtf: true}
  - summary
skip: summary
cds_only: true
seed: 1
"""
CROSSVAL = """\
training: {sequence: genome.fa, annotation: reference.gff3, genetic_code: 1}
models: [conrad-g]
crossval: {sizes: [12], replicates: 2, padded: false}
"""
GENOMES = """\
submission: {organism: Aus bus, collection_date: 2020-01-31, authors: ["Family, Given"]}
steps: [load-model, find-code, mask-repeats, place-lifted, predict, write-genes]
model: fungi
genomes:
  a: {sequence: genome.fa, locus_tag: ABC, submission: {strain: "1"}, repeats: track.bed}
  b: {sequence: genome.fa, genetic_code: 1, lift: [genome.fa, reference.gff3]}
"""
PRETRAINING = """\
steps: 10
shape: {fine_channels: 96}
genomes:
  - {name: a, sequence: genome.fa, annotation: reference.gff3, share: 2.5, validation: "one:1-900"}
  - {sequence: genome.fa, annotation: reference.gff3, flank: 100, unannotated: track.bed}
"""
DETAILS = """\
#!marlow-submission organism=Aus bus
#!marlow-submission authors=Family, Given
#!marlow-submission lat_lon=40.41 N 3.7 W
#!marlow-submission collection_date=2020-01-31
#!marlow-submission sra=SRR1
"""
EXCEPTIONS = "Parent=t;exception=RNA editing;transl_except=(pos:14..16%2Caa:Sec)\n"


@cache
def cases():
    """By the file's name: its reader, its text, and how many damaged copies are tried."""
    profile = profile_text("a", PROTEIN, "PF00001.2", "First", cutoff=20)
    lineage = {
        "x/dataset.cfg": "name=x_odb10\nnumber_of_BUSCOs=1\n",
        "x/scores_cutoff": "a\t20\n",
        "x/lengths_cutoff": "a\t0\t2\t30\n",
        "x/links_to_ODB10.txt": "a\tFirst\n",
        "x/hmms/a.hmm": profile,
    }
    [trna] = (each.text.decode() for each in read_families() if each.name == "tRNA")
    genes = "".join(map(format_gene, synthetic_genome(0, 3, seqid="one")[1]))
    genes += tabbed("one x pseudogene 5 90 . + . ID=p\n")
    submission = DETAILS + SAMPLES["genes.gff3"][1].replace("0\tParent=t\n", f"0\t{EXCEPTIONS}")
    return {name: (READERS[reader], text, 30) for name, (reader, text) in SAMPLES.items()} | {
        "whole.gff3": (converted, SAMPLES["genes.gff3"][1], 50),
        "whole.gtf": (converted, SAMPLES["genes.gtf"][1], 50),
        "whole.gb": (converted, GENBANK, 100),
        "whole.embl": (converted, EMBL, 100),
        "proteins.fa": (
            proteins,
            ">sp|P1|A_B Enolase 1 OS=Aus bus\nMKV\nLE*\n>b kinase\nMQ\n",
            100,
        ),
        "reads.fa": (reads, ">a/1 x\nACGT\nAC\n>a/2\nGGU\n", 100),
        "reads.fq": (reads, "@a 1:N:0\nACGT\n+\n@III\n@a 2:N:0\nAC\nG\n+a\n+I\nI\n", 100),
        "scan.maf": (scanned, MAF, 50),
        "model.yaml": (load_model_file, MODEL, 30),
        "steps.yaml": (planned, STEPS, 20),
        "crossval.yaml": (planned, CROSSVAL, 20),
        "genomes.yaml": (planned, GENOMES, 10),
        "pretraining.yaml": (labelled, PRETRAINING, 30),
        "lifted.gff3": (lifted, genes, 20),
        "version.gff3": (compared, genes, 30),
        "submission.gff3": (submitted, submission, 30),
        "stated.fa": (
            stated,
            ">a [location=mitochondrion] [mgcode=4] [topology=circular]\nAC\n",
            30,
        ),
        "reads.bam": (packed_reads, unaligned_bam(), 50),
        "profile.hmm": (with_profiles, profile, 50),
        "family.cm": (with_families, trna, 20),
        "lineage.tar": (with_lineage, "".join(f"== {k}\n{v}" for k, v in lineage.items()), 50),
    }


@pytest.mark.parametrize("name", cases())
def test_any_damage_gives_a_result_or_a_message(tmp_path, name):
    read, text, count = cases()[name]
    content = text.encode() if isinstance(text, str) else text
    (path := tmp_path / name).write_bytes(content)
    assert read(path)
    for seed in range(count * ROUNDS):
        path.write_bytes(mutated(content, seed))
        try:
            read(path)
        except MarlowError as error:
            assert name in str(error) or name.endswith(".yaml") or OF_SEQUENCE.search(str(error))
            assert len(str(error)) < 3000


@pytest.mark.parametrize(
    "name", ["repeats.gff3", "interproscan.tsv", "emapper.annotations", "stated.fa", "deleted.txt"]
)
def test_a_long_run_of_one_sign_takes_little_time(tmp_path, name):
    """A pattern that tried it from each start would take minutes."""
    read, text, _ = cases()[name]
    started = time.process_time()
    for sign, before in product("\t -9", "\t=\n"):
        head, _, tail = text.rpartition(before)
        (tmp_path / name).write_text(f"{head}{before}{sign * 50_000}[{tail}")
        with suppress(MarlowError):
            read(tmp_path / name)
    assert time.process_time() - started < 10
