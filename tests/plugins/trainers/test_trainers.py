import numpy as np
import pytest

from marlow.genes.model.model_file import ModelFile, load_model_file
from marlow.genes.training.supervised import train_on
from synthetic import share_found, synthetic_genome


@pytest.mark.parametrize("name", ["conrad-g", "conrad-c", "conrad-n", "conrad-s"])
def test_each_trainer_finds_unseen_genes(name):
    model = train_on(*synthetic_genome(0, 60), load_model_file(name), threads=1)
    assert (set(model.weights.values()) == {1.0}) == (name == "conrad-g")
    assert share_found(*synthetic_genome(1), model) > 0.7


def test_mea_keeps_the_weights_of_cml_where_the_similarity_is_flat():
    def direction(trainer):
        config = ModelFile(features=load_model_file("conrad-c").features, trainer=trainer)
        weights = np.array(
            [*train_on(*synthetic_genome(0, 30), config, threads=1).weights.values()]
        )
        return weights / np.linalg.norm(weights)  # MEA ends by scaling them.

    assert direction({"mea": {"scale": 1e12}}) == pytest.approx(direction("cml"), abs=1e-6)
