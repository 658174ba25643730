"""A genome chooses among shipped models. Only a fungus is at hand, so their roles are swapped."""

from dataclasses import replace
from importlib.resources import files

import pytest

import marlow
from marlow.data.sequences import Record
from marlow.formats.fasta import read_genome
from marlow.genes.model.shipped import load_model
from marlow.genes.prediction.experts import as_expert, best_expert, fitted_to, trails
from synthetic import structures

GENOME = files("marlow") / "configs" / "demo" / "test.fa.gz"
RECORDS = list(read_genome(GENOME))


@pytest.fixture(scope="module")
def stranger():
    return replace(load_model("vertebrates"), experts=("plants", "fungi"))


def test_a_fungus_keeps_the_general_model():
    general = load_model("eukaryote")
    assert general.experts
    chosen = fitted_to(dict(RECORDS), general, threads=1)
    assert (chosen.weights, chosen.experts) == (general.weights, ())


def test_predict_and_annotate_take_the_model_that_knows_the_species(stranger, tmp_path):
    stranger.save(tmp_path / "saved.marlow")
    expected = structures(marlow.predict(GENOME, "fungi", threads=1))
    assert structures(marlow.predict(GENOME, tmp_path / "saved.marlow", threads=1)) == expected
    skip = ["rna-genes", "mask-repeats", "transposons"]
    marlow.annotate(GENOME, tmp_path / "out", model=tmp_path / "saved.marlow", skip=skip, threads=1)
    assert structures(marlow.read_annotation(tmp_path / "out/genes.gff3")) == expected
    assert "its expert for fungi" in (tmp_path / "out/report.html").read_text()


def test_the_genetic_code_carries_over_to_the_expert():
    assert as_expert(load_model("eukaryote").with_genetic_code(12), "plants").genetic_code == 12


@pytest.mark.parametrize("sample", [[], [Record("a", b"A" * 500)]])
def test_without_genes_the_model_itself_stays(stranger, sample):
    assert best_expert(dict(sample), stranger, 1) == ""


def test_an_expert_is_never_a_path():
    with pytest.raises(marlow.MarlowError, match="lacks"):
        as_expert(load_model("eukaryote"), "./mine.marlow")


def test_a_lead_counts_only_if_it_is_steady_from_gene_to_gene():
    start = dict.fromkeys(range(40), 1.0)
    steady = dict.fromkeys(range(40), 1.05)
    erratic = {gene: 1.05 + (-1) ** gene * 0.8 for gene in range(40)}
    assert sum(steady.values()) == pytest.approx(sum(erratic.values()))
    assert trails(start, steady)
    assert not trails(start, erratic)
    assert not trails(start, start)
