"""The trained parts of the `learned` tool, and the file that holds them."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.api import GAP_CODE, UNKNOWN_CODE, Codes
from marlow_kernels.rna.ensembles import ensemble_sums, kernel_weights
from marlow_plugins.rna_tools.descriptors import Floats, composition

#: Shapes are trained on up to this many columns, so longer pairs are taken in overlapping tiles.
TILE = 150
#: Two experts on shapes are trained to find each of these, which are in the order of `RNA_CLASSES`.
SPECIALISTS = ("miRNA", "CD_snoRNA", "HACA_snoRNA", "tRNA", "other")
#: Sums are 0 where nothing can pair, and overflow on some perfect repeats.
_LOWEST_SUM, _HIGHEST_SUM = 1e-20, 1e38


class Network(NamedTuple):
    """Linear experts whose odds add up, so that any one kind of evidence is enough."""

    #: Descriptors are held to the range seen in training, beyond which nothing is known.
    low: Floats
    high: Floats
    #: Of shape (experts, descriptors).
    weights: Floats
    biases: Floats

    def experts(self, descriptors: Floats) -> Floats:
        # Not matrix products, whose rounding depends on the size of the batch.
        held = np.clip(descriptors, self.low, self.high)
        return np.asarray(np.einsum("nd,ed->ne", held, self.weights) + self.biases)

    def log_odds(self, descriptors: Floats) -> Floats:
        return np.asarray(np.logaddexp.reduce(self.experts(descriptors), axis=1))


class Shapes(NamedTuple):
    """Sixteen trained grammars of structure, and a network that weighs their sums."""

    weights: NDArray[np.float32]
    network: Network

    def log_odds(self, pairs: Codes) -> Floats:
        """For each pair, the network's log odds and then those of each specialist."""
        spare = max(pairs.shape[2] - TILE, 0)
        found = []
        for start in np.linspace(0, spare, 1 + math.ceil(2 * spare / TILE)).astype(int):
            tile = np.ascontiguousarray(pairs[..., start : start + TILE])
            own = specialist_odds(self.network.experts(shape_descriptors(tile, self.weights)))
            found.append(np.column_stack([np.logaddexp.reduce(own, axis=1), own]))
        return np.asarray(np.logaddexp.reduce(found, axis=0))


def specialist_odds(experts: Floats) -> Floats:
    """Each specialist's log odds, from those of the experts, who serve `SPECIALISTS` in turn."""
    teams = experts.reshape(len(experts), -1, len(SPECIALISTS))
    return np.asarray(np.logaddexp.reduce(teams, axis=1))


def shape_descriptors(pairs: Codes, weights: NDArray[np.float32]) -> Floats:
    """The grammars' log sums, then what sets their level in sequence without structure."""
    # Training has seen many gaps, but hardly an unknown base.
    pairs = np.where(pairs == UNKNOWN_CODE, np.uint8(GAP_CODE), pairs)
    sums = np.fmin(ensemble_sums(pairs, weights), _HIGHEST_SUM).clip(_LOWEST_SUM)
    made_of = composition(pairs)
    columns = np.exp(made_of[:, :1])
    return np.hstack([np.log(sums), made_of, columns, columns * made_of[:, 1:]])


class Trained(NamedTuple):
    #: Each has missed another part of the families. Their mean is steadier than any one.
    shapes: list[Shapes]
    #: It gives the final score.
    verdict: Network
    #: An expert for each of `SPECIALISTS`, whose odds are in proportion to its probability.
    classes: Network
    #: For each class, evenly spaced quantiles of that score in cross-validation.
    usual_scores: dict[str, Floats]


def save(path: Path, trained: Trained) -> None:
    shapes, verdict, classes, usual = trained
    networks = verdict, classes, *(each.network for each in shapes)
    with path.open("wb") as stream:
        np.savez_compressed(
            stream,
            *(array.astype(np.float32) for network in networks for array in network),
            grammars=np.log([each.weights for each in shapes]).astype(np.float16),
            classes=list(usual),
            usual=list(usual.values()),
        )


@cache
def load(path: Path) -> Trained:
    count = len(Network._fields)
    with np.load(path) as saved:
        grammars = [kernel_weights(np.exp(each, dtype=float)) for each in saved["grammars"]]
        verdict, classes, *networks = (
            Network(*(saved[f"arr_{count * n + i}"].astype(np.float64) for i in range(count)))
            for n in range(2 + len(grammars))
        )
        usual = dict(zip(saved["classes"].tolist(), saved["usual"], strict=True))
    return Trained(list(map(Shapes, grammars, networks)), verdict, classes, usual)
