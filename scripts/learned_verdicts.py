"""Fitting the last networks of `learned`, which give its score and its classes, by L-BFGS."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logsumexp

from learned_fitting import finished, first_layers, forward
from marlow_plugins.rna_tools.networks import SPECIALISTS

EXPERTS, RIDGE, CLASS_RIDGE = 6, 7e-3, 5e-3
#: An RNA that scores far under this chance has no signal, and should not bend the network.
HOPELESS = 0.003


def score_loss(experts, real):
    """Each example's logistic loss, and its slopes by the experts."""
    odds = logsumexp(experts, axis=1)
    chance = expit(odds)
    found = HOPELESS + (1 - HOPELESS) * chance
    losses = np.where(real, -np.log(found), np.logaddexp(0, odds))
    slopes = np.where(real, -(1 - HOPELESS) * chance * (1 - chance) / found, chance)
    return losses, slopes[:, None] * np.exp(experts - odds[:, None])


def class_loss(experts, classes):
    """Each example's cross-entropy, and its slopes by the experts."""
    logs, own = log_softmax(experts, axis=1), classes[:, None] == np.array(SPECIALISTS)
    return -logs[own], np.exp(logs) - own


def fit_verdict(descriptors, real, weights):
    shares = weights / weights[real].sum()
    return _fit(descriptors, lambda each: score_loss(each, real), shares, EXPERTS, RIDGE)


def fit_classes(descriptors, classes, weights):
    shares, count = weights / weights[classes != "other"].sum(), len(SPECIALISTS)
    return _fit(descriptors, lambda each: class_loss(each, classes), shares, count, CLASS_RIDGE)


def _fit(descriptors, losses_of, shares, units, ridge):
    """Minimise a weighted loss, with a ridge penalty on all but the biases."""
    low, high = np.quantile(descriptors, [0.0005, 0.9995], axis=0)
    held = descriptors.clip(low, high)
    mean, spread = held.mean(axis=0), held.std(axis=0)
    inputs, start = (held - mean) / spread, first_layers(units, len(mean), np.random.default_rng(0))

    def unpack(vector):
        return {"first": vector[units:].reshape(units, -1), "biases": vector[:units]}

    def pack(layers):
        return np.append(layers["biases"], layers["first"])

    def loss(vector):
        experts, backward = forward(layers := unpack(vector), inputs)
        losses, slopes = losses_of(experts)
        gradient, _ = backward(shares[:, None] * slopes)
        gradient["first"] += ridge * layers["first"]
        return shares @ losses + ridge / 2 * (layers["first"] ** 2).sum(), pack(gradient)

    best = minimize(loss, pack(start), jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return finished(unpack(best.x), mean, spread, low, high)
