"""Marlow's own ncRNA tool: a small network over stability, conservation, covariation and shape."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from marlow.api import Codes, RnaTool, derive_seed, pair_shuffles
from marlow_plugins.rna_tools.descriptors import (
    Floats,
    against,
    alone,
    chosen_pair,
    composition,
    measure,
)

#: Written by scripts/train_learned.py.
PARAMETERS = Path(__file__).with_suffix(".json")
#: With the pair itself, they fill the folding kernel's lanes. The network is trained for this many.
SHUFFLES = 31


class LearnedTool(RnaTool):
    """Log odds of structured RNA against shuffles, genomic background and repeats."""

    name: ClassVar[str] = "learned"

    def score(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        scores = np.empty(len(alignments))
        for index, (alignment, seed) in enumerate(zip(alignments, seeds, strict=True)):
            pool = with_shuffles(chosen_pair(alignment), seed)
            measures = measure(pool)
            described = against(measures[:1], composition(pool[:1]), measures[None, 1:])
            [scores[index]] = _network("score").log_odds(described)
        return scores

    def screen(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        if not len(alignments):
            return np.empty(0)
        pairs = np.array([chosen_pair(alignment) for alignment in alignments])
        return _network("screen").log_odds(alone(measure(pairs), composition(pairs)))


def with_shuffles(pair: Codes, seed: int) -> Codes:
    """The pair, followed by the shuffles that it is compared with."""
    return np.concatenate([[pair], pair_shuffles(pair, derive_seed(seed, "learned"), SHUFFLES)])


class Network(NamedTuple):
    """One hidden layer of tanh units, beside a linear term."""

    #: Descriptors are held to the range seen in training, beyond which nothing is known.
    low: Floats
    high: Floats
    #: Of shape (units, descriptors). The first unit is the linear one.
    weights: Floats
    biases: Floats
    output: Floats

    def log_odds(self, descriptors: Floats) -> Floats:
        # Not matrix products, whose rounding depends on the size of the batch.
        held = np.clip(descriptors, self.low, self.high)
        units = (held[:, None] * self.weights).sum(axis=2) + self.biases
        return np.asarray(units[:, 0] + (np.tanh(units[:, 1:]) * self.output).sum(axis=1))


@cache
def _network(name: str) -> Network:
    saved = json.loads(PARAMETERS.read_text())[name]
    return Network(*(np.array(saved[field]) for field in Network._fields))
