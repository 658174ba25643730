from dataclasses import replace
from statistics import fmean

import pytest

from marlow.evidence.sources import GenomeEvidence
from marlow.genes.model.blending import blended
from marlow.genes.model.model_file import load_model_file
from marlow.genes.model.trained import Model
from marlow.genes.training import self_training
from marlow.genes.training.repeated import Repeats
from synthetic import predicted, reverse_complement, share_found, synthetic_genome


def test_it_learns_another_genetic_code_and_masks_transposons(monkeypatch):
    monkeypatch.setattr(self_training, "MOST_ROUNDS", 1)
    genome, _ = synthetic_genome(0, 170, code=6, codons=(150, 500))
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


def test_repeats_are_found_on_either_strand():
    unique, copy = (synthetic_genome(seed, genes)[0]["chr"] for seed, genes in ((0, 20), (1, 2)))
    others = reverse_complement(copy.decode()).encode() * 6
    at, repeated = Repeats({"a": unique + copy, "b": others}).positions(unique + copy)
    assert repeated[at > len(unique) + 24].all()
    assert repeated.any()
    assert not repeated[at < len(unique) - 24].any()


def test_a_lone_stop_codon_is_no_gene():
    assert predicted({"s": b"TTAA" * 100}, self_training.load_model("fungi")) == []


@pytest.mark.parametrize("peak", [0.25, 0.5, 0.75, 1])
@pytest.mark.parametrize("near", [0, 0.25, 1])
def test_the_best_strength_is_found_from_anywhere(peak, near):
    def tried(strength):
        assert 0 < strength <= 1
        return self_training._Trial(-abs(strength - peak), strength, None, set(), {})

    assert self_training._climbed(tried, near).strength == peak


def test_a_start_that_sees_no_introns_is_outgrown():
    genome, _ = synthetic_genome(0, 160, codons=(100, 300))
    start, test = self_training.load_model("cerevisiae"), synthetic_genome(1, 40, codons=(100, 300))
    model = self_training.self_train(genome, start=start, threads=2)
    assert share_found(*test, start) < 0.6 < 0.8 < share_found(*test, model)


def test_a_model_file_without_the_network_is_not_blended_with_what_is_left_of_the_start():
    config = load_model_file("default")
    features = tuple(each for each in config.features if each.name != "pretrained")
    config = config.model_copy(update={"features": features})
    model = self_training.self_train(synthetic_genome(0, 90)[0], config=config, threads=2)
    assert not any(name.startswith("pretrained.") for name in model.weights)
    assert share_found(*synthetic_genome(1, 30), model) > 0.7


def test_a_model_keeps_the_strengths_share_of_the_confidence_that_it_gained():
    genome, _ = synthetic_genome(0, 60)
    sure = self_training.load_model("fungi").given(())
    start = replace(sure, temperature=1.5)
    learner = self_training._Learner(genome, GenomeEvidence(), start, 0, 1)
    learner.held = learner.sample.batches

    def confidence(model):
        return fmean(gene.main.probability for gene in learner.predict(model, learner.held))

    low, high = confidence(start), confidence(sure)
    assert high > low + 0.02
    for strength in 0.25, 0.75, 1:
        kept = (confidence(learner.tempered(sure, strength)) - low) / (high - low)
        assert kept == pytest.approx(strength, abs=0.1)
    assert learner.tempered(replace(sure, temperature=2), 0.5).temperature == 2
