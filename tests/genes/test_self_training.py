import pytest

from marlow.errors import MarlowError
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.training import self_training
from marlow.genes.training.seeds import Repeats, open_frames
from synthetic import predicted, reverse_complement, share_found, synthetic_genome


def test_it_learns_another_genetic_code_and_masks_transposons(monkeypatch):
    monkeypatch.setattr(self_training, "MOST_ROUNDS", 1)
    monkeypatch.setattr(self_training, "INTRON_BONUSES", ())
    genome, _ = synthetic_genome(0, 70, code=6, codons=(150, 500))
    transposon = synthetic_genome(1, 1, code=6, codons=(400, 400))[0]["chr"]
    genome["mobile"] = transposon * 12
    model = self_training.self_train(genome, genetic_code=6, threads=1)
    assert model.genetic_code == 6
    assert model.training["repeat"] >= 10
    assert share_found(*synthetic_genome(2, 30, code=6, codons=(150, 500)), model) > 0.7


@pytest.mark.parametrize(("kept", "settled"), [(9, True), (3, False)])
def test_a_markov_model_that_drifts_is_set_aside(monkeypatch, kept, settled):
    genome, genes = synthetic_genome(0, 30)
    seeds, first, second = genes[20:], genes[:10], genes[10 - kept : 20 - kept]
    rounds = iter([first, second])
    monkeypatch.setattr(self_training._Learner, "train", lambda *_, **__: None)
    monkeypatch.setattr(self_training._Learner, "predict", lambda *_: next(rounds))
    learner = self_training._Learner(genome, None, self_training.load_model("fungi"), 0, 1)
    assert learner.by_markov_model(seeds) == (second if settled else seeds)


def test_too_little_sequence_is_refused():
    with pytest.raises(MarlowError, match="confident genes"):
        self_training.self_train({"a": b"ACGT" * 500, "b": b""}, threads=1)


def test_open_frames_on_both_strands():
    frame = "ATG" + "GCA" * 320 + "TAA"
    letters = ("TAA" + frame + "CCCC" + reverse_complement("TAA" + frame)).encode()
    found = open_frames("s", letters, Grammar(), [])
    assert sorted((gene.span, gene.strand) for gene in found) == [
        ((3, 969), "+"),
        ((973, 1939), "-"),
    ]
    assert open_frames("s", letters, Grammar(), found) == []


def test_repeats_are_found_on_either_strand():
    unique, copy = (synthetic_genome(seed, genes)[0]["chr"] for seed, genes in ((0, 20), (1, 2)))
    others = reverse_complement(copy.decode()).encode() * 6
    at, repeated = Repeats({"a": unique + copy, "b": others}, Grammar()).positions(unique + copy)
    assert repeated[at > len(unique) + 24].all()
    assert repeated.any()
    assert not repeated[at < len(unique) - 24].any()


def test_a_lone_stop_codon_is_no_gene():
    assert predicted({"s": b"TTAA" * 100}, self_training.load_model("fungi")) == []


@pytest.mark.parametrize(("genes", "shared", "kept"), [(100, 60, 1), (100, 30, 0), (1200, 1100, 0)])
def test_the_start_is_kept_if_it_knew_most_of_few_genes(genes, shared, kept):
    _, found = synthetic_genome(0, genes, codons=(9, 9), spacing=(1, 1))
    assert self_training._start_is_better(found[:shared], found) == kept
