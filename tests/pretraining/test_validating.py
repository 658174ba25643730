from dataclasses import replace

import pytest

from marlow.data.sequences import Record
from marlow.genes.training.calibration import TRIED, factor_for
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


@pytest.mark.parametrize(
    ("wanted", "change", "factor"), [(1, 2, TRIED**0.5), (1e9, 1, TRIED**2), (-1, 2, 1), (1, -2, 1)]
)
def test_a_factor_is_read_off_a_line_within_its_bounds(wanted, change, factor):
    assert factor_for(wanted, lambda _: change, (0, 2)) == factor
