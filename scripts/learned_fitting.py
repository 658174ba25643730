"""Fitting the two parts of `learned`: its shapes by Adam, and its final network by L-BFGS."""

from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from learned_examples import GENOMES, in_window, loosely_cut, maybe_identical, negative, shuffled
from learned_grammars import first_parameters, gradient_of, weights_of
from marlow.rna.alignment.encoding import GAP_CODE
from marlow_kernels.rna.ensembles import HEADS, ensemble_gradient
from marlow_plugins.rna_tools.networks import SPECIALISTS, TILE, Network, Shapes, shape_descriptors

#: In each step: RNAs, shuffles of each, pieces of each genome, and repeats.
RNAS, SHUFFLES, BACKGROUND, REPEATS = 10, 3, 2, 1
#: How fast the price rises that is paid for preferring a genome's pieces to their shuffles.
PRICE_RATE = 0.002
#: MiRNAs are the most and the easiest, and would crowd out the rest.
CLASS_WEIGHTS = {"miRNA": 0.5, "HACA_snoRNA": 1.6, "snRNA": 2}
STEPS, RATE, MOTIF_RATE = 5000, 0.01, 0.04
DECAY, MOTIF_DECAY, MOTIF_SHRINKAGE = 0.2, 0.1, 0.4
#: The share of the loss that is for picking an RNA out from its own shuffles.
CONTRAST = 0.6
#: The weight of the specialists' own loss. Without it, most grammars are never used.
SPECIALISING = 0.5
#: By how much an RNA should beat its few shuffles, as in a scan it must beat thousands.
MARGIN, SPECIALIST_MARGIN = 3, 4
#: Log sums vary about this much.
SUM_SCALE, START_WEIGHT = 5, 3
SHAPE_UNITS, FINAL_UNITS, FINAL_RIDGE = 8, 6, 5e-3
STABLE_CLASSES, STABILITY_BONUS = ("snRNA", "regulatory", "other", "HACA_snoRNA"), 1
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


def shape_slopes(odds):
    """The slopes of a step's loss. Each RNA is followed by its shuffles; the rest are negatives."""
    grouped = RNAS * (1 + SHUFFLES)
    slopes = (1 - CONTRAST) * expit(odds)
    groups = odds[:grouped].reshape(RNAS, -1) - MARGIN * _IS_RNA
    slopes[:grouped] += CONTRAST * softmax(groups, axis=1).ravel()
    slopes[: grouped : 1 + SHUFFLES] -= 1
    return slopes / RNAS


def preference(odds):
    """From -1 to 1: by how much each genome's pieces, which end a step, beat their shuffles."""
    pieces = odds[-2 * BACKGROUND * len(GENOMES) :].reshape(len(GENOMES), BACKGROUND, 2)
    return np.tanh(pieces[..., 0] - pieces[..., 1])


def specialist_slopes(experts, classes):
    """The slopes of each specialist's loss in picking its RNAs from their shuffles."""
    slopes = np.zeros_like(experts)
    for number, name in enumerate(classes):
        group = slice(number * (1 + SHUFFLES), (number + 1) * (1 + SHUFFLES))
        own = group, SPECIALISTS.index(name if name in SPECIALISTS else "other")
        slopes[own] = softmax(experts[own] - SPECIALIST_MARGIN * _IS_RNA) - _IS_RNA
    return SPECIALISING * slopes / RNAS


def fit_shapes(examples, families, seed, steps=STEPS):
    random = np.random.default_rng(seed)
    batches = _batches(examples, families, random)
    parameters = first_parameters(random)
    weights = weights_of(parameters)
    seen = np.vstack([shape_descriptors(pairs, weights) for pairs, _ in islice(batches, 20)])
    mean, spread = seen.mean(axis=0), 2 * np.maximum(seen.std(axis=0), 1e-3)
    spread[:HEADS] = SUM_SCALE
    parameters |= first_layers(SHAPE_UNITS, len(mean), random)
    # An expert starts on each grammar, at its level in the first examples.
    parameters["first"][:HEADS, :HEADS] = START_WEIGHT * np.eye(HEADS)
    moments = {name: np.zeros((2, *values.shape)) for name, values in parameters.items()}
    prices, lately = np.zeros((2, len(GENOMES), 1))
    for step in range(1, steps + 1):
        (pairs, classes), weights = next(batches), weights_of(parameters)
        descriptors = shape_descriptors(pairs, weights)
        experts, backward = forward(parameters, (descriptors - mean) / spread)
        odds = logsumexp(experts, axis=1)
        slopes, preferred = shape_slopes(odds), preference(odds)
        # Lagrange multipliers: real sequence is not to win for motifs that all genomes have.
        lately += 0.01 * (preferred.mean(axis=1, keepdims=True) - lately)
        prices += PRICE_RATE * lately
        paid = (prices + lately) * (1 - preferred**2) / BACKGROUND
        slopes[-2 * paid.size :] += np.outer(paid, [1, -1]).ravel()
        own = specialist_slopes(experts, classes)
        gradient, by_input = backward(slopes[:, None] * softmax(experts, axis=1) + own)
        # The costly pass back through the grammars takes a sample, weighted to be unbiased.
        chance = np.minimum((abs(slopes) + abs(own).sum(axis=1)) * RNAS / 0.3, 1)
        kept = random.random(len(pairs)) < chance
        by_sum = by_input[kept, :HEADS] / SUM_SCALE / chance[kept, None]
        gradient |= gradient_of(ensemble_gradient(pairs[kept], weights, by_sum))
        _adam(parameters, gradient, moments, step, min(step / 30, 1, 2 * (1 - step / steps)))
    # The sums grow with length and composition, so to clip any of these would unbalance the rest.
    unbounded = np.full(len(mean), np.inf)
    return Shapes(weights_of(parameters), finished(parameters, mean, spread, -unbounded, unbounded))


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
    shares = np.array([len(examples.pairs[family]) ** 0.3 for family in families])
    shares *= [CLASS_WEIGHTS.get(examples.classes[family], 1) for family in families]
    pools = [examples.pairs[family] + examples.from_seeds[family] for family in families]
    while True:
        pairs, drawn = [], random.choice(len(pools), RNAS, p=shares / shares.sum())
        for family in drawn:
            rna = _varied(pools[family][random.integers(len(pools[family]))], examples, random)
            pairs += [rna, *shuffled(rna, random, SHUFFLES)]
        pairs += [negative(examples.repeats, random) for _ in range(REPEATS)]
        for pieces in examples.background:
            for piece in (negative(pieces, random) for _ in range(BACKGROUND)):
                pairs += [piece, *shuffled(piece, random)]
        batch = np.full((len(pairs), 2, max(pair.shape[1] for pair in pairs)), GAP_CODE, np.uint8)
        for padded, pair in zip(batch, pairs, strict=True):
            padded[:, : pair.shape[1]] = pair
        yield batch, [examples.classes[families[family]] for family in drawn]


def _varied(pair, examples, random):
    pair = maybe_identical(pair, random).copy()
    if random.random() < 0.7:  # Mutations keep a family's exact sequence from being learned.
        changed = (random.random(pair.shape[1]) < 0.05) & (pair[0] == pair[1])
        pair[:, changed] = random.integers(4, size=changed.sum())
    if (cut := random.random()) < 0.3:
        return in_window(pair, examples.background, random)
    if cut < 0.7:
        pair = loosely_cut(pair, examples.background, random)
    start = random.integers(max(pair.shape[1] - TILE, 0) + 1)
    return pair[:, start : start + TILE]


def fit_final(descriptors, real, weights, classes):
    """Experts on everything, and one more that sees no shape.

    Families that share no motif with any other are few in training but are what a screen is for,
    so that one gets more of the false positives than their numbers would give it.
    """
    network = _fit_experts(descriptors, real, weights, FINAL_UNITS)
    own, shapes = ~real | np.isin(classes, STABLE_CLASSES), 1 + 2 * len(SPECIALISTS)
    plain = _fit_experts(descriptors[own, shapes:], real[own], weights[own], 1)
    return network._replace(
        weights=np.vstack([network.weights, np.pad(plain.weights, ((0, 0), (shapes, 0)))]),
        biases=np.append(network.biases, plain.biases + STABILITY_BONUS),
    )


def _fit_experts(descriptors, real, weights, units):
    """Minimise the weighted logistic loss with a ridge penalty."""
    low, high = np.quantile(descriptors, [0.0005, 0.9995], axis=0)
    held = descriptors.clip(low, high)
    mean, spread = held.mean(axis=0), held.std(axis=0)
    inputs, signs = (held - mean) / spread, np.where(real, 1, -1)
    shares = weights / weights[real].sum()
    start = first_layers(units, len(mean), np.random.default_rng(0))
    ends = np.cumsum([layer.size for layer in start.values()])[:-1]

    def unpack(vector):
        parts = zip(start.items(), np.split(vector, ends), strict=True)
        return {name: part.reshape(layer.shape) for (name, layer), part in parts}

    def pack(layers):
        return np.concatenate([layers[name].ravel() for name in start])

    def loss(vector):
        experts, backward = forward(unpack(vector), inputs)
        odds = logsumexp(experts, axis=1)
        value = shares @ np.logaddexp(0, -signs * odds) + FINAL_RIDGE / 2 * vector @ vector
        slopes = (-signs * shares * expit(-signs * odds))[:, None] * np.exp(experts - odds[:, None])
        return value, pack(backward(slopes)[0]) + FINAL_RIDGE * vector

    best = minimize(loss, pack(start), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return finished(unpack(best.x), mean, spread, low, high)
