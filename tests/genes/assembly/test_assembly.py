import random

import numpy as np
import pytest

from marlow import convert, predict
from marlow.data.sequences import Record
from marlow.formats.fasta import read_entries
from marlow.genes.assembly.preparation import Assembly, spooled
from marlow.genes.lattice.graph import find_candidates
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.shipped import load_model
from marlow.genes.training.sampling import Sample
from marlow.runs.arguments import annotate
from synthetic import predicted, synthetic_genome, write_genome


def dna(seed, length, weights=(1, 1, 1, 1)):
    return "".join(random.Random(seed).choices("ACGT", weights, k=length)).encode()


def assembly(genome):
    return Assembly.of((Record(*each), "") for each in genome.items())


def intronless(seed, genes, before):
    """Genes back to back, each with these bases before its start."""
    rng = random.Random(seed)
    sense = [a + b + c for a in "ACG" for b in "ACGT" for c in "CGT"]
    bodies = ("".join(rng.choices(sense, k=300)) for _ in range(genes))
    return b"".join(
        b"TAA" + before + dna(rng.random(), 6, (0, 1, 0, 1)) + f"ATG{body}TAA".encode()
        for body in bodies
    )


@pytest.mark.parametrize(
    ("header", "origin"),
    [
        ("chrM", "mitochondrion"),
        ("MT", "mitochondrion"),
        ("Pf3D7_MIT_v3", "mitochondrion"),
        ("NC_001224.1 Saccharomyces cerevisiae mitochondrion, complete genome", "mitochondrion"),
        ("c7 [location=chloroplast]", "plastid"),
        ("Pt", "plastid"),
        ("c7 [organelle=plastid:chromoplast]", "plastid"),
        ("c7 [ Location = Mitochondrion ]", "mitochondrion"),
        ("c7 [mgcode=2]", None),
        ("MT [location=genomic]", None),
        ("c7 nuclear copy of the mitochondrial genome", None),
        ("c7 mitochondrial carrier protein gene", None),
        ("c7 chloroplast envelope protein", None),
        ("ptg000001l", None),
        ("chrC", None),
    ],
)
def test_declared_organelles(tmp_path, header, origin):
    (tmp_path / "genome.fa").write_text(f">chrB\nACGT\n>{header}\nACGT\n")
    name = header.split()[0]
    found = Assembly.of(read_entries(tmp_path / "genome.fa"))
    assert found.foreign == ({name: origin} if origin else {})
    assert found.searched[name] == (b"NNNN" if origin else b"ACGT")
    assert spooled(read_entries(tmp_path / "genome.fa")).searched == found.searched


def test_a_bacterium_and_its_short_contigs_but_not_an_intronless_nucleus(caplog):
    host, dense = dna(0, 200_000, (3, 2, 2, 3)), intronless(1, 40, b"CTTCTC")
    assert assembly({"host": host, "dense": dense}).foreign == {}
    genome = {"host": host, "b": intronless(1, 40, b"AGGAGG"), "c": intronless(2, 4, b"AGGAGG")}
    assert assembly(genome).foreign == {"b": "bacterium", "c": "bacterium"}
    assert "b, c: bacterium" in caplog.text.replace("'", "")


def test_operons_show_a_bacterium_and_frameshifts_do_not():
    genes = intronless(3, 400, b"CTTCTC")
    bodies = [genes[at + 18 : at + 918] for at in range(0, len(genes), 921)]
    operons = b"".join(
        b"ATGACC" + body + (b"CC" if n % 5 == 0 else b"TAACCTAAC") for n, body in enumerate(bodies)
    )
    assert assembly({"b": operons}).foreign == {"b": "bacterium"}
    rng = random.Random(0)
    sense = [a + b + c for a in "AAACGT" for b in "AACGT" for c in "AACGT"]
    sense = [codon for codon in sense if codon not in ("TAA", "TAG", "TGA")]
    halves = ("".join(rng.choices(sense, k=200)).encode() for _ in range(1000))
    rough = b"".join(b"TAAATG" + half + b"C" + next(halves) + b"TAA" for half in halves)
    assert assembly({str(n): rough[n * 100_000 :][:100_000] for n in range(6)}).foreign == {}


def test_a_bacterium_in_short_contigs_that_outweighs_its_host():
    genome = {f"b{n}": intronless(n, 6, b"CTTCTC") for n in range(60)}
    genome["long"] = intronless(99, 100, b"AGGAGG")
    assert assembly({"host": dna(0, 100_000), **genome}).foreign == dict.fromkeys(
        genome, "bacterium"
    )


@pytest.mark.parametrize("command", ["annotate", "predict"])
def test_a_contaminant_is_not_submitted(small_model, tmp_path, caplog, command):
    fasta, _ = write_genome(
        tmp_path, synthetic_genome(1, 5)[0] | {"b": intronless(1, 40, b"AGGAGG")}
    )
    if command == "annotate":
        annotate(fasta, tmp_path / "out", model=small_model, skip="rna-genes", threads=1)
    genes = tmp_path / "out/merged.gff3" if command == "annotate" else predict(fasta, small_model)
    if command == "annotate":
        convert(genes, tmp_path / "genes.gtf")
    else:
        predict(fasta, small_model, tmp_path / "genes.gtf")
    for source, name in (genes, "genes.tbl"), (tmp_path / "genes.gtf", "genes.embl"):
        caplog.clear()
        convert(source, tmp_path / name, genome=fasta)
        assert "Left out as contaminants, not to be submitted: 'b'" in caplog.text
    assert [record.id for record, _ in read_entries(tmp_path / "genes.fsa")] == ["chr"]
    assert (tmp_path / "genes.embl").read_text().count("\n//") == 1


def test_the_report_names_a_mitochondrion_which_has_no_genes(small_model, tmp_path):
    genome = synthetic_genome(1, 10)[0] | synthetic_genome(2, 10, seqid="chrM")[0]
    fasta, _ = write_genome(tmp_path, genome)
    report = annotate(fasta, tmp_path / "out", model=small_model, threads=1)
    assert (report.foreign, report.genes) == ({"chrM": "mitochondrion"}, 10)
    assert "(mitochondrion): &#39;chrM&#39;." in (tmp_path / "out/report.html").read_text()


def test_masking_is_judged_over_the_genome():
    long, short = dna(0, 1000), dna(1, 100)
    assert assembly({"a": b"A" + long.lower()}).searched == {"a": b"A" + long}
    for genome in {"a": long, "b": short.lower()}, {"a": short + long.lower(), "b": short.lower()}:
        assert assembly(genome).searched == genome
    assert assembly({"a": long.lower(), "b": long}).searched == {"a": long, "b": long}


def test_stray_lower_case_is_no_mask():
    one, other = dna(0, 1000), dna(1, 1000)
    polished = b"".join(
        one[at : at + 97] + one[at + 97 : at + 100].lower() for at in range(0, 1000, 100)
    )
    assert assembly({"a": polished}).searched == {"a": one}
    assert assembly({"a": polished, "b": other.lower()}).searched == {"a": one, "b": other}


def test_no_gene_of_a_few_residues(small_model):
    letters = synthetic_genome(5, 60)[0]["chr"]
    genes = predicted({str(i): letters[i : i + 300] for i in range(0, 40_000, 170)}, small_model)
    assert min(sum(b - a for a, b in gene.main.cds) for gene in genes) >= 30


@pytest.mark.parametrize(("period", "copies"), [(1, 100_000), (5, 20_000), (171, 600), (1000, 100)])
def test_a_satellite_becomes_a_gap_and_its_flanks_stay(period, copies):
    left, right = dna(1, 11_000), dna(2, 11_000)
    letters = assembly({"a": left + dna(0, period) * copies + right}).searched["a"]
    assert letters.startswith(left)
    assert letters.endswith(right)
    assert letters.count(b"N") > 0.85 * period * copies


def test_tandem_genes_and_repeats_in_proteins_are_no_satellites():
    for letters in dna(0, 3600) * 30, dna(1, 20_000) + dna(0, 60) * 300:
        assert assembly({"a": letters}).searched["a"] == letters


def test_the_sieve_thins_a_short_array():
    model = load_model("fungi")
    candidates = find_candidates(Chunk([Piece("s", 0, b"GTCAG" * 1000)], model.config.grammar))
    assert model.sieve.likely_sites(model.features, candidates).phases.sum() <= 1020


def test_a_sample_is_drawn_from_all_over_the_genome():
    genome = dict.fromkeys("abcd", b"A" * 5000000) | {"gap": b"N" * 9_000_000}
    names = Sample(genome, 6_000_000, np.random.default_rng(0)).sequences
    assert 6_000_000 <= sum(map(len, names.values())) < 6_500_000
    assert len(names) == 15
    assert {name[0] for name in names} == set("abcd")
    assert Sample({"a": b"ACGT"}, 10, np.random.default_rng(0)).sequences == {"a": b"ACGT"}
