"""Measure how closely a re-implementation ranks the Rfam pairs like the original program."""

import argparse
import csv
import time
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from marlow.api import RnaTool, derive_seed
from marlow.formats.alignment.reading import read_alignment
from marlow.plugin.registry import create
from marlow.rna.alignment.encoding import encode
from marlow.rna.benchmark.labels import Label

#: The column of peer-scores.tsv that holds each original's score.
PEERS = {"rnaz": "rnaz_decision", "evofold": "evofold_score"}


def rows_by_id(path):
    with path.open() as stream:
        return {row["id"]: row for row in csv.DictReader(stream, delimiter="\t")}


def is_held_out(pair):
    return Label(pair["class"], pair["family"]).held_out


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with ncrna/pairs.maf.gz")
    parser.add_argument("--tool", choices=PEERS, required=True)
    parser.add_argument("--every", type=int, default=1, help="score only every Nth pair")
    options = parser.parse_args()
    folder, tool = options.data / "ncrna", create(RnaTool, options.tool)
    pairs, peers = rows_by_id(folder / "pairs.tsv"), rows_by_id(folder / "peer-scores.tsv")
    blocks = list(enumerate(read_alignment(folder / "pairs.maf.gz"), start=1))[:: options.every]
    ids = [block.rows[0].name.partition(".")[2] for _, block in blocks]

    start = time.process_time()
    ours = np.concatenate(
        [tool.score(encode(block)[None], [derive_seed(0, "score", n)]) for n, block in blocks]
    )
    seconds = time.process_time() - start
    theirs = np.array([float(peers[each][PEERS[tool.name]].replace("NA", "nan")) for each in ids])
    scored = np.isfinite(ours) & np.isfinite(theirs)
    held_out = np.array([is_held_out(pairs[each]) for each in ids])

    print(f"{tool.name}: {len(ids) / seconds:.0f} pairs a CPU-second")
    print(f"without a score: {(~np.isfinite(ours)).sum()}; original {(~np.isfinite(theirs)).sum()}")
    for label, chosen in (("all pairs", scored), ("held-out families", scored & held_out)):
        rho = spearmanr(ours[chosen], theirs[chosen]).statistic
        print(f"{label}: Spearman {rho:.3f} on {chosen.sum()} pairs")


if __name__ == "__main__":
    main()
