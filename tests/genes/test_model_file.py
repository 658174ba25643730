import pytest

from marlow import MarlowError
from marlow.genes.model.model_file import load_model_file


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("conrad-c-1", {}),
        ("conrad-g-2", {"phylogeny": 1}),
        ("conrad-ng-3", {"phylogeny": 2, "gaps": 2}),
        ("conrad-cf", {"phylogeny": None, "footprints": None}),
        ("conrad-se", {"ests": None}),
        ("conrad-sfge-5", {"phylogeny": 4, "footprints": 4, "gaps": 4, "ests": None}),
    ],
)
def test_a_name_spells_out_a_member_of_conrads_family(name, added):
    config, base = load_model_file(name), load_model_file(name[:8])
    assert (config.features[:4], config.trainer) == (base.features, base.trainer)
    assert {each.name: getattr(each, "species", None) for each in config.features[4:]} == added
    assert "ests" not in added or 0 < config.withheld["transcripts"] < 1  # It works without them.


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("conrad-ge", "need trained weights"),
        ("conrad-gg-2", "need trained weights"),
        ("conrad-sf-1", "two species or more"),
        ("conrad-s-0", "as in conrad-sfg-2"),
        ("ConradSFG-5", "as in conrad-sfg-2"),
    ],
)
def test_names_outside_the_family_are_refused(name, message):
    with pytest.raises(MarlowError, match=message):
        load_model_file(name)


def test_a_trained_model_is_told_from_a_model_file(small_model, tmp_path):
    small_model.save(tmp_path / "mine.marlow")
    with pytest.raises(MarlowError, match="a trained model, not a model file"):
        load_model_file(tmp_path / "mine.marlow")
