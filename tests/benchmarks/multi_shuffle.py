"""How much the multi shuffle changes, how far it drifts and how fast it is, on Rfam seeds."""

import argparse
import time
from pathlib import Path

import numpy as np

from marlow.api import GAP_CODE, best_rows, shuffles
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.encoding import encode
from marlow.rna.shuffle.controls import changed_fraction, dinucleotide_drift

SHUFFLES = 2


def measure(families, rows, method):
    changed, drift, seconds, columns = [], [], 0.0, 0
    for seed, family in enumerate(each for each in families if len(each) >= rows):
        real = family[best_rows(family, rows)]
        real = real[:, (real != GAP_CODE).any(axis=0)]
        started = time.process_time()
        controls = shuffles(real, method, seed, SHUFFLES)
        seconds += time.process_time() - started
        columns += SHUFFLES * real.shape[1]
        changed.append(changed_fraction(real, controls))
        drift.append(dinucleotide_drift(real, controls))
    print(
        f"{method}, {rows} rows, {len(changed)} families: changed {np.mean(changed):.1%}, "
        f"drift {np.mean(drift):.1%} (at most {np.max(drift):.1%}), "
        f"{1e3 * 75 * seconds / columns:.2f} ms per 75 columns"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    path = parser.parse_args().data / "ncrna/families.sto.gz"
    families = [encode(block) for block in read_alignment(path)]
    for rows in 3, 6, 20:
        for method in "multi", "column":
            measure(families, rows, method)
