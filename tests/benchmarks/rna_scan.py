"""Measure the scan's false discoveries and its speed, for docs/results/rna.md."""

import argparse
import resource
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np

import marlow
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.encoding import encode
from marlow.rna.benchmark.labels import labelled
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.tiling import Tiling, stretches
from marlow.rna.shuffle.controls import pair_shuffles

sys.path.insert(0, str(Path(__file__).parents[1]))
from planted_rna import is_planted, write_maf, write_planted

GENOMES = ("cerevisiae/Seub.maf.gz", "human/chr4.hg19.galGal3.net.axt.gz")
BACKGROUND_COLUMNS = 400
LEVELS = (0.05, 0.1, 0.2, 0.5)


def backgrounds(data, count, random):
    """Shuffles of pieces drawn from both genomes alike. Their ends differ from the scan's own."""
    pieces = []
    for name in GENOMES:
        whole = [
            each.codes[:, left : left + BACKGROUND_COLUMNS]
            for each in islice(stretches(data / name, None, Tiling(), ScanCounts()), 4000)
            for left in range(0, each.codes.shape[1] - BACKGROUND_COLUMNS, BACKGROUND_COLUMNS)
        ]
        pieces += [whole[index] for index in random.permutation(len(whole))[: count // 2]]
    order = random.permutation(len(pieces))
    return [pair_shuffles(pieces[index], int(random.integers(2**63)), 1)[0] for index in order]


def shuffled(data, folder, runs):
    for seed in range(runs):
        path = folder / "shuffled.maf"
        write_planted(path, backgrounds(data, 160, np.random.default_rng(seed)), [])
        found = marlow.scan_rna(path, folder, seed=seed, threads=1)
        print(
            f"shuffled {seed}: {found.counts.windows} windows, {len(found.loci)} hits, "
            f"lowest q {found.best[0].qvalue:.2f}"
        )


def planted(data, folder, runs):
    pairs = labelled(read_alignment(data / "ncrna/pairs.maf.gz"), data / "ncrna/pairs.tsv")
    held_out = [encode(block) for block, label in pairs if label.held_out]
    order = np.random.default_rng(0).permutation(len(held_out))
    totals, rnas_planted = np.zeros((len(LEVELS), 3), int), 0
    for seed in range(runs):
        rnas = [held_out[index] for index in np.roll(order, -200 * seed)[:200]]
        random, path = np.random.default_rng(1000 + seed), folder / "planted.maf"
        places = write_planted(path, backgrounds(data, 400, random), rnas)
        found = marlow.scan_rna(path, folder, max_qvalue=max(LEVELS), seed=seed, threads=1)
        rnas_planted += len(places)
        for total, level in zip(totals, LEVELS, strict=True):
            hits = [locus for locus in found.loci if locus.qvalue <= level]
            true = [locus.sequence for locus in hits if is_planted(locus, places)]
            total += len(hits), len(hits) - len(true), len(set(true))
        print(f"planted {seed}: {found.counts.windows} windows", flush=True)
    for level, (hits, false, recalled) in zip(LEVELS, totals, strict=True):
        print(
            f"q <= {level}: {hits} loci, {false} false, FDR {false / max(hits, 1):.3f}, "
            f"recall {recalled / rnas_planted:.2f} of {rnas_planted}"
        )


def speed(data, folder, runs):
    """The whole command on the first blocks of each genome."""
    for name, blocks in zip(GENOMES, (20, 1000), strict=True):
        first = islice(read_alignment(data / name), blocks * runs)
        path = write_maf(folder / "part.maf", (block.rows for block in first))
        command = [Path(sys.executable).with_name("marlow"), "rna", "scan", path, "-o", folder]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        log = subprocess.run([*command, "--threads", "1"], check=True, capture_output=True).stderr
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        windows = int(log.split(b", from ")[1].split()[0])
        print(f"{name}: {windows} windows in {seconds:.1f} CPU-s, {windows / seconds:.0f} a second")


def main():
    parts = {each.__name__: each for each in (shuffled, planted, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--only", choices=parts, help="one measurement (default: all)")
    parser.add_argument(
        "--runs", type=int, default=1, help="scans, or multiples of the timed input"
    )
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](options.data, Path(folder), options.runs)


if __name__ == "__main__":
    main()
