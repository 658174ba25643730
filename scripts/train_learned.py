"""Train `learned` on Rfam pairs against shuffles, genomic background and simple repeats."""

import argparse
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from learned_examples import (
    TRNA,
    UNALIGNED,
    WINDOW,
    decoys,
    loosely_cut,
    maybe_closer,
    negative,
    plain_protein,
    read_examples,
)
from learned_fitting import fit_shapes, specialists_for
from learned_verdicts import fit_classes, fit_verdict
from marlow.parallel import ordered_map
from marlow.parallel.forks import keep_freed_memory
from marlow_plugins.rna_tools.descriptors import ENERGIES, against, composition, unshuffled
from marlow_plugins.rna_tools.learned import PARAMETERS, SHUFFLES, measure, with_shuffles
from marlow_plugins.rna_tools.networks import SPECIALISTS, TILE, Trained, save

WHOLE, SCANNED, DECOY, REPEAT, GENOMIC = range(5)
FOLDS, DECOYS_PER_FOLD, REPEATS_PER_FOLD, PROTEINS_PER_FOLD = 5, 30_000, 150, 250
#: The best so many in a thousand of the decoys and the genomes' pieces are all described.
HARD = 1
#: For the score: what all negatives of a kind weigh, beside all RNAs. It is used far out in their
#: tail, and would be fitted to their bulk if they weighed as much as the RNAs.
NEGATIVES = {WHOLE: 330, SCANNED: 330, DECOY: 1000, REPEAT: 1}
#: Classes of few families, which only stability finds, would otherwise lose to those with motifs.
SCORE_WEIGHTS = {"miRNA": 0.5, "CD_snoRNA": 0.5, "snRNA": 6, "regulatory": 3, "other": 3}
#: For the classes: RNAs in a Mb of conserved sequence that does not code, and the score from which
#: a scan may call one there.
PER_MB = {"miRNA": 10, "CD_snoRNA": 12, "HACA_snoRNA": 6, "tRNA": 25, "other": 10}
CALLED = -4
QUANTILES = (np.arange(100) + 0.5) / 100
REPORTED = {
    "tRNA": "tRNAs",
    "CD_snoRNA": "C/D snoRNAs",
    "HACA_snoRNA": "H/ACA snoRNAs",
    "miRNA": "miRNAs",
    "snRNA": "snRNAs",
    "other": "Other structured RNAs",
}


class Rows(NamedTuple):
    """Arrays with an entry for each case, and for each shuffle of an RNA."""

    #: For the score, and for the class.
    descriptors: np.ndarray
    unshuffled: np.ndarray
    real: np.ndarray
    folds: np.ndarray
    kinds: np.ndarray
    classes: np.ndarray
    #: Within its kind. An RNA of a large family counts less, and a sampled piece for many.
    weights: np.ndarray

    def where(self, chosen):
        return Rows(*(each[chosen] for each in self))


def fold_of(family):
    # The remainder by 3 has already chosen the held-out families.
    return zlib.crc32(family.encode()) // 3 % FOLDS


def hard(pieces, shapes, random):
    """A sample that favours high cheap scores, at a scan's widths, and how many each stands for."""
    for width in WINDOW, TILE:
        odds = np.concatenate([shapes.log_odds(x[..., :width]) for x in np.array_split(pieces, 20)])
        chance = np.exp(np.minimum(odds[:, 0] - np.quantile(odds[:, 0], 1 - HARD / 1000), 0))
        for number in np.flatnonzero(random.random(len(pieces)) < chance):
            yield 1 / chance[number], pieces[number, :, :width]


def cases(examples, fold, shapes, random):
    """The kind, class, weight and rows of one fold's RNAs and negatives."""
    for family, pairs in examples.pairs.items():
        about = examples.classes[family], len(pairs) ** -0.5
        for pair in pairs if fold_of(family) == fold else ():
            yield WHOLE, *about, pair
            yield (
                SCANNED,
                *about,
                loosely_cut(maybe_closer(pair, random), examples.background, random),
            )
    for each in hard(decoys(examples.background, DECOYS_PER_FOLD, random), shapes, random):
        yield DECOY, "", *each
    masked = examples.background[-len(UNALIGNED) :]
    pieces = [maybe_closer(each, random) for genome in masked for each in genome[fold::FOLDS]]
    for each in hard(np.array(pieces), shapes, random):
        yield GENOMIC, "", *each
    for _ in range(REPEATS_PER_FOLD):
        yield REPEAT, "", 1, negative(examples.repeats, random)
    for _ in range(PROTEINS_PER_FOLD):
        yield REPEAT, "", 1, plain_protein(random)


def described(examples, fold, shapes):
    """The entries of `Rows`, by shapes that have not seen the fold's families."""
    random = np.random.default_rng(fold)
    # A shuffle is compared with its siblings, and never with the real pair.
    members = np.arange(SHUFFLES + 2)
    others = np.array([np.delete(members, [0, each or 1]) for each in members])
    for kind, *about, pair in cases(examples, fold, shapes, random):
        pool = with_shuffles(pair, int(random.integers(2**62)), SHUFFLES + 1)
        [measures], count = measure(pool[None], [shapes]), len(pool) if kind <= SCANNED else 1
        found = against(measures[:count], composition(pool[:count]), measures[others[:count]])
        plain = unshuffled(measures[:count, ENERGIES:], pool[:count])
        for member, both in enumerate(zip(found, plain, strict=True)):
            yield *both, kind <= SCANNED and not member, fold, kind, *about


def verdict_of(rows):
    rows = rows.where(rows.kinds != GENOMIC)
    weights = rows.weights * [SCORE_WEIGHTS.get(name, 1) for name in rows.classes]
    for kind, total in NEGATIVES.items():
        own = ~rows.real & (rows.kinds == kind)
        weights[own] *= total * weights[rows.real].sum() / weights[own].sum()
    return fit_verdict(rows.descriptors, rows.real, weights)


def scanned(rows, scores):
    """Loosely cut RNAs and the genomes' pieces that score well, with classes and weights a Mb."""
    classes = specialists_for(rows.classes)
    cut, weights = rows.real & (rows.kinds == SCANNED), np.zeros(len(classes))
    groups = [(cut & (classes == name), count) for name, count in PER_MB.items()]
    for own, count in *groups, (rows.kinds == GENOMIC, 2 * 1e6 / WINDOW):
        weights[own] = count * rows.weights[own] / rows.weights[own].sum()
    rows = rows._replace(descriptors=rows.unshuffled, classes=classes, weights=weights)
    return rows.where((weights > 0) & (scores > CALLED))


def classes_of(rows):
    return fit_classes(rows.descriptors, rows.classes, rows.weights)


def crossed(rows, fit, use):
    """What networks that were fitted to the other folds make of each row."""
    parts = (
        use(fit(rows.where(rows.folds != n)), rows.descriptors[rows.folds == n])
        for n in range(FOLDS)
    )
    return np.concatenate(list(parts))


def false_positives(scores, rows):
    """The share of each kind of negative that is called at 50% recall."""
    whole, part = (np.median(scores[rows.real & (rows.kinds == kind)]) for kind in (WHOLE, SCANNED))
    names = "shuffled RNAs", "shuffled loose cuts", "decoys", "repeats", "genomes' pieces"
    for kind, name in enumerate(names):
        own = ~rows.real & (rows.kinds == kind)
        weights = rows.weights[own] if kind > SCANNED else None
        yield f"{name} {np.average(scores[own] >= (part if kind else whole), weights=weights):.3%}"


def reliability(rows):
    """How often a likeliest class other than `other` is right, by its probability."""
    found = softmax(crossed(rows, classes_of, lambda each, x: each.experts(x)), axis=1)
    named, stated = np.array(SPECIALISTS)[found.argmax(axis=1)], found.max(axis=1)
    for low, high in (0, 0.6), (0.6, 0.9), (0.9, 1):
        own = (named != "other") & (low < stated) & (stated <= high)
        means = np.average([stated[own], (named == rows.classes)[own]], 1, rows.weights[own])
        yield "stated {:.2f}, right {:.2f}".format(*means)


def finish(shapes, rows, output):
    scores = crossed(rows, verdict_of, lambda each, x: each.log_odds(x))
    cut = rows.real & (rows.kinds == SCANNED)
    usual = {
        label: np.quantile(scores[cut & (rows.classes == name)], QUANTILES)
        for name, label in REPORTED.items()
    }
    loci = scanned(rows, scores)
    save(output, Trained(shapes, verdict_of(rows), classes_of(loci), usual))
    unseen = ~np.isin(rows.classes, [TRNA, "housekeeping"])  # Their parts are in every fold.
    for name, values in (("score", scores), ("screen", rows.descriptors[:, 0])):
        called = ", ".join(false_positives(values[unseen], rows.where(unseen)))
        print(f"{name}, cross-validated by family, calls at 50% recall: {called}")
    print("classes, cross-validated:", "; ".join(reliability(loci)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with ncrna/ and genomes")
    parser.add_argument("--output", type=Path, default=PARAMETERS)
    options = parser.parse_args()
    examples = read_examples(options.data, np.random.default_rng(0))

    def fit(fold):
        shapes = fit_shapes(examples, [x for x in examples.pairs if fold_of(x) != fold], fold)
        return shapes, list(described(examples, fold, shapes))

    shapes, parts = zip(*ordered_map(fit, range(FOLDS), None, fork=True), strict=True)
    columns = zip(*(row for part in parts for row in part), strict=True)
    finish(list(shapes), Rows(*map(np.array, columns)), options.output)


if __name__ == "__main__":
    keep_freed_memory()
    with threadpool_limits(1):  # The matrices are small, and the folds have a process each.
        main()
