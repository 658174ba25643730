"""Measure the pair shuffle, the z-scores and the alignment reader, for docs/results/rna.md."""

import argparse
import time
from pathlib import Path

import numpy as np

from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.encoding import GAP_CODE, encode
from marlow.rna.shuffle.controls import changed_fraction, pair_shuffles
from marlow_plugins.rna_tools.zrnafold import ZRnaFold, ZRnaFoldDual

SHUFFLES = 100
ALIGNMENTS = (
    "zymoseptoria/train.maf.gz",
    "cerevisiae/Seub.maf.gz",
    "human/chr4.hg19.galGal3.net.axt.gz",
    "formats/ENr334-100k.maf.gz",
)


def cpu_seconds(work, *arguments):
    """The median of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return np.median(times)


def keeps_invariants(pair, shuffles):
    both = np.concatenate([[pair], shuffles])
    kept = [both == GAP_CODE, both[:, 0] == both[:, 1]]
    for row in range(2):
        bases = both[:, row, pair[row] != GAP_CODE]
        kept.append(np.sort(bases[:, :-1] * GAP_CODE + bases[:, 1:]))
    return all((each == each[0]).all() for each in kept)


def shuffle_each(pairs):
    for seed, pair in enumerate(pairs):
        pair_shuffles(pair, seed, SHUFFLES)


def reference_bases(path):
    return sum(block.rows[0].size for block in read_alignment(path))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with ncrna/pairs.maf.gz")
    data = parser.parse_args().data
    pairs = [encode(block) for block in read_alignment(data / "ncrna/pairs.maf.gz")]

    broken, changed = 0, []
    for seed, pair in enumerate(pairs):
        shuffles = pair_shuffles(pair, seed, SHUFFLES)
        broken += not keeps_invariants(pair, shuffles)
        changed.append(changed_fraction(pair, shuffles).mean())
    low, high = np.quantile(changed, [0.1, 0.9])
    print(f"pairs with a broken invariant: {broken} of {len(pairs)}")
    print(f"bases changed: {np.mean(changed):.1%} (10th to 90th percentile {low:.0%}-{high:.0%})")

    windows = np.array([pair[:, :120] for pair in pairs if pair.shape[1] >= 120])
    rate = SHUFFLES * len(windows) / cpu_seconds(shuffle_each, windows)
    print(f"shuffles of 120 columns per CPU-second: {rate:,.0f} ({len(windows)} pairs)")
    for tool in ZRnaFold(), ZRnaFoldDual():
        seconds = cpu_seconds(tool.score, windows[:3], range(3)) / 3
        print(f"{tool.name}, CPU-seconds per pair of 120 columns: {seconds:.2f}")

    for name in ALIGNMENTS:
        if (path := data / name).exists():
            cost = cpu_seconds(reference_bases, path) / reference_bases(path) * 1e6
            print(f"reading {name}, CPU-seconds per Mb of aligned reference: {cost:.3f}")
    raise SystemExit(1 if broken else 0)


if __name__ == "__main__":
    main()
