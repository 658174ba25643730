"""Train `qrna` and `evofold` by counting in Rfam seed alignments, the held-out families aside.

python scripts/train_grammar.py --families families.sto.gz
"""

import argparse
import json
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import numpy as np
from Bio import Align
from Bio.Align import substitution_matrices
from Bio.Seq import translate
from scipy.optimize import brentq

from marlow.api import GAP_CODE, RNA_ALPHABET, UNKNOWN_CODE
from marlow.formats.files import read_text
from marlow.rna.benchmark.labels import Label

OUTPUT = Path(__file__).parents[1] / "plugins/marlow_plugins/rna_tools/grammar.json"
#: Rows drawn from a family. Each family weighs the same, however many it has.
ROWS = 20
#: Rates come from rows so alike that a difference is one change, as in Pfold.
CLOSE = 0.85
#: QRNA's emissions are those of a typical pair at least this identical.
ALIGNABLE = 0.55
PSEUDOCOUNT = 0.05


def training_families(path):
    """The codes of some rows of each family, and its pairs of columns without pseudoknots."""
    codes = np.full(256, UNKNOWN_CODE, np.uint8)
    codes[list(RNA_ALPHABET)] = range(len(RNA_ALPHABET))
    random = np.random.default_rng(0)
    with read_text(path) as stream:
        for family in Align.parse(stream, "stockholm"):
            if Label(family=family.annotations["accession"]).held_out:
                continue
            chosen = random.permutation(len(family))[:ROWS].tolist()
            rows = np.array([codes[list(family[row].upper().encode())] for row in chosen])
            opened, pairs = [], []
            for column, mark in enumerate(
                family.column_annotations["consensus secondary structure"]
            ):
                if mark in "<([{":
                    opened.append(column)
                elif mark in ">)]}":
                    pairs.append((opened.pop(), column))
            if pairs:
                yield rows, np.array(pairs)


def count_rules(row, pairs):
    """How often the structure of one row uses each rule of the grammar."""
    present = row != GAP_CODE
    partner = dict((present.cumsum() - 1)[pairs[present[pairs].all(axis=1)]].tolist())
    partner = {left: right for left, right in partner.items() if right - left > 3}

    def loop(start, end):
        stems = columns = 0
        while start < end:
            stems += start in partner
            columns += start not in partner
            start = partner.get(start, start) + 1
        return stems, columns

    stems, columns = loop(0, present.sum())
    counts = Counter(stem=stems, outer_column=columns)
    for left, right in partner.items():
        stems, columns = loop(left + 1, right)
        if stems == 0:
            counts.update(hairpin=1, hairpin_column=columns - 3)
        elif stems > 1:
            counts.update(multiple=1, branch=stems - 2, loop_column=columns, loop_side=stems + 1)
        elif columns:
            counts.update(interior=1, loop_column=columns, loop_side=2)
        else:
            counts.update(stack=1)
    return counts


def grammar_weights(families):
    """Rule probabilities, as the kernel's weights. Every length is geometric."""
    counts = Counter()
    for rows, pairs in families:
        for row in rows:
            counts.update({rule: n / len(rows) for rule, n in count_rules(row, pairs).items()})

    def share(rule, *others):
        return counts[rule] / sum(counts[name] for name in (rule, *others))

    loops = ["stack", "hairpin", "interior", "multiple"]
    stack, hairpin, interior, multiple = (
        counts[rule] / sum(counts[name] for name in loops) for rule in loops
    )
    longer, more = share("hairpin_column", "hairpin"), share("branch", "multiple")
    stop = share("loop_side", "loop_column")
    return {
        "stem": share("stem", "outer_column"),
        "stack": stack,
        "hairpin": hairpin * (1 - longer),
        "hairpin_column": longer,
        "interior": interior * stop**2 / (1 - stop**2),
        "multiple": multiple * stop**2 * (1 - more) / more,
        "branch": more * stop,
        "loop_column": 1 - stop,
    }


def count_columns(families, least_identity):
    """Counts over pairs of rows, of unpaired columns [x, y] and paired ones [x, x', y, y'].

    Also, for each of the two, the sum of its gapless sites times their rows' distance.
    """
    single, double, times = np.zeros((6, 6)), np.zeros((6,) * 4), np.zeros(2)
    for rows, pairs in families:
        alike = []
        for x, y in combinations(rows, 2):
            known = (x < UNKNOWN_CODE) & (y < UNKNOWN_CODE)
            if known.any() and (identity := (x == y)[known].mean()) >= least_identity:
                alike.append((x, y, known, -0.75 * np.log1p((identity - 1) / 0.75)))
        left, right = pairs.T
        free = np.setdiff1d(np.arange(rows.shape[1]), pairs)
        for x, y, known, distance in alike:
            weight = 1 / len(alike)
            np.add.at(single, (x[free], y[free]), weight)
            np.add.at(double, (x[left], x[right], y[left], y[right]), weight)
            sites = known[free].sum(), (known[left] & known[right]).sum()
            times += weight * distance * np.array(sites)
    single, double = single + PSEUDOCOUNT, double + PSEUDOCOUNT
    return (single + single.T) / 2, (double + double.transpose(2, 3, 0, 1)) / 2, times


def process(counts, time):
    """Equilibrium frequencies, and changes between two states per site and unit of distance."""
    flows = counts / time
    np.fill_diagonal(flows, 0)
    return {"frequencies": counts.sum(axis=1) / counts.sum(), "flows": flows}


def evofold_parameters(families):
    single, double, times = count_columns(families, CLOSE)
    return {
        "unpaired": process(single[:4, :4], times[0]),
        "paired": process(double[:4, :4, :4, :4].reshape(16, 16), times[1]),
    }


def qrna_parameters(families):
    single, double, _ = count_columns(families, ALIGNABLE)
    # N stands for any base. Columns of two gaps are dropped before scoring.
    letters = np.diag([1.0, 1, 1, 1, 0, 1])
    letters[UNKNOWN_CODE, :4] = 1
    single[GAP_CODE, GAP_CODE] = 0
    double[GAP_CODE, :, GAP_CODE, :] = double[:, GAP_CODE, :, GAP_CODE] = 0
    other = (letters @ single @ letters.T / single.sum()).ravel()
    paired = np.einsum("ai,bj,ck,dl,ijkl->acbd", *[letters] * 4, double / double.sum())
    apart = np.outer(other, other)
    odds = np.divide(paired.reshape(36, 36), apart, out=np.zeros_like(apart), where=apart > 0)
    return {"pairing_odds": odds, "codon_log_odds": codon_log_odds(single[:4, :4])}


def codon_log_odds(counts):
    """Codons change as "other" columns do, and BLOSUM62 says which new amino acids survive."""
    columns = counts / counts.sum()
    other = np.kron(np.kron(columns, columns), columns)
    codons = np.array(list(product("ACGU", repeat=3)))
    acids = np.array([translate("".join(codon)) for codon in codons])
    blosum = substitution_matrices.load("BLOSUM62")
    bits = np.array([[blosum[a][b] for b in acids] for a in acids]) / 2
    # Stops are made rare and not impossible, so that log odds can be summed.
    survival = 2 ** (-bits.diagonal() / 2) * np.where(acids == "*", 0.01, 1)
    selected = other * 2**bits * np.outer(survival, survival)
    changes = (codons[:, None] != codons).sum(axis=2)

    def coding(speed):
        weights = selected * speed**changes
        return weights / weights.sum()

    # Equally diverged, so that the pattern of changes tells the models apart and not their number.
    speed = brentq(lambda speed: ((coding(speed) - other) * changes).sum(), 1, 100)
    return np.log(coding(speed) / other).round(2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", type=Path, required=True, help="Rfam seeds, as Stockholm")
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT)
    arguments = parser.parse_args()
    families = list(training_families(arguments.families))
    learned = {
        "families": len(families),
        "weights": grammar_weights(families),
        "evofold": evofold_parameters(families),
        "qrna": qrna_parameters(families),
    }
    text = json.dumps(learned, default=np.ndarray.tolist)
    rounded = json.loads(text, parse_float=lambda number: float(f"{float(number):.5g}"))
    arguments.output.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")
    print(f"Trained on {len(families)} families.")


if __name__ == "__main__":
    main()
