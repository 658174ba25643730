"""Check the folding kernel against ViennaRNA, and compare their speed, for docs/results/rna.md."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))

from folding_cases import random_alignments, random_sequences
from marlow.api import GAP_CODE, consensus_energies, derive_seed, fold_energies, pair_shuffles
from marlow.formats.alignment.maf import format_block
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.encoding import encode
from marlow.rna.fold.energy_tables import energy_tables
from marlow.rna.fold.folding import vienna_energies
from marlow_kernels.rna import zuker


def ungapped(rows):
    return rows[:, rows[0] != GAP_CODE]


def batches(pairs):
    """Each with its kind and parameters. Most are short, because ViennaRNA is slow."""
    rng = np.random.default_rng(0)
    for pair in pairs[::6]:
        yield "real alignments", pair[None], "turner2004"
        yield "real sequences", ungapped(pair[:1]), "turner2004"
    for seed, pair in enumerate(pairs[::3]):
        window = pair[:, :40]
        pool = np.concatenate([[window], pair_shuffles(window, seed, 4)])
        yield "real windows and shuffles, alignments", pool, "turner2004"
        yield "real windows and shuffles, sequences", ungapped(pool[:, 1]), "turner2004"
    for length in [*range(1, 51)] * 10:
        yield "random sequences", random_sequences(rng, 90, length), "turner2004"
    for length in range(1, 51):
        yield "random sequences, Turner 1999", random_sequences(rng, 280, length), "turner1999"
    for length in [*range(1, 46)] * 20:
        rows = rng.choice([2, 2, 2, 3, 4, 5, 8])
        yield "random alignments", random_alignments(rng, 34, rows, length), "turner2004"
    for length in 80, 120, 200, 300:
        count = 4000 // length
        yield "random sequences", random_sequences(rng, count, length), "turner2004"
        yield "random sequences, Turner 1999", random_sequences(rng, count, length), "turner1999"
        yield "random alignments", random_alignments(rng, count, 2, length), "turner2004"


def check(pairs):
    folds, wrong, declined = Counter(), Counter(), Counter()
    for kind, batch, parameters in batches(pairs):
        if not batch.size:
            continue
        expected = vienna_energies(batch, parameters)
        folds[kind] += len(batch)
        rows = np.ascontiguousarray(batch if batch.ndim == 3 else batch[:, None])
        for name in zuker.INSTRUCTION_SETS:
            found = zuker.fold(energy_tables(parameters), rows, name)
            declined[name] += int((found == zuker.TOO_LARGE).sum())
            wrong[name] += int(((found != expected) & (found != zuker.TOO_LARGE)).sum())
    print(f"{folds.total()} folds: {dict(folds)}")
    print(f"wrong: {dict(wrong)}; left to ViennaRNA: {dict(declined)}")
    return wrong.total()


def cpu_seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def command_seconds(*arguments):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = used()
    subprocess.run([Path(sys.executable).with_name("marlow"), *arguments], check=True)
    return used() - start


def compare_commands(blocks):
    """ViennaRNA makes one of each block's 101 folds, a shuffle's, and its time is scaled up."""
    shuffled = [
        pair_shuffles(encode(block), derive_seed(0, "score", number), 1)
        for number, block in enumerate(blocks, start=1)
    ]
    inputs = {"zrnafold": [ungapped(each[:, 0]) for each in shuffled], "alifoldz": shuffled}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.maf")
        path.write_text("".join(format_block(block.rows) for block in blocks))
        for tool, folds in inputs.items():
            vienna = 101 * sum(cpu_seconds(vienna_energies, each) for each in folds)
            options = "--tool", tool, "--threads", "1", "-o", Path(folder, f"{tool}.tsv")
            ours = command_seconds("rna", "score", path, *options)
            print(f"{tool}, {len(blocks)} pairs: {ours:.1f} s, ViennaRNA {vienna:.0f} s", end=", ")
            print(f"ratio {vienna / ours:.0f}")


def compare_instruction_sets():
    rng = np.random.default_rng(0)
    sequences = rng.integers(4, size=(1024, 75), dtype=np.uint8)
    pairs = np.stack([sequences, sequences], axis=1)
    pairs[:, 1, ::5] = sequences[::-1, ::5]
    gapped = pairs.copy()
    gapped[:, 0, 20:23] = gapped[:, 1, 50:52] = GAP_CODE
    jobs = (fold_energies, sequences), (consensus_energies, pairs), (consensus_energies, gapped)
    print("microseconds a fold of 75 columns: sequence, pair, pair with gaps")
    print("ViennaRNA", *(round(cpu_seconds(vienna_energies, b[:50]) / 50e-6) for _, b in jobs))
    for name in zuker.INSTRUCTION_SETS:
        os.environ["MARLOW_INSTRUCTION_SET"] = name
        print(name, *(round(cpu_seconds(fold, b) / len(b) * 1e6) for fold, b in jobs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with ncrna/pairs.maf.gz")
    blocks = list(read_alignment(parser.parse_args().data / "ncrna/pairs.maf.gz"))
    wrong = check([encode(block) for block in blocks])
    compare_commands(blocks[::12])
    compare_instruction_sets()
    raise SystemExit(1 if wrong else 0)


if __name__ == "__main__":
    main()
