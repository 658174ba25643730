"""What the sieve costs in accuracy: the default model, trained and run at several thresholds."""

import argparse
import tempfile
import time
from pathlib import Path

import marlow
from marlow.genes.lattice.sieve import Pruning
from marlow.genes.model.model_file import load_model_file


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", default="cryptococcus")
    options = parser.parse_args()
    data = options.data / options.species
    print("| `posterior` | Gene F1 | Exon F1 | Prediction CPU-s |\n|---|---:|---:|---:|")
    for posterior in (0.01, 0.001, 0.0001, 0.00001):
        pruning = Pruning(posterior=posterior)
        config = load_model_file("default").model_copy(update={"pruning": pruning})
        model = marlow.train(data / "train.fa.gz", data / "train.gff3.gz", config=config, threads=1)
        with tempfile.TemporaryDirectory() as folder:
            genes, began = Path(folder) / "genes.gff3", time.process_time()
            marlow.predict(data / "test.fa.gz", model, genes, threads=1)
            seconds = time.process_time() - began
            found = marlow.evaluate(data / "test.gff3.gz", genes)["burset-guigo"].metrics
        print(
            f"| {posterior:g} | {found['gene_f1']:.1f} | {found['exon_f1']:.1f} | {seconds:.2f} |"
        )


if __name__ == "__main__":
    main()
