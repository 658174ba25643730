"""A small convolutional network that scores sites, and its training.

32 motif filters -> the best match of each in each bin around the site, beside the bases nearest
the site -> 32 hidden units -> log-odds.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow_kernels.genes.motifs import best_matches, table_gradient

Floats: TypeAlias = NDArray[np.float32]
Parameters: TypeAlias = dict[str, Floats]

FILTERS = 32
HIDDEN = 32
BATCH = 128
DECOYS_PER_SITE = 3
LEARNING_RATE = 8e-3
WEIGHT_DECAY = 0.7
FEWEST_STEPS, MOST_STEPS = 300, 4000

#: Each base as four numbers that sum to 0, and an unknown base as four zeros.
_BASE = np.vstack([np.eye(4) - 0.25, np.zeros(4)]).astype(np.float32)
_WORD = np.vstack(
    [_BASE[np.arange(256)[:, None] >> np.arange(6, -1, -2) & 3].reshape(256, 16), np.zeros(16)]
).astype(np.float32)


@dataclass(frozen=True)
class Inputs:
    """Some sites, as a network sees them."""

    #: `Strand.kmers(4)`.
    words: NDArray[np.int32]
    #: For each site, its position and the two ends of its piece.
    sites: NDArray[np.intp]
    bins: NDArray[np.int32]
    #: For each site, the bases nearest to it.
    core: NDArray[np.uint8]

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "Inputs":
        return Inputs(self.words, self.sites[rows], self.bins, self.core[rows])

    def encoded_core(self) -> Floats:
        return _BASE.take(self.core, axis=0).reshape(len(self.core), 4 * self.core.shape[1])


def log_odds(networks: list[Parameters], inputs: Inputs) -> Floats:
    """The mean output of some networks."""
    total = np.zeros(len(inputs.sites), np.float32)
    tables = [_tables(network) for network in networks]
    for start in range(0, len(total), 256):  # so that the layers stay in the cache
        batch = inputs[start : start + 256]
        core = batch.encoded_core()
        for network, table in zip(networks, tables, strict=True):
            best = best_matches(batch.words, batch.sites, batch.bins, table)
            total[start : start + 256] += _upper_layers(network, best, core)[1]
    return total / np.float32(len(networks))


def _tables(network: Parameters) -> Floats:
    tables = _WORD @ network["filters"]
    tables[0] += network["filter_bias"]
    return tables


def _upper_layers(network: Parameters, best: Floats, core: Floats) -> tuple[Floats, Floats]:
    hidden = best @ network["from_bins"] + core @ network["from_core"] + network["hidden_bias"]
    np.maximum(hidden, 0, out=hidden)
    return hidden, hidden @ network["from_hidden"] + core @ network["direct"] + network["bias"]


def gradient(
    network: Parameters, inputs: Inputs, true: NDArray[np.bool_], centre: Floats
) -> tuple[Parameters, Floats]:
    """The gradient of the mean log loss, with `centre` taken off the matches; and their mean."""
    best_at = np.empty((len(true), len(centre)), np.int32)
    best = best_matches(inputs.words, inputs.sites, inputs.bins, _tables(network), best_at)
    core, centred = inputs.encoded_core(), best - centre
    hidden, output = _upper_layers(network, centred, core)
    d_output = (0.5 + 0.5 * np.tanh(output / 2) - true) / np.float32(len(true))
    d_hidden = np.outer(d_output, network["from_hidden"]) * (hidden > 0)
    d_best = d_hidden @ network["from_bins"].T * (best > 0)
    d_tables = table_gradient(inputs.words, best_at, d_best)
    return {
        "filters": _WORD.T @ d_tables,
        "filter_bias": d_tables[0].sum(axis=0),
        "from_bins": centred.T @ d_hidden,
        "from_core": core.T @ d_hidden,
        "hidden_bias": d_hidden.sum(axis=0),
        "from_hidden": d_output @ hidden,
        "direct": d_output @ core,
        "bias": d_output.sum(keepdims=True),
    }, best.mean(axis=0)


def random_network(inputs: Inputs, rng: np.random.Generator) -> Parameters:
    """The parameters before training."""
    matches, core = (len(inputs.bins) - 1) * FILTERS, 4 * inputs.core.shape[1]
    shapes_and_spreads = {
        "filters": ((2, 16, FILTERS), 0.25),
        "filter_bias": ((FILTERS,), 0),
        "from_bins": ((matches, HIDDEN), 0.7 / matches**0.5),
        "from_core": ((core, HIDDEN), 0.7 / core**0.5),
        "hidden_bias": ((HIDDEN,), 0),
        "from_hidden": ((HIDDEN,), 0.3 / HIDDEN**0.5),
        "direct": ((core,), 0),
        "bias": ((1,), 0),
    }
    return {
        name: rng.normal(0, spread, shape).astype(np.float32)
        for name, (shape, spread) in shapes_and_spreads.items()
    }


def train(
    inputs: Inputs, true: NDArray[np.bool_], epochs: int, rng: np.random.Generator
) -> Parameters:
    """Logistic regression of the true sites against the others, by Adam with weight decay."""
    network = random_network(inputs, rng)
    sites, decoys = np.flatnonzero(true), np.flatnonzero(~true)
    if not len(sites) or not len(decoys):
        return {name: 0 * values for name, values in network.items()}
    per_batch = BATCH // (1 + DECOYS_PER_SITE)
    steps = min(max(epochs * len(sites) // per_batch, FEWEST_STEPS), MOST_STEPS)
    batches = np.hstack(
        [_deal(sites, steps, per_batch, rng), _deal(decoys, steps, BATCH - per_batch, rng)]
    )
    # Matches are all positive. Centring them makes the steps far better conditioned.
    first = inputs[batches[0]]
    centre = best_matches(first.words, first.sites, first.bins, _tables(network)).mean(axis=0)
    # The layers are views of one vector, so that a step is a few calls and not a few for each.
    sizes = [each.size for each in network.values()]
    flat = np.concatenate(list(network.values()), axis=None)
    layers = zip(network.items(), np.split(flat, np.cumsum(sizes)[:-1]), strict=True)
    network = {name: view.reshape(each.shape) for (name, each), view in layers}
    decays = np.repeat([not name.endswith("bias") for name in network], sizes)
    mean, square = np.zeros((2, len(flat)), np.float32)
    for step, rows in enumerate(batches, 1):
        slopes, matches = gradient(network, inputs[rows], true[rows], centre)
        slope = np.concatenate([slopes[name] for name in network], axis=None)
        centre += 0.05 * (matches - centre)
        rate = LEARNING_RATE * min(step / 20, 1, 2 * (1 - step / steps))
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope * slope - square)
        np.multiply(flat, 1 - rate * WEIGHT_DECAY, out=flat, where=decays)
        flat -= rate * (1 - 0.99**step) ** 0.5 * mean / (np.sqrt(square) + 1e-6)
    network["hidden_bias"] -= centre @ network["from_bins"]
    return network


def _deal(
    rows: NDArray[np.intp], steps: int, each: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """`each` rows for every step, none repeated before all have had their turn."""
    rounds = [rng.permutation(rows) for _ in range(steps * each // len(rows) + 1)]
    return np.concatenate(rounds)[: steps * each].reshape(steps, each)
