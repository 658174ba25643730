"""The weights that suit many species, and fitting a model file to them."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

from marlow.genes.lattice.sieve import Pruning
from marlow.genes.model.model_file import DEFAULT_CONFIG, ModelFile, load_model_file
from marlow.genes.model.trained import Model
from marlow.genes.training.pinned import Pinned

#: For a sieve that has to be trained on predictions, and so is too sure of them.
PRUNING = Pruning(site_recall=0.99999, posterior=1e-4)


@cache
def _general() -> Pinned:
    """For the default model file's features, trained on several species at once."""
    return Pinned.model_validate_json((files("marlow") / "configs/self-training.json").read_bytes())


def _general_features() -> set[str]:
    return {name.partition(".")[0] for name in _general().weights}


def suits_general_weights(config: ModelFile) -> bool:
    """Whether the general weights suit it. If not, its own trainer learns from the predictions."""
    return 2 * len(feature_names(config) & _general_features()) > len(_general_features())


def feature_names(config: ModelFile) -> set[str]:
    return {each.name for each in config.features}


def with_general_weights(config: ModelFile, start: Model) -> ModelFile:
    """Without the features that only the start has weights for: blending brings those back."""
    started = {name.partition(".")[0] for name in start.weights}
    theirs = (started | feature_names(load_model_file(DEFAULT_CONFIG))) - _general_features()
    changes = {
        "features": tuple(
            each for each in config.features if each.needs or each.name not in theirs
        ),
        "trainer": _general(),
        "pruning": PRUNING,
        "grammar": start.config.grammar,
    }
    return config.model_copy(update=changes)


def within(start: Model, config: ModelFile) -> Model:
    """Blending must not bring back a feature that the model file has left out."""
    features = tuple(each for each in start.config.features if each.name in feature_names(config))
    return replace(start, config=start.config.model_copy(update={"features": features}))
