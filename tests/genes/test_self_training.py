from dataclasses import replace
from importlib.resources import files
from types import SimpleNamespace

import pytest

from marlow.data.annotation import Gene, Transcript
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.model.blending import blended
from marlow.genes.model.trained import Model
from marlow.genes.training import self_training
from marlow.genes.training.relatives import close_relative
from marlow.genes.training.seeds import Repeats, open_frames
from marlow.genes.training.training_set import TrainingSet
from synthetic import predicted, reverse_complement, share_found, synthetic_genome


def test_it_learns_another_genetic_code_and_masks_transposons(monkeypatch):
    monkeypatch.setattr(self_training, "MOST_ROUNDS", 1)
    genome, _ = synthetic_genome(0, 110, code=6, codons=(150, 500))
    transposon = synthetic_genome(1, 1, code=6, codons=(400, 400))[0]["chr"]
    genome["mobile"] = transposon * 12
    model = self_training.self_train(genome, genetic_code=6, threads=1)
    assert model.genetic_code == 6
    assert model.training["repeat"] >= 10
    assert share_found(*synthetic_genome(2, 30, code=6, codons=(150, 500)), model) > 0.7


def test_on_too_little_sequence_the_start_is_kept():
    start = self_training.load_model("fungi")
    model = self_training.self_train({"a": b"ACGT" * 500, "b": b""}, start=start, threads=1)
    assert model.learned is start.learned


def test_a_blend_is_saved_and_scores_as_its_two_models(default_model, tmp_path):
    start = self_training.load_model("eukaryote")
    genome, _ = synthetic_genome(1, 10)
    blended(default_model, 1, start, 0).save(tmp_path / "own")
    assert predicted(genome, Model.load(tmp_path / "own")) == predicted(genome, default_model)
    half = blended(default_model, 0.5, start, 0.25).weights
    assert half["pretrained.donor"] == 0.25 * start.weights["pretrained.donor"]
    name = "length-scores.donor"
    assert half[name] == 0.5 * default_model.weights[name] + 0.25 * start.weights[name]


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
    at, repeated = Repeats({"a": unique + copy, "b": others}).positions(unique + copy)
    assert repeated[at > len(unique) + 24].all()
    assert repeated.any()
    assert not repeated[at < len(unique) - 24].any()


def test_a_lone_stop_codon_is_no_gene():
    assert predicted({"s": b"TTAA" * 100}, self_training.load_model("fungi")) == []


@pytest.mark.parametrize(
    ("genes", "agreed", "share"), [(90, 90, 0.85), (900, 900, 0.38), (90, 20, 0)]
)
def test_the_start_counts_where_it_was_right_and_genes_are_few(genes, agreed, share):
    _, known = synthetic_genome(0, genes, codons=(9, 9), spacing=(1, 1))
    own = [
        replace(g, transcripts=(replace(g.transcripts[0], exon_probabilities=(1,)),)) for g in known
    ]
    assert self_training._starts_share(known[:agreed], own, genes) == pytest.approx(share)


def test_a_shipped_model_is_taken_for_a_relative_only_if_it_finds_the_spliced_genes():
    genome = dict(read_genome(files("marlow") / "configs" / "demo" / "test.fa.gz"))
    genes = predicted(genome, model := self_training.load_model("zymoseptoria"))
    assert close_relative(genome, genes, 1, 1).weights == model.weights
    assert close_relative(genome, [replace(gene, seqid="other") for gene in genes], 1, 1) is None


@pytest.mark.parametrize(("sureness", "bonuses"), [(0.75, [0, 0, 1, 1]), (0.25, [0, 0, 1, 0, 0])])
def test_a_bonus_for_introns_is_withdrawn_if_it_makes_the_exons_less_sure(
    monkeypatch, sureness, bonuses
):
    def genes(introns, probability):
        cds = tuple((100 * n, 100 * n + 30) for n in range(introns + 1))
        transcript = Transcript("", cds, exon_probabilities=(probability,) * len(cds))
        return [Gene("", "s", "+", (transcript,))]

    def predict(bonus):
        given.append(bonus)
        return genes(2 ** len(given), sureness if bonus else 0.5)

    given, data = [], TrainingSet([], {"used": 100})
    learner = SimpleNamespace(
        start=self_training.load_model("fungi"),
        wary=False,
        train=lambda *_: 0,
        examples=lambda *_: data,
        predict=predict,
    )
    monkeypatch.setattr(self_training, "MOST_ROUNDS", 4)
    monkeypatch.setattr(self_training, "favouring_introns", lambda *_: 1)
    last = self_training._Learner.rounds(learner, genes(3, 0.5), data, 60, lambda: None)
    assert given == bonuses
    assert last == genes(2 ** len(given), max(sureness, 0.5))
