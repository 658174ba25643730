"""Fitting the two parts of `learned`: its shapes by Adam, and its final network by L-BFGS."""

from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from learned_examples import in_window, maybe_identical, negative, shuffled
from learned_grammars import first_parameters, gradient_of, weights_of
from marlow.rna.alignment.encoding import GAP_CODE
from marlow_kernels.rna.ensembles import HEADS, ensemble_gradient
from marlow_plugins.rna_tools.networks import SPECIALISTS, TILE, Network, Shapes, shape_descriptors

#: In each step: RNAs, shuffles of each, and pieces of background and of repeats.
RNAS, SHUFFLES, BACKGROUND, REPEATS = 10, 3, 7, 1
STEPS, RATE, MOTIF_RATE = 3000, 0.01, 0.04
DECAY, MOTIF_DECAY, MOTIF_SHRINKAGE = 0.2, 0.1, 0.4
#: The share of the loss that is for picking an RNA out from its own shuffles.
CONTRAST = 0.6
#: The weight of the specialists' own loss. Without it, most grammars are never used.
SPECIALISING = 0.5
#: By how much an RNA should beat its few shuffles, as in a scan it must beat thousands.
MARGIN, SPECIALIST_MARGIN = 3, 6
#: Log sums vary about this much.
SUM_SCALE = 5
SHAPE_UNITS, FINAL_UNITS, FINAL_RIDGE = 16, 6, 3e-3
_IS_RNA = np.arange(1 + SHUFFLES) == 0


def forward(layers, inputs):
    """The output of a network, and a function from slopes of it to the layers' and the inputs'."""
    sums = inputs @ layers["first"].T + layers["biases"]
    hidden = np.tanh(sums[:, 1:])

    def backward(slopes):
        back = slopes[:, None] * np.column_stack(
            [np.ones(len(sums)), layers["output"] * (1 - hidden**2)]
        )
        found = {"first": back.T @ inputs, "biases": back.sum(axis=0), "output": slopes @ hidden}
        return found, back @ layers["first"]

    return sums[:, 0] + hidden @ layers["output"], backward


def first_layers(units, inputs, random):
    first = np.vstack([np.zeros(inputs), random.normal(0, 0.2, (units, inputs))])
    return {"first": first, "biases": np.zeros(1 + units), "output": random.normal(0, 0.2, units)}


def finished(layers, mean, spread, low, high):
    """The network on descriptors as they are, from layers fitted to standardised ones."""
    scaled = layers["first"] / spread
    return Network(low, high, scaled, layers["biases"] - scaled @ mean, layers["output"])


def shape_slopes(odds):
    """The slopes of a step's loss. Each RNA is followed by its shuffles; the rest are negatives."""
    grouped = RNAS * (1 + SHUFFLES)
    slopes = (1 - CONTRAST) * expit(odds)
    groups = odds[:grouped].reshape(RNAS, -1) - MARGIN * _IS_RNA
    slopes[:grouped] += CONTRAST * softmax(groups, axis=1).ravel()
    slopes[: grouped : 1 + SHUFFLES] -= 1
    return slopes / RNAS


def specialist_slopes(sums, classes):
    """The slopes, by log sum, of each specialist's loss in picking its RNAs from their shuffles."""
    slopes = np.zeros_like(sums)
    for number, name in enumerate(classes):
        if name in SPECIALISTS:
            group = slice(number * (1 + SHUFFLES), (number + 1) * (1 + SHUFFLES))
            own = group, SPECIALISTS.index(name)
            slopes[own] = softmax(sums[own] - SPECIALIST_MARGIN * _IS_RNA) - _IS_RNA
    return SPECIALISING * slopes / RNAS


def fit_shapes(examples, families, seed, steps=STEPS):
    random = np.random.default_rng(seed)
    batches = _batches(examples, families, random)
    parameters = first_parameters(random)
    weights = weights_of(parameters)
    seen = np.vstack([shape_descriptors(pairs, weights) for pairs, _ in islice(batches, 20)])
    mean, spread = seen.mean(axis=0), 2 * np.maximum(seen.std(axis=0), 1e-3)
    mean[:HEADS], spread[:HEADS] = 0, SUM_SCALE
    parameters |= first_layers(SHAPE_UNITS, len(mean), random)
    parameters["first"][0, :HEADS], parameters["biases"][0] = 0.5, -2
    moments = {name: np.zeros((2, *values.shape)) for name, values in parameters.items()}
    for step in range(1, steps + 1):
        (pairs, classes), weights = next(batches), weights_of(parameters)
        descriptors = shape_descriptors(pairs, weights)
        odds, backward = forward(parameters, (descriptors - mean) / spread)
        slopes = shape_slopes(odds)
        gradient, by_input = backward(slopes)
        own = specialist_slopes(descriptors[:, :HEADS], classes)
        # The costly pass back through the grammars takes a sample, weighted to be unbiased.
        chance = np.minimum((abs(slopes) + abs(own).sum(axis=1)) * RNAS / 0.3, 1)
        kept = random.random(len(pairs)) < chance
        by_sum = (by_input[:, :HEADS] / SUM_SCALE + own)[kept] / chance[kept, None]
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
            if name not in ("roles", "biases"):
                # The linear unit is free, so that strong evidence keeps raising the score.
                values[name == "first" :] *= 1 - pace * RATE * DECAY


def _batches(examples, families, random):
    shares = np.array([len(examples.pairs[family]) ** 0.3 for family in families])
    pools = [examples.pairs[family] + examples.from_seeds[family] for family in families]
    while True:
        pairs, drawn = [], random.choice(len(pools), RNAS, p=shares / shares.sum())
        for family in drawn:
            rna = _varied(pools[family][random.integers(len(pools[family]))], examples, random)
            pairs += [rna, *shuffled(rna, random, SHUFFLES)]
        pairs += [negative(examples.background, random) for _ in range(BACKGROUND)]
        pairs += [negative(examples.repeats, random) for _ in range(REPEATS)]
        batch = np.full((len(pairs), 2, max(pair.shape[1] for pair in pairs)), GAP_CODE, np.uint8)
        for padded, pair in zip(batch, pairs, strict=True):
            padded[:, : pair.shape[1]] = pair
        yield batch, [examples.classes[families[family]] for family in drawn]


def _varied(pair, examples, random):
    pair = maybe_identical(pair, random).copy()
    if random.random() < 0.7:  # Mutations keep a family's exact sequence from being learned.
        changed = (random.random(pair.shape[1]) < 0.05) & (pair[0] == pair[1])
        pair[:, changed] = random.integers(4, size=changed.sum())
    if random.random() < 0.4:
        return in_window(pair, examples.background, random)
    start = random.integers(max(pair.shape[1] - TILE, 0) + 1)
    return pair[:, start : start + TILE]


def fit_final(descriptors, real, weights):
    """Minimise the weighted logistic loss with a ridge penalty."""
    low, high = np.quantile(descriptors, [0.0005, 0.9995], axis=0)
    held = descriptors.clip(low, high)
    mean, spread = held.mean(axis=0), held.std(axis=0)
    inputs, signs = (held - mean) / spread, np.where(real, 1, -1)
    shares = weights / weights[real].sum()
    start = first_layers(FINAL_UNITS, len(mean), np.random.default_rng(0))
    ends = np.cumsum([layer.size for layer in start.values()])[:-1]

    def unpack(vector):
        parts = zip(start.items(), np.split(vector, ends), strict=True)
        return {name: part.reshape(layer.shape) for (name, layer), part in parts}

    def pack(layers):
        return np.concatenate([layers[name].ravel() for name in start])

    def loss(vector):
        odds, backward = forward(unpack(vector), inputs)
        value = shares @ np.logaddexp(0, -signs * odds) + FINAL_RIDGE / 2 * vector @ vector
        slopes = -signs * shares * expit(-signs * odds)
        return value, pack(backward(slopes)[0]) + FINAL_RIDGE * vector

    best = minimize(loss, pack(start), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return finished(unpack(best.x), mean, spread, low, high)
