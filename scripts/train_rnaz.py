"""Train the classifier of `rnaz` on real pairs against their shuffles, held-out families aside."""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

from marlow.api import derive_seed, shuffles
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.encoding import encode
from marlow.rna.benchmark.labels import labelled
from marlow_plugins.rna_tools.rnaz import PARAMETERS, Rnaz, log_odds, terms

RIDGE = 0.1
FOLDS = 5


def training_pairs(folder):
    """The family and the alignment of each pair that is not held out."""
    for block, label in labelled(read_alignment(folder / "pairs.maf.gz"), folder / "pairs.tsv"):
        if not label.held_out:
            yield label.family, encode(block)


def describe(pair, number):
    """The descriptors of a pair and of one shuffle of it."""
    control = shuffles(pair, "pair", derive_seed(0, "control", number), 1)
    seeds = [derive_seed(0, "training", number, which) for which in range(2)]
    return Rnaz().describe(np.concatenate([[pair], control]), seeds)


def fit(described):
    """Logistic regression on an array of shape (pairs, real or shuffled, descriptors)."""
    signed = np.vstack([terms(described[:, 0]), -terms(described[:, 1])])

    def loss(weights):
        margins = signed @ weights
        value = np.logaddexp(0, -margins).sum() + RIDGE / 2 * weights @ weights
        return value, RIDGE * weights - expit(-margins) @ signed

    return minimize(loss, np.zeros(signed.shape[1]), jac=True).x


def cross_validated_auc(described, families):
    folds = np.unique(families, return_inverse=True)[1] % FOLDS
    scores = np.empty((2, len(described)))
    for fold in range(FOLDS):
        weights = fit(described[folds != fold])
        for which in range(2):
            scores[which, folds == fold] = log_odds(described[folds == fold, which], weights)
    return mannwhitneyu(*scores).statistic / len(described) ** 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with ncrna/pairs.maf.gz")
    parser.add_argument("--output", type=Path, default=PARAMETERS)
    options = parser.parse_args()
    families, pairs = zip(*training_pairs(options.data / "ncrna"), strict=True)
    described = np.array([describe(pair, number) for number, pair in enumerate(pairs)])
    learned = {
        "trained_on": f"{len(pairs)} pairs of {len(set(families))} Rfam 14.2 families (CC0)",
        "weights": fit(described).round(4).tolist(),
    }
    options.output.write_text(json.dumps(learned, indent=2) + "\n")
    print(learned["trained_on"])
    print(f"AUC, cross-validated by family: {cross_validated_auc(described, families):.3f}")


if __name__ == "__main__":
    main()
