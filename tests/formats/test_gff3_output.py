import random
import shutil
import subprocess
from itertools import product

import pytest
from Bio.Seq import reverse_complement
from Bio.SeqIO.FastaIO import SimpleFastaParser

import marlow
from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import genetic_code
from marlow.formats.annotation.gene_files import translation, write_genes
from marlow.formats.annotation.gff3_merging import merge_gff3
from marlow.formats.annotation.gff3_output import format_gene
from marlow.formats.annotation.gtf_output import gtf_rows
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import fasta_entry
from marlow.rna.scan.output import as_elements
from marlow.rna.scan.results import Locus

CODE = genetic_code(1)
SENSE = [c for c in map("".join, product("ACGT", repeat=3)) if c not in CODE.stops] + ["GCN", "NNC"]


def random_gene(rng, name):
    """A gene with a contig to itself; either end may be partial."""
    partial5, partial3 = rng.random() < 0.4, rng.random() < 0.4
    phase = rng.randrange(3) if partial5 else 0
    cds = "C" * phase + ("CCC" if partial5 else "ATG") + "".join(rng.choices(SENSE, k=30))
    cds += "C" * rng.randrange(3) if partial3 else "TAA"
    cuts = [0, *sorted(rng.sample(range(1, len(cds)), rng.randrange(5))), len(cds)]
    letters = "GTCCCCCCCCCCCCCCCCAG".join(cds[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1))
    pieces = [(cuts[i] + 20 * i, cuts[i + 1] + 20 * i) for i in range(len(cuts) - 1)]
    if (strand := rng.choice("+-")) == "-":
        letters = reverse_complement(letters)
        pieces = [(len(letters) - end, len(letters) - start) for start, end in pieces[::-1]]
    transcript = Transcript(f"{name}.t1", tuple(pieces), phase, partial5, partial3)
    return Gene(name, f"contig|{name}", strand, (transcript,)), letters.encode()


@pytest.fixture
def written(tmp_path):
    rng = random.Random(1)
    pairs = [random_gene(rng, f"g{number:03}") for number in range(300)]
    found = [(("none", b""), []), *(((g.seqid, letters), [g]) for g, letters in pairs)]
    write_genes(found, 1, tmp_path / "genes.gff3")
    return [gene for gene, _ in pairs], {gene.seqid: letters for gene, letters in pairs}


def test_round_trip(tmp_path, written):
    genes, genome = written
    assert read_genes(tmp_path / "genes.gff3") == genes
    assert read_genes(tmp_path / "genes.gff3", genome) == genes


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
def test_the_validator_accepts_it(tmp_path, written):
    command = ["gt", "gff3validator", "-typecheck", "so", tmp_path / "genes.gff3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not shutil.which("gffread"), reason="needs gffread")
def test_gffread_makes_the_same_proteins(tmp_path, written):
    genes, genome = written
    entries = [fasta_entry(seqid, letters.decode()) for seqid, letters in genome.items()]
    (tmp_path / "genome.fa").write_text("".join(entries))
    command = ["gffread", "-g", "genome.fa", "-y", "proteins.fa", "genes.gff3"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with (tmp_path / "proteins.fa").open() as stream:
        theirs = {title.split()[0]: residues for title, residues in SimpleFastaParser(stream)}
    assert theirs == {
        t.id: translation(genome[g.seqid], g.strand, t, 1) for g in genes for t in g.transcripts
    }


def test_awkward_names_stay_text(tmp_path):
    name = "#a;b=c,d%41&<script>é"
    gene = Gene(name, name, "+", (Transcript(f"{name}\t1", ((0, 9),)),))
    (tmp_path / "genes.gff3").write_text(format_gene(gene), encoding="utf-8")
    assert read_genes(tmp_path / "genes.gff3") == [gene]


def test_probabilities_are_scores():
    transcript = Transcript("t", ((0, 4), (20, 25)), probability=0.5, exon_probabilities=(0.75, 1))
    rows = format_gene(Gene("g", "s", "-", (transcript,))).splitlines()
    scores = [row.split("\t")[5] for row in rows]
    assert scores == ["0.500", "0.500", "0.750", "0.750", "1.000", "1.000"]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", (0.5, (0.0, 1.0))),
        ("0.500", "0,5", (0.5, (0.0, 1.0))),
        ("Marlow", "AUGUSTUS", (None, ())),
        ("0.500", "57.3", (None, (0.0, 1.0))),
        ("0.500", "nan", (None, (0.0, 1.0))),
        ("1.000", ".", (0.5, ())),
    ],
)
def test_only_our_own_probabilities_are_read_back(tmp_path, strand, old, new, expected):
    transcript = Transcript("t", ((0, 4), (20, 25)), probability=0.5, exon_probabilities=(0, 1))
    rows = format_gene(Gene("g", "s", strand, (transcript,))).replace(old, new).splitlines()
    (tmp_path / "genes.gff3").write_text("\n".join(reversed(rows)))
    (read,) = read_genes(tmp_path / "genes.gff3")[0].transcripts
    assert (read.probability, read.exon_probabilities) == expected


def test_gtf_holds_the_same_genes(tmp_path, written):
    genes, genome = written
    (tmp_path / "genes.gtf").write_text("".join(row for g in genes for row in gtf_rows(g)))
    assert read_genes(tmp_path / "genes.gtf") == genes
    assert read_genes(tmp_path / "genes.gtf", genome) == genes


def test_every_form_is_fit_to_submit(tmp_path, written):
    genes, genome = written
    (tmp_path / "genome.fa").write_text(
        "".join(fasta_entry(k, v.decode()) for k, v in genome.items())
    )
    (tmp_path / "genes.gtf").write_text("".join(row for g in genes for row in gtf_rows(g)))
    (tmp_path / "tagged.gff3").write_text("".join(format_gene(g, f"ABC_{g.id}") for g in genes))
    assert read_genes(tmp_path / "tagged.gff3") == genes
    for name in ("genes.gff3", "genes.gtf", "tagged.gff3"):
        assert marlow.validate(tmp_path / "genome.fa", tmp_path / name) == []


@pytest.mark.skipif(not shutil.which("gt"), reason="needs gt")
def test_tabix_indexes_every_form(tmp_path, written):
    pysam = pytest.importorskip("pysam")
    genes, _ = written
    marlow.Annotation(genes).write(tmp_path / "genes.gtf")
    loci = [Locus(g.seqid, 1, 30, "+", 1, 0, 1, (1, 30), (), "(...)") for g in genes[::-1]]
    annotation = marlow.read_annotation(tmp_path / "genes.gff3")
    merge_gff3(annotation, tmp_path / "merged.gff3", "ABC", loci=as_elements(loci))
    subprocess.run(["gt", "gff3validator", tmp_path / "merged.gff3"], check=True)
    assert (tmp_path / "merged.gff3").read_text().count("locus_tag=ABC_R") == len(genes)
    for name in ("genes.gff3", "genes.gtf", "merged.gff3"):
        lines = (tmp_path / name).read_text().splitlines()
        with pysam.TabixFile(pysam.tabix_index(str(tmp_path / name), preset="gff")) as index:
            found = [row for gene in genes for row in index.fetch(gene.seqid)]
        assert found == [line for line in lines if line[0] != "#"]
