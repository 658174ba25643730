import pytest

from marlow.genes.model.model_file import load_model_file
from marlow.genes.training.supervised import train_on
from synthetic import share_found, synthetic_genome


@pytest.mark.parametrize("name", ["conrad-g", "conrad-c", "conrad-n", "conrad-s"])
def test_each_trainer_finds_unseen_genes(name):
    model = train_on(*synthetic_genome(0, 60), load_model_file(name), threads=1)
    assert (set(model.weights.values()) == {1.0}) == (name == "conrad-g")
    assert share_found(*synthetic_genome(1), model) > 0.7
