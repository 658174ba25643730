import random
import shutil
import subprocess
from dataclasses import replace

import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser

from marlow.genes.prediction.predicting import predict
from synthetic import (
    mirrored,
    predicted,
    reverse_complement,
    structures,
    synthetic_genome,
    write_genome,
)


@pytest.fixture(scope="module")
def contigs():
    """A genome broken at random, so that many genes are partial."""
    letters, rng = synthetic_genome(2, 100)[0]["chr"], random.Random(0)
    cuts = [0, *sorted(rng.sample(range(1, len(letters)), 60)), len(letters)]
    return {f"c{i}": letters[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1)}


@pytest.fixture(scope="module")
def output(small_model, contigs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prediction")
    fasta, _ = write_genome(folder, contigs)
    predict(fasta, small_model, folder / "genes.gff3", proteins=folder / "proteins.fa")
    return folder


def assert_same_genes(found, expected, tolerance=1e-6):
    assert structures(found) == structures(expected) != []
    for one, other in zip(found, expected, strict=True):
        [a], [b] = one.transcripts, other.transcripts
        assert (a.phase, a.partial5, a.partial3) == (b.phase, b.partial5, b.partial3)
        assert a.probability == pytest.approx(b.probability, abs=tolerance)


def test_a_reverse_complement_has_mirrored_genes(small_model, contigs):
    turned = {name: reverse_complement(text.decode()).encode() for name, text in contigs.items()}
    back = [
        replace(gene, strand="+-"[gene.strand == "+"], transcripts=(replace(each, cds=cds),))
        for gene in predicted(dict(reversed(turned.items())), small_model)[::-1]
        for each in gene.transcripts
        for cds in [mirrored(each.cds, len(contigs[gene.seqid]))]
    ]
    assert_same_genes(back, predicted(contigs, small_model))
    open_ends = {(g.strand, t.partial5, t.partial3) for g in back for t in g.transcripts}
    assert open_ends >= {(strand, end, not end) for strand in "+-" for end in (True, False)}


def test_a_contig_does_not_depend_on_its_neighbours(small_model, contigs):
    alone = [gene for item in contigs.items() for gene in predicted(dict([item]), small_model)]
    together = predicted(contigs, small_model)
    assert_same_genes(alone, together)
    assert [gene.id for gene in alone] == [gene.id for gene in together]


def test_soft_masking_changes_nothing(small_model, contigs):
    lower = {name: letters.lower() for name, letters in contigs.items()}
    assert predicted(lower, small_model) == predicted(contigs, small_model)


@pytest.mark.parametrize(
    ("genes", "codons"), [(250, (40, 200)), (12, (2000, 7000)), (4, (9000, 22000))]
)
def test_windows_give_the_genes_of_the_uncut_sequence(small_model, genes, codons):
    genome, _ = synthetic_genome(3, genes, codons=codons)
    assert len(genome["chr"]) > 120_000
    cut, whole = (predicted(genome, small_model, chunk=size) for size in (30_000, 10**7))
    assert_same_genes(cut, whole, tolerance=1e-3)
    assert [gene.id for gene in cut] == [f"chr.g{i + 1}" for i in range(len(cut))]


def test_threads_do_not_change_the_output(small_model, contigs, tmp_path):
    fasta, _ = write_genome(tmp_path, synthetic_genome(4, 700)[0] | contigs)
    for threads in (1, 3):
        assert predict(fasta, small_model, tmp_path / f"{threads}.gff3", threads=threads) > 700
    assert (tmp_path / "1.gff3").read_bytes() == (tmp_path / "3.gff3").read_bytes()


@pytest.mark.parametrize("letters", [b"", b"A", b"N" * 5000, b"TTATTAATAA" * 5], ids=len)
def test_sequences_without_genes(small_model, letters, tmp_path):
    assert predicted({"bare": letters}, small_model) == []
    genome, _ = synthetic_genome(1, 5)
    fasta, _ = write_genome(tmp_path, {"before": letters, **genome, "after": letters})
    assert predict(fasta, small_model, tmp_path / "out.gff3") == len(predicted(genome, small_model))


def read_proteins(path):
    with path.open() as stream:
        return {title.split()[0]: residues for title, residues in SimpleFastaParser(stream)}


def test_proteins_have_no_stops(output):
    proteins = read_proteins(output / "proteins.fa")
    assert len(proteins) == (output / "genes.gff3").read_text().count("\tgene\t") > 80
    assert "*" not in "".join(proteins.values())


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
def test_the_validator_accepts_a_prediction(output):
    command = ["gt", "gff3validator", "-typecheck", "so", "genes.gff3"]
    done = subprocess.run(command, cwd=output, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not shutil.which("gffread"), reason="needs gffread")
def test_gffread_translates_a_prediction_alike(output):
    command = ["gffread", "-g", "genome.fa", "-y", "theirs.fa", "genes.gff3"]
    subprocess.run(command, cwd=output, check=True, capture_output=True)
    assert read_proteins(output / "theirs.fa") == read_proteins(output / "proteins.fa")


def test_a_temperature_changes_the_probabilities_as_scaled_weights_do(
    small_model, contigs, tmp_path
):
    replace(small_model, temperature=2).save(tmp_path / "warm.marlow")
    halved = {name: weight / 2 for name, weight in small_model.weights.items()}
    usual, warm, scaled = (
        predicted(contigs, model)
        for model in (
            small_model,
            type(small_model).load(tmp_path / "warm.marlow"),
            replace(small_model, weights=halved),
        )
    )
    assert_same_genes(warm, scaled)
    assert structures(warm) == structures(usual)
    assert sum(g.main.probability for g in warm) < sum(g.main.probability for g in usual) - 1


def test_a_bonus_for_genes_adds_doubtful_ones_and_changes_no_probability(small_model, contigs):
    usual, more = (
        {(g.seqid, g.strand, g.main.cds): g.main.probability for g in predicted(contigs, model)}
        for model in (small_model, replace(small_model, gene_bonus=8))
    )
    assert len(more) > len(usual)
    assert all(more[gene] == pytest.approx(usual[gene]) for gene in more.keys() & usual.keys())
    assert all(more[gene] < 0.5 for gene in more.keys() - usual.keys())
