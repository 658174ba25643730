from dataclasses import replace

from marlow.data.sequences import Record
from marlow.pretraining.validating import HeldOut, calibrated
from synthetic import structures, synthetic_genome


def test_an_unsure_model_comes_to_expect_what_it_gets_right(small_model):
    genome, genes = synthetic_genome(3, 130)
    held = HeldOut([Record(*each) for each in genome.items()], genes, 1)
    unsure = replace(small_model, weights={n: 0.6 * w for n, w in small_model.weights.items()})
    before = held.predicted(unsure, 1)
    after = held.predicted(calibrated(unsure, [(held, before)], 1), 1)
    assert structures(after) == structures(before)
    assert abs(held.surplus(after)) < 0.5 * -held.surplus(before)
