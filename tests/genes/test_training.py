from dataclasses import replace

import numpy as np
import pytest

from marlow.data.annotation import Gene, Transcript
from marlow.errors import MarlowError
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import build_lattice, find_candidates
from marlow.genes.training.supervised import train
from marlow.genes.training.training_set import training_set
from synthetic import share_found, synthetic_genome, write_genome

INTRON = "GT" + "C" * 20 + "AG"
#: Exons and introns in turn.
FAULTS = {
    "no start codon": ["CTGCCCTAA"],
    "no stop codon": ["ATGCCCCCC"],
    "inner stop codon": ["ATGT", INTRON, "AACCCTAA"],
    "exon too short": ["ATGC", INTRON, "CC", INTRON, "CCCTAA"],
    "intron too short": ["ATGCCC", "GTCCAG", "CCCTAA"],
    "unusual splice sites": ["ATGCCC", "AT" + "C" * 20 + "AC", "CCCTAA"],
    "exon holds a gap": ["ATG" + "N" * 12 + "TAA"],
}


def sort_out(genome, genes, seed=0):
    return training_set(genome, genes, Grammar(), np.random.default_rng(seed))


def is_masked(data, span):
    return all(piece.end <= span[0] or piece.start >= span[1] for piece, _ in data.pieces)


@pytest.mark.parametrize("fault", FAULTS)
def test_an_unusable_gene_is_masked_and_counted(fault):
    genome, genes = synthetic_genome(0, 5)
    edges = np.cumsum([len(genome["chr"]), *map(len, FAULTS[fault])]).reshape(-1, 2).tolist()
    bad = Gene("bad", "chr", "+", (Transcript("t", tuple(map(tuple, edges))),))
    genome["chr"] += "".join(FAULTS[fault]).encode() + b"C" * 500
    data = sort_out(genome, [*genes, bad])
    assert data.counts == {"used": 5, fault: 1}
    assert is_masked(data, bad.span)
    assert {gene for _, inside in data.pieces for gene in inside} == set(genes)


def test_overlapping_flawed_and_misplaced_genes_are_counted():
    genome, genes = synthetic_genome(0, 6)
    genes[1] = replace(genes[1], flaw="pseudogene")
    more = [replace(genes[3], id="twin"), replace(genes[0], seqid="elsewhere")]
    data = sort_out(genome | {"bare": b"ACGT" * 100}, genes + more)
    assert data.counts == {
        "used": 4,
        "pseudogene": 1,
        "overlaps another gene": 2,
        "sequence not in the genome": 1,
    }
    assert [is_masked(data, gene.span) for gene in genes] == [0, 1, 0, 1, 0, 0]
    assert {piece.seqid for piece, _ in data.pieces} == {"chr"}


@pytest.mark.parametrize("seed", range(4))
def test_the_truth_is_a_path_wherever_the_cuts_fall(seed):
    genome, genes = synthetic_genome(seed, 200, codons=(8, 30), intron=(20, 30), spacing=(1, 30))
    genes[::13] = [replace(gene, flaw="pseudogene") for gene in genes[::13]]
    for truth in sort_out(genome, genes, seed).chunks(Grammar(), 2):
        lattice = build_lattice(find_candidates(truth.chunk), explicit=False)
        on_path = lattice.to_slots(truth.parts(lattice))
        assert on_path.sum() == sum(len(gene) for genes in truth.genes for gene in genes)
        assert (on_path == truth.slots(lattice.candidates)).all()


@pytest.mark.parametrize("longest", [300, 1000, 2500])
def test_long_pieces_are_cut_between_genes(longest):
    genome, genes = synthetic_genome(0, 7)
    genome["chr"] += b"N" * 9000 + b"CAG" * 3000
    data = training_set(genome, genes, Grammar(), np.random.default_rng(0), longest=longest)
    pieces = sorted(data.pieces, key=lambda each: each[0].start)
    assert [gene for _, inside in pieces for gene in inside] == genes
    kept = b"".join(piece.letters for piece, _ in pieces)
    assert kept.replace(b"N", b"") == genome["chr"].replace(b"N", b"")
    assert kept.count(b"N") < 2 * longest
    for piece, inside in pieces:
        assert all(piece.start <= gene.span[0] and gene.span[1] <= piece.end for gene in inside)
        assert inside or len(piece.letters) <= longest


def test_parts_without_genes_do_not_stop_the_training(tmp_path, monkeypatch):
    genome, genes = synthetic_genome(0, 60)
    genome["chr"] += bytes(np.random.default_rng(0).choice(list(b"ACGT"), 200_000).tolist())
    monkeypatch.setattr("marlow.genes.training.supervised.LONGEST_PIECE", 5000)
    monkeypatch.setattr("marlow.genes.training.training_set.CHUNK_BASES", 4000)
    model = train(*write_genome(tmp_path, genome, genes), threads=1)
    assert share_found(*synthetic_genome(1), model) > 0.7


def test_threads_do_not_change_the_model(tmp_path):
    files = write_genome(tmp_path, *synthetic_genome(0))
    for threads in (1, 3):
        train(*files, config="conrad-s", threads=threads).save(tmp_path / f"{threads}.zip")
    assert (tmp_path / "1.zip").read_bytes() == (tmp_path / "3.zip").read_bytes()


def test_the_shortcuts_of_training_lead_to_the_same_sieve(tmp_path, monkeypatch):
    files = write_genome(tmp_path, *synthetic_genome(0, 80))
    monkeypatch.setattr("marlow.genes.training.training_set.CHUNK_BASES", 8000)
    monkeypatch.setattr("marlow.genes.training.supervised.ROUGH_GENES", 15)
    quick = train(*files, config="conrad-g", threads=1).sieve.site_weights
    monkeypatch.setattr("marlow.genes.training.supervised.ROUGH_GENES", 1000)
    monkeypatch.setattr("marlow.api.TrainingProblem.pilot", lambda _: None)
    plain = train(*files, config="conrad-g", threads=1).sieve.site_weights
    assert quick != plain
    assert quick == pytest.approx(plain, abs=0.1)


def test_another_genetic_code(tmp_path):
    model = train(*write_genome(tmp_path, *synthetic_genome(0, 60, code=6)), genetic_code=6)
    assert (model.genetic_code, model.training) == (6, {"used": 60})
    assert share_found(*synthetic_genome(1, code=6), model) > 0.7


def test_too_few_genes_are_refused(tmp_path):
    with pytest.raises(MarlowError, match=r"reference\.gff3.*at least 10 usable genes \(used: 9\)"):
        train(*write_genome(tmp_path, *synthetic_genome(0, 9)))


@pytest.mark.parametrize("kept", [1, 0.85, 0.6, 0.2])
def test_genes_that_the_annotation_lacks_are_not_learned_as_intergenic(kept):
    genome, genes = synthetic_genome(0, 150, codons=(200, 400), spacing=(500, 900))
    known = np.random.default_rng(0).random(len(genes)) < kept
    data = sort_out(genome, [gene for gene, given in zip(genes, known, strict=True) if given])
    learned = np.zeros(len(genome["chr"]), bool)
    for piece, _ in data.pieces:
        learned[piece.start : piece.end] = True
    shares = np.array([learned[slice(*gene.span)].mean() for gene in genes])
    assert shares[known].min() == 1
    assert learned.all() if kept == 1 else shares[~known].mean() < 0.05


def test_unmasked_transposons_do_not_make_an_annotation_a_sample():
    genome, genes = synthetic_genome(0, 60, codons=(200, 400))
    genome["chr"] += synthetic_genome(1, 1, codons=(900, 900))[0]["chr"] * 40
    assert sum(len(piece.letters) for piece, _ in sort_out(genome, genes).pieces) == len(
        genome["chr"]
    )
