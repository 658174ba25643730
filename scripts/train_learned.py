"""Train `learned` on Rfam pairs against shuffles, genomic background and simple repeats."""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from marlow.formats.alignment_file import read_alignment
from marlow.formats.regions import read_regions
from marlow.rna.encoding import GAP_CODE, UNKNOWN_CODE, encode
from marlow.rna.labels import labelled
from marlow_plugins.rna_tools.descriptors import against, alone, chosen_pair, composition, measure
from marlow_plugins.rna_tools.learned import PARAMETERS, Network, with_shuffles

WINDOW, FLANK = 75, 15
GENOMES = ("cerevisiae/Seub", "zymoseptoria/train", "human/chr1-pieces.mouse")
YEAST_RNAS = ("tRNA", "snoRNA", "snRNA", "rRNA", "ncRNA", "telomerase_RNA")
WINDOWS_PER_GENOME, REPEATS = 1000, 500
#: The share of windows whose second row is a copy of the first, as in very close species.
IDENTICAL = 0.15
#: How many of an RNA's shuffles also serve as negatives.
CONTROLS = 8
WHOLE, PART, BACKGROUND, REPEAT = range(4)
UNITS, RIDGE, STEPS, FOLDS = 12, 1e-2, 200, 4


def genomic_windows(path, avoided, random):
    """Random pieces of an alignment, half of them of the scan's width, clear of `avoided`."""
    blocks = []
    for block in read_alignment(path):
        if len(block.rows) > 1 and block.columns >= 2 * WINDOW:
            blocks.append(block)
    sizes = np.array([block.columns for block in blocks])
    found = 0
    while found < WINDOWS_PER_GENOME:
        block = blocks[random.choice(len(blocks), p=sizes / sizes.sum())]
        width = WINDOW if random.random() < 0.5 else random.integers(40, 2 * WINDOW)
        column, row = random.integers(block.columns - width + 1), block.rows[0]
        start = row.start + column - row.letters.count(b"-", 0, column)
        if any(rna.start < start + width and start < rna.end for rna in avoided[row.sequence]):
            continue
        rows = [each._replace(letters=each.letters[column : column + width]) for each in block.rows]
        pair = chosen_pair(encode(block._replace(rows=tuple(rows))))
        if (pair < UNKNOWN_CODE).all(axis=0).mean() > 0.5:
            found += 1
            yield pair


def simple_repeat(random):
    """A worn tandem repeat or a run of skewed composition, beside some plain sequence."""
    width = WINDOW if random.random() < 0.5 else random.integers(40, 2 * WINDOW)
    unit = random.integers(4, size=random.integers(1, 5))
    if random.random() < 0.4:  # Its own reverse complement, and so a perfect hairpin.
        unit = np.concatenate([unit, 3 - unit[::-1]])
    row = np.resize(unit, width)
    if random.random() < 0.25:
        row = random.choice(4, width, p=random.dirichlet([0.5] * 4))
    plain = random.integers(width // 2) * random.integers(2)
    row[:plain] = random.integers(4, size=plain)
    pair = np.array([row, row], np.uint8)
    for changed in (pair, pair[1]):
        worn = random.random(width) < random.uniform(-0.05, 0.15)
        changed[..., worn] = random.integers(4, size=worn.sum())
    return pair


def examples(data):
    """The kind, family and rows of every example. Each negative is a family of its own."""
    random = np.random.default_rng(0)

    def maybe_identical(pair):
        return pair[[0, 0]] if random.random() < IDENTICAL else pair

    background = []
    for genome in GENOMES:
        avoided = defaultdict(list)
        if genome.startswith("cerevisiae"):
            for rna in read_regions(data / "cerevisiae/genes.gff3.gz", YEAST_RNAS):
                avoided[rna.seqid].append(rna)
        background += genomic_windows(data / f"{genome}.maf.gz", avoided, random)
    blocks = read_alignment(data / "ncrna/pairs.maf.gz")
    for block, label in labelled(blocks, data / "ncrna/pairs.tsv"):
        if not label.held_out:
            pair = encode(block)
            yield WHOLE, label.family, pair
            flank = max(FLANK, WINDOW - pair.shape[1])
            left, right = (background[i] for i in random.integers(len(background), size=2))
            placed = np.hstack([left[:, :flank], pair, right[:, :flank]])
            start = random.integers(placed.shape[1] - WINDOW + 1)
            window = placed[:, start : start + WINDOW]
            if (window != GAP_CODE).all(axis=0).mean() > 0.5:
                yield PART, label.family, maybe_identical(window)
    for number, pair in enumerate(background):
        yield BACKGROUND, f"background {number}", maybe_identical(pair)
    for number in range(REPEATS):
        yield REPEAT, f"repeat {number}", simple_repeat(random)


def measured(data):
    """The slow step: every example and its shuffles, measured."""
    columns = []
    for number, (kind, family, pair) in enumerate(examples(data)):
        pool = with_shuffles(pair, number)
        columns.append((kind, family, measure(pool), composition(pool[: CONTROLS + 1])))
    names = ("kinds", "families", "measures", "compositions")
    return dict(zip(names, map(np.array, zip(*columns, strict=True)), strict=True))


def table(kinds, families, measures, compositions):
    """Both networks' descriptors, and for each row its example, its truth and its weight."""
    rnas = np.flatnonzero(kinds <= PART)
    screen, score, source = [], [], []
    for member in range(CONTROLS + 1):
        # A shuffle is compared with its siblings, and never with the real pair.
        chosen = rnas if member else np.arange(len(kinds))
        own = measures[chosen, member], compositions[chosen, member]
        screen.append(alone(*own))
        score.append(against(*own, np.delete(measures[chosen], [0, member], axis=1)))
        source.append(chosen)
    source = np.concatenate(source)
    real = np.isin(np.arange(len(source)), rnas)
    sizes = Counter(families)
    weights = np.array([sizes[family] for family in families])[source] ** -0.5
    return {"screen": np.vstack(screen), "score": np.vstack(score)}, source, real, weights


def fit(descriptors, real, weights, units=UNITS, ridge=RIDGE):
    """Minimise the weighted logistic loss with a ridge penalty."""
    low, high = np.quantile(descriptors, [0.0005, 0.9995], axis=0)
    held = descriptors.clip(low, high)
    mean, spread = held.mean(axis=0), held.std(axis=0)
    inputs = np.column_stack([(held - mean) / spread, np.ones(len(held))]).astype(np.float32)
    signs = np.where(real, 1, -1).astype(np.float32)
    shares = (weights / weights[real].sum()).astype(np.float32)

    def unpack(vector):
        return vector[units:].reshape(units + 1, -1), vector[:units]

    def loss(vector):
        first, output = unpack(vector.astype(np.float32))
        sums = first @ inputs.T
        hidden = np.tanh(sums[1:])
        margins = signs * (sums[0] + output @ hidden)
        slopes = -signs * shares * expit(-margins)
        back = np.vstack([slopes, output[:, None] * (1 - hidden**2) * slopes])
        gradient = np.concatenate([hidden @ slopes, (back @ inputs).ravel()])
        value = (shares * np.logaddexp(0, -margins)).sum(dtype=np.float64)
        return value + ridge / 2 * vector @ vector, gradient + ridge * vector

    start = np.random.default_rng(0).normal(0, 0.1, units + (units + 1) * inputs.shape[1])
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    first, output = unpack(best.x)
    scaled = first[:, :-1] / spread
    return Network(low, high, scaled, first[:, -1] - scaled @ mean, output)


def cross_validate(descriptors, real, weights, families, **settings):
    """Each row's score from a network that never saw its family."""
    folds = np.unique(families, return_inverse=True)[1] % FOLDS
    scores = np.empty(len(real))
    for fold in range(FOLDS):
        seen = folds != fold
        network = fit(descriptors[seen], real[seen], weights[seen], **settings)
        scores[~seen] = network.log_odds(descriptors[~seen])
    return scores


def false_positives(scores, real, kinds):
    """The share of each kind of negative that is called at 50% recall."""
    whole, part = (np.median(scores[real & (kinds == kind)]) for kind in (WHOLE, PART))
    names = ("shuffled RNAs", "shuffled windows", "background", "repeats")
    return ", ".join(
        f"{name} {np.mean(scores[~real & (kinds == kind)] >= (part if kind else whole)):.2%}"
        for kind, name in enumerate(names)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with ncrna/ and genomes")
    parser.add_argument("--output", type=Path, default=PARAMETERS)
    parser.add_argument("--cache", type=Path, help="an .npz file that keeps the measurements")
    parser.add_argument("--cross-validate", action="store_true", help="by family; slower")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        found = dict(np.load(options.cache))
    else:
        found = measured(options.data)
        if options.cache:
            np.savez(options.cache, **found)
    described, source, real, weights = table(**found)
    kinds, families = found["kinds"], found["families"]
    rnas = families[kinds == WHOLE]
    saved = {"trained_on": f"{len(rnas)} pairs of {len(set(rnas))} Rfam 14.2 families (CC0)"}
    for name, descriptors in described.items():
        network = fit(descriptors, real, weights)
        saved[name] = {key: value.round(5).tolist() for key, value in network._asdict().items()}
        if options.cross_validate:
            scores = cross_validate(descriptors, real, weights, families[source])
            print(f"{name}, called at 50% recall: {false_positives(scores, real, kinds[source])}")
    options.output.write_text(json.dumps(saved) + "\n")
    print(saved["trained_on"])


if __name__ == "__main__":
    main()
