"""Train `learned` on Rfam pairs against shuffles, genomic background and simple repeats."""

import argparse
import zlib
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from learned_examples import (
    TRNA,
    loosely_cut,
    maybe_identical,
    negative,
    plain_protein,
    read_examples,
)
from learned_fitting import fit_final, fit_shapes
from marlow.parallel import ordered_map
from marlow_plugins.rna_tools.descriptors import against, composition
from marlow_plugins.rna_tools.learned import PARAMETERS, SHAPED, SHUFFLES, measure, with_shuffles
from marlow_plugins.rna_tools.networks import Trained, save

WHOLE, SCANNED, BACKGROUND, REPEAT = range(4)
FOLDS, BACKGROUND_PER_FOLD, REPEATS_PER_FOLD, PROTEINS_PER_FOLD = 3, 600, 200, 400
#: Classes of few families, which only stability finds, would otherwise lose to those with motifs.
FINAL_WEIGHTS = {"miRNA": 0.5, "CD_snoRNA": 0.5, "snRNA": 6, "regulatory": 3, "other": 3}
QUANTILES = (np.arange(100) + 0.5) / 100
REPORTED = {
    "tRNA": "tRNAs",
    "CD_snoRNA": "C/D snoRNAs",
    "HACA_snoRNA": "H/ACA snoRNAs",
    "miRNA": "miRNAs",
    "snRNA": "snRNAs",
    "other": "Other structured RNAs",
}


def fold_of(family):
    # The remainder by 3 has already chosen the held-out families.
    return zlib.crc32(family.encode()) // 3 % FOLDS


def cases(examples, families, random):
    """The kind, class, weight and rows of some families' RNAs and of some negatives."""
    for family in families:
        kind = examples.classes[family]
        about = kind, FINAL_WEIGHTS.get(kind, 1) * len(examples.pairs[family]) ** -0.5
        for pair in examples.pairs[family]:
            yield WHOLE, *about, pair
            cut = loosely_cut(maybe_identical(pair, random), examples.background, random)
            yield SCANNED, *about, cut
    for pieces in examples.background:
        for _ in range(BACKGROUND_PER_FOLD):
            yield BACKGROUND, "", 1, negative(pieces, random)
    for _ in range(REPEATS_PER_FOLD):
        yield REPEAT, "", 1, negative(examples.repeats, random)
    for _ in range(PROTEINS_PER_FOLD):
        yield REPEAT, "", 1, plain_protein(random)


def described(examples, families, shapes, fold):
    """For each case and each shuffle of an RNA: descriptors, truth, fold, kind, class, weight."""
    random = np.random.default_rng(fold)
    for kind, *about, pair in cases(examples, families, random):
        pool = with_shuffles(pair, int(random.integers(2**62)), SHUFFLES + 1)
        [measures] = measure(pool[None], shapes, SHAPED + 1)
        count = SHAPED + 2 if kind <= SCANNED else 1
        # A shuffle is compared with its siblings, and never with the real pair.
        others = np.array([np.delete(measures, [0, each or 1], axis=0) for each in range(count)])
        for member, row in enumerate(against(measures[:count], composition(pool[:count]), others)):
            yield row, kind <= SCANNED and not member, fold, kind, *about


def false_positives(scores, real, kinds):
    """The share of each kind of negative that is called at 50% recall."""
    whole, part = (np.median(scores[real & (kinds == kind)]) for kind in (WHOLE, SCANNED))
    names = ("shuffled RNAs", "shuffled loose cuts", "background", "repeats")
    return ", ".join(
        f"{name} {np.mean(scores[~real & (kinds == kind)] >= (part if kind else whole)):.2%}"
        for kind, name in enumerate(names)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with ncrna/ and genomes")
    parser.add_argument("--output", type=Path, default=PARAMETERS)
    options = parser.parse_args()
    examples = read_examples(options.data, np.random.default_rng(0))
    families = list(examples.pairs)

    # The final network must see shapes' scores as they are for families that they do not know.
    def fit(fold):
        seen = [family for family in families if fold_of(family) != fold]
        shapes = fit_shapes(examples, seen, fold)
        unseen = [family for family in families if fold_of(family) == fold]
        return shapes if fold == FOLDS else list(described(examples, unseen, shapes, fold))

    *parts, shapes = ordered_map(fit, range(FOLDS + 1), None, fork=True)
    rows = (row for part in parts for row in part)
    descriptors, real, folds, kinds, classes, weights = map(np.array, zip(*rows, strict=True))

    scores = np.empty(len(real))
    for fold in range(FOLDS):
        seen = folds != fold
        network = fit_final(descriptors[seen], real[seen], weights[seen], classes[seen])
        scores[~seen] = network.log_odds(descriptors[~seen])
    usual = {
        label: np.quantile(scores[real & (kinds == SCANNED) & (classes == name)], QUANTILES)
        for name, label in REPORTED.items()
    }
    save(options.output, Trained(shapes, fit_final(descriptors, real, weights, classes), usual))
    unseen = classes != TRNA  # Its parts are in every fold.
    for name, values in (("score", scores), ("screen", descriptors[:, 0])):
        called = false_positives(values[unseen], real[unseen], kinds[unseen])
        print(f"{name}, cross-validated by family, calls at 50% recall: {called}")


if __name__ == "__main__":
    with threadpool_limits(1):  # The matrices are small, and the folds have a process each.
        main()
