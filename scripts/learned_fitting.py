"""Fitting the shapes of `learned` by Adam."""

from itertools import islice

import numpy as np
from scipy.special import expit, logsumexp, softmax

from learned_examples import (
    GENOMES,
    WINDOW,
    decoys,
    in_window,
    loosely_cut,
    maybe_closer,
    negative,
    shuffled,
)
from learned_grammars import FIRST_EXPERT, first_parameters, gradient_of, weights_of
from marlow.rna.alignment.encoding import GAP_CODE
from marlow_kernels.rna.ensembles import HEADS, ensemble_gradient, kernel_weights
from marlow_plugins.rna_tools.networks import (
    SPECIALISTS,
    TILE,
    Network,
    Shapes,
    shape_descriptors,
    specialist_odds,
)

#: In each step: RNAs, shuffles of each, pieces of each genome, repeats, and decoys.
RNAS, SHUFFLES, BACKGROUND, REPEATS, DECOYS = 12, 5, 1, 1, 80
#: How fast the price rises that is paid for preferring a genome's pieces to their shuffles.
PRICE_RATE = 0.002
#: MiRNAs are the most and the easiest, and would crowd out the rest. A family of the last two has
#: next to no shape, and could only be learned by heart.
CLASS_WEIGHTS = {
    "miRNA": 0.6,
    "HACA_snoRNA": 1.4,
    "tRNA": 1.5,
    "non_structural": 0,
    "regulatory": 0,
}
STEPS, RATE, MOTIF_RATE = 2000, 0.01, 0.04
DECAY, MOTIF_DECAY, MOTIF_SHRINKAGE = 0.2, 0.1, 0.9
#: The share of the loss that is for picking an RNA out from its own shuffles, and by how much it
#: should beat those few.
CONTRAST, MARGIN = 0.6, 3
#: The weight of the specialists' own loss. Without it, most grammars are never used.
SPECIALISING = 0.5
#: Log sums vary about this much.
SUM_SCALE, START_WEIGHT = 5, 3
#: A log sum above this is pulled back, before it overflows.
HIGH_SUM, HIGH_SUM_PRICE = 50, 1e-3
#: An example with so steep a slope always goes back through the grammars.
STEEP = 0.03
EXPERTS = 2 * len(SPECIALISTS)
_IS_RNA = np.arange(1 + SHUFFLES) == 0


def forward(layers, inputs):
    """Each expert's log odds, and a function from slopes of them to the layers' and the inputs'."""

    def backward(slopes):
        return {"first": slopes.T @ inputs, "biases": slopes.sum(axis=0)}, slopes @ layers["first"]

    return inputs @ layers["first"].T + layers["biases"], backward


def first_layers(units, inputs, random):
    return {"first": random.normal(0, 0.2, (units, inputs)), "biases": np.full(units, -4.0)}


def finished(layers, mean, spread, low, high):
    """The network on descriptors as they are, from layers fitted to standardised ones."""
    scaled = layers["first"] / spread
    return Network(low, high, scaled, layers["biases"] - scaled @ mean)


def shape_slopes(odds, own):
    """The slopes of the loss of finding the RNAs marked `own`, among all the negatives.

    Each RNA is followed by its shuffles, and then come the other negatives.
    """
    grouped = RNAS * (1 + SHUFFLES)
    slopes = (1 - CONTRAST) * own.mean() * expit(odds)
    groups = odds[:grouped].reshape(RNAS, -1)
    slopes[: grouped : 1 + SHUFFLES] = -(1 - CONTRAST) * own * expit(-groups[:, 0])
    chosen = softmax(groups - MARGIN * _IS_RNA, axis=1) - _IS_RNA
    slopes[:grouped] += CONTRAST * (own[:, None] * chosen).ravel()
    return slopes / RNAS


def preference(odds):
    """From -1 to 1: by how much each genome's pieces, which end a step, beat their shuffles."""
    pieces = odds[-2 * BACKGROUND * len(GENOMES) :].reshape(len(GENOMES), BACKGROUND, 2)
    return np.tanh(pieces[..., 0] - pieces[..., 1])


def specialists_for(classes):
    """The one of `SPECIALISTS` that is to find each class of RNA."""
    return np.where(np.isin(classes, SPECIALISTS), classes, "other")


def specialist_slopes(experts, classes):
    """The slopes of each specialist's loss in finding its own class."""
    named, odds = specialists_for(classes), specialist_odds(experts)
    slopes = [shape_slopes(odds[:, n], named == name) for n, name in enumerate(SPECIALISTS)]
    served = np.arange(EXPERTS) % len(SPECIALISTS)
    return SPECIALISING * (np.exp(experts - odds[:, served]) * np.transpose(slopes)[:, served])


def fit_shapes(examples, families, seed, steps=STEPS):
    random = np.random.default_rng(seed)
    batches = _batches(examples, families, random)
    parameters = first_parameters(random)
    weights = kernel_weights(weights_of(parameters))
    seen = np.vstack([shape_descriptors(pairs, weights) for pairs, _ in islice(batches, 20)])
    mean, spread = seen.mean(axis=0), 2 * np.maximum(seen.std(axis=0), 1e-3)
    spread[:HEADS] = SUM_SCALE
    parameters |= first_layers(EXPERTS, len(mean), random)
    # An expert starts on its own grammars, at their level in the first examples.
    own = np.arange(EXPERTS)[:, None] == FIRST_EXPERT
    parameters["first"][:, :HEADS] = START_WEIGHT * own / np.sqrt(own.sum(axis=1, keepdims=True))
    moments = {name: np.zeros((2, *values.shape)) for name, values in parameters.items()}
    prices, lately = np.zeros((2, len(GENOMES), 1))
    for step in range(1, steps + 1):
        (pairs, classes), weights = next(batches), kernel_weights(weights_of(parameters))
        descriptors = shape_descriptors(pairs, weights)
        experts, backward = forward(parameters, (descriptors - mean) / spread)
        odds = logsumexp(experts, axis=1)
        slopes, preferred = shape_slopes(odds, np.ones(RNAS)), preference(odds)
        # Lagrange multipliers: real sequence is not to win for motifs that all genomes have.
        lately += 0.01 * (preferred.mean(axis=1, keepdims=True) - lately)
        prices += PRICE_RATE * lately
        paid = (prices + lately) * (1 - preferred**2) / BACKGROUND
        slopes[-2 * paid.size :] += np.outer(paid, [1, -1]).ravel()
        own = specialist_slopes(experts, classes)
        gradient, by_input = backward(slopes[:, None] * softmax(experts, axis=1) + own)
        by_sum = by_input[:, :HEADS] / SUM_SCALE
        by_sum += HIGH_SUM_PRICE * np.maximum(descriptors[:, :HEADS] - HIGH_SUM, 0)
        # The costly pass back through the grammars takes a sample, weighted to be unbiased.
        chance = np.minimum(np.linalg.norm(by_sum, axis=1) / STEEP, 1)
        kept = random.random(len(pairs)) < chance
        by_sum = (by_sum[kept] / chance[kept, None]).astype(np.float32)
        by_weight = ensemble_gradient(pairs[kept], weights, by_sum)
        # A grammar whose sum overflowed sits this step out.
        gradient |= gradient_of(np.where(np.isfinite(by_weight).all(axis=0), by_weight, 0))
        _adam(parameters, gradient, moments, step, min(step / 30, 1, 2 * (1 - step / steps)))
    # The sums grow with length and composition, so to clip any of these would unbalance the rest.
    unbounded = np.full(len(mean), np.inf)
    return Shapes(
        kernel_weights(weights_of(parameters)),
        finished(parameters, mean, spread, -unbounded, unbounded),
    )


def _adam(parameters, gradient, moments, step, pace):
    for name, values in parameters.items():
        first, second = moments[name]
        first += 0.1 * (gradient[name] - first)
        second += 0.01 * (gradient[name] ** 2 - second)
        if name == "motifs":
            # One scale for a whole motif, so that positions which say nothing stay at zero.
            second = second.mean(axis=(0, 1))
        move = pace * (1 - 0.99**step) ** 0.5 * first / (np.sqrt(second) + 1e-6)
        if name == "motifs":
            values[...] = (values - MOTIF_RATE * move) * (1 - pace * RATE * MOTIF_DECAY)
            values -= values.clip(-pace * RATE * MOTIF_SHRINKAGE, pace * RATE * MOTIF_SHRINKAGE)
        else:
            values -= RATE * move
            if name not in ("roles", "biases", "first"):
                values *= 1 - pace * RATE * DECAY


def _batches(examples, families, random):
    shares = np.array([len(examples.pairs[family]) ** 0.1 for family in families])
    shares *= [CLASS_WEIGHTS.get(examples.classes[family], 1) for family in families]
    pools = [examples.pairs[family] + examples.from_seeds[family] for family in families]
    while True:
        pairs, drawn = [], random.choice(len(pools), RNAS, p=shares / shares.sum())
        for family in drawn:
            rna = _varied(pools[family][random.integers(len(pools[family]))], examples, random)
            pairs += [rna, *shuffled(rna, random, SHUFFLES)]
        pairs += [negative(examples.repeats, random) for _ in range(REPEATS)]
        for number, decoy in enumerate(decoys(examples.background, DECOYS, random)):
            wide = decoy[:, : random.integers(WINDOW, TILE + 1)]
            pairs += [decoy[:, :WINDOW], decoy[:, -WINDOW:]] if number % 4 else [wide]
        for pieces in examples.background:
            for piece in (negative(pieces, random) for _ in range(BACKGROUND)):
                pairs += [piece, *shuffled(piece, random)]
        batch = np.full((len(pairs), 2, max(pair.shape[1] for pair in pairs)), GAP_CODE, np.uint8)
        for padded, pair in zip(batch, pairs, strict=True):
            padded[:, : pair.shape[1]] = pair
        yield batch, [examples.classes[families[family]] for family in drawn]


def _varied(pair, examples, random):
    pair = maybe_closer(pair, random).copy()
    if random.random() < 0.7:  # Mutations keep a family's exact sequence from being learned.
        changed = (random.random(pair.shape[1]) < 0.06) & (pair[0] == pair[1])
        pair[:, changed] = random.integers(4, size=changed.sum())
    if (cut := random.random()) < 0.3:
        return in_window(pair, examples.background, random)
    if cut < 0.7:
        pair = loosely_cut(pair, examples.background, random)
    start = round(random.beta(3, 3) * max(pair.shape[1] - TILE, 0))  # A hairpin's middle.
    return pair[:, start : start + TILE]
