"""Self-training on a species' two chromosomes, without its genes, scored on the test one.

The starting model must not have seen the species: `scripts/build_models.py --without SPECIES`.
"""

import argparse
import tempfile
import time
from pathlib import Path

import marlow


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", required=True)
    parser.add_argument("--start-from", type=Path, required=True)
    options = parser.parse_args()
    data = options.data / options.species
    with tempfile.TemporaryDirectory() as scratch:
        genome, output = Path(scratch) / "genome.fa.gz", Path(scratch) / "out"
        genome.write_bytes(b"".join((data / f"{p}.fa.gz").read_bytes() for p in ("train", "test")))
        began = time.process_time()
        marlow.annotate(genome, output, start_from=options.start_from, threads=1)
        print(f"{options.species}: {time.process_time() - began:.0f} CPU-s")
        for name, model in ("start", options.start_from), ("self-trained", output / "model.marlow"):
            marlow.predict(data / "test.fa.gz", model, output / "test.gff3", threads=1)
            verdict = marlow.evaluate(data / "test.gff3.gz", output / "test.gff3")
            print(f"{name}: gene F1 {verdict['burset-guigo'].metrics['gene_f1']:.1f}")


if __name__ == "__main__":
    main()
