"""`annotate` on each species' test sequence alone, with no option, and `predict` beside it.

For species that the network has never seen, give the files that scripts/pretraining builds for
its stage `unseen`.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import marlow
from marlow.genes.training import self_training

SPECIES = ["arabidopsis", "fly", "plasmodium", "celegans", "human20", "cryptococcus", "pombe"]


def files_of(folder):
    """The sequence and its genes. A species without a test part is taken whole."""
    if (folder / "test.fa.gz").exists():
        return folder / "test.fa.gz", folder / "test.gff3.gz"
    return folder / "genome.fa.gz", folder / "genes.gff3.gz"


def scores(reference, genes):
    verdicts = marlow.evaluate(reference, genes)
    return verdicts["burset-guigo"].metrics, verdicts["calibration"].metrics


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", nargs="+", default=SPECIES)
    parser.add_argument("--start-from")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--predict", action="store_true", help="also with the start as it is")
    parser.add_argument("--junctions", action="store_true", help="with the species' RNA-seq")
    options = parser.parse_args()
    if options.weights:
        self_training._general_weights = lambda: json.loads(options.weights.read_text())
    print("| Species | Gene F1 | Exon F1 | Calibration error | CPU-s | `predict`: gene, exon F1 |")
    for species in options.species:
        folder = options.data / species
        genome, reference = files_of(folder)
        evidence = marlow.Evidence(transcripts=[folder / "junctions.gff.gz"] * options.junctions)
        with tempfile.TemporaryDirectory() as scratch:
            out, began = Path(scratch), time.process_time()
            marlow.annotate(
                genome, out, evidence=evidence, start_from=options.start_from, threads=1
            )
            seconds = time.process_time() - began
            accuracy, calibration = scores(reference, out / "genes.gff3")
            cells = [f"{accuracy[level]:.1f}" for level in ("gene_f1", "exon_f1")]
            cells += [f"{calibration['gene_calibration_error']:.3f}", f"{seconds:.0f}"]
            if options.predict:
                marlow.predict(genome, options.start_from or "eukaryote", out / "start", threads=1)
                accuracy, _ = scores(reference, out / "start")
                cells.append(f"{accuracy['gene_f1']:.1f}, {accuracy['exon_f1']:.1f}")
        print(f"| {species} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
