"""The two trained parts of the `learned` tool, and the file that holds them."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from marlow.api import GAP_CODE, UNKNOWN_CODE, Codes
from marlow_kernels.rna.ensembles import ensemble_sums
from marlow_plugins.rna_tools.descriptors import Floats, composition

#: Shapes are trained on up to this many columns, so longer pairs are taken in overlapping tiles.
TILE = 150
#: The first experts on shapes are each trained to find one class by themselves.
SPECIALISTS = ("CD_snoRNA", "tRNA", "HACA_snoRNA", "other", "miRNA")
#: Sums are 0 where nothing can pair.
_LOWEST_SUM, _HIGHEST_SUM = 1e-20, 1e300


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
        return np.asarray((held[:, None] * self.weights).sum(axis=2) + self.biases)

    def log_odds(self, descriptors: Floats) -> Floats:
        return np.asarray(np.logaddexp.reduce(self.experts(descriptors), axis=1))


class Shapes(NamedTuple):
    """Eight trained grammars of structure, and a network that weighs their sums."""

    weights: Floats
    network: Network

    def log_odds(self, pairs: Codes) -> Floats:
        """For each pair, the network's log odds and then those of each specialist."""
        spare = max(pairs.shape[2] - TILE, 0)
        found = []
        for start in np.linspace(0, spare, 1 + math.ceil(2 * spare / TILE)).astype(int):
            tile = np.ascontiguousarray(pairs[..., start : start + TILE])
            experts = self.network.experts(shape_descriptors(tile, self.weights))
            odds = np.logaddexp.reduce(experts, axis=1)
            found.append(np.column_stack([odds, experts[:, : len(SPECIALISTS)]]))
        return np.asarray(np.logaddexp.reduce(found, axis=0))


def shape_descriptors(pairs: Codes, weights: Floats) -> Floats:
    """The grammars' log sums, then what sets their level in sequence without structure."""
    # Training has seen many gaps, but hardly an unknown base.
    pairs = np.where(pairs == UNKNOWN_CODE, np.uint8(GAP_CODE), pairs)
    sums = np.nan_to_num(ensemble_sums(pairs, weights)).clip(_LOWEST_SUM, _HIGHEST_SUM)
    made_of = composition(pairs)
    columns = np.exp(made_of[:, :1])
    return np.hstack([np.log(sums), made_of, columns, columns * made_of[:, 1:]])


class Trained(NamedTuple):
    shapes: Shapes
    #: It gives the final score.
    verdict: Network
    #: For each class, evenly spaced quantiles of that score in cross-validation.
    usual_scores: dict[str, Floats]


def save(path: Path, trained: Trained) -> None:
    (weights, network), verdict, usual = trained
    arrays = [array.astype(np.float32) for array in (weights, *network, *verdict)]
    with path.open("wb") as stream:
        np.savez_compressed(stream, *arrays, classes=list(usual), usual=list(usual.values()))


@cache
def load(path: Path) -> Trained:
    count = len(Network._fields)
    with np.load(path) as saved:
        weights, *rest = (saved[f"arr_{i}"].astype(np.float64) for i in range(1 + 2 * count))
        usual = dict(zip(saved["classes"].tolist(), saved["usual"], strict=True))
    return Trained(Shapes(weights, Network(*rest[:count])), Network(*rest[count:]), usual)
