"""What `train --start-from` adds with few genes, by cross-validation in a training chromosome.

Random genes from each half of the chromosome are trained on, and the other half is predicted.
"""

import argparse
from pathlib import Path

import numpy as np

from marlow.data.sequences import Record
from marlow.evaluation.evaluator import Results
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome
from marlow.genes.model.shipped import load_model
from marlow.genes.prediction.predicting import predict_genes
from marlow.genes.training.supervised import train_from
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow_plugins.evaluators.burset_guigo import BursetGuigo


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", default="cryptococcus")
    parser.add_argument("--start", required=True, help="a model that never saw the species")
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 100])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    data, start = options.data / options.species, load_model(options.start)
    [(seqid, letters)] = read_genome(data / "train.fa.gz")
    genes = read_genes(data / "train.gff3.gz", {seqid: letters})
    rng = np.random.default_rng(options.seed)
    pieces = training_set({seqid: letters}, genes, start.config.grammar, rng).pieces
    halves = (0, len(letters) // 2), (len(letters) // 2, len(letters))

    def trained(size, half, origin):
        inside = [(p, g) for p, g in pieces if half[0] <= p.start <= half[1] - len(p.letters)]
        counts = np.cumsum([len(held) for _, held in inside])
        sample = inside[: np.searchsorted(counts, size) + 1]
        return train_from(TrainingSet(sample, {}), start.config, options.seed, 1, origin)

    def gene_f1(model, half):
        # Unknown bases stand in for the other half, so that coordinates stay as they are.
        record = Record(seqid, b"N" * half[0] + letters[slice(*half)])
        found = predict_genes(dict([record]), model, GenomeEvidence(), 1)[0]
        known = [gene for gene in genes if half[0] <= gene.span[0] and gene.span[1] <= half[1]]
        return BursetGuigo().evaluate(Results(known, found)).metrics["gene_f1"]

    def cell(models):
        scores = [gene_f1(model, half) for model, half in zip(models, halves[::-1], strict=True)]
        return f"{np.mean(scores):.1f} ({scores[0]:.1f}, {scores[1]:.1f})"

    print("| Training genes | From nothing | With `--start-from` |\n|---:|---:|---:|")
    print(f"| 0 | | {cell([start, start])} |")
    for size in options.sizes:
        cells = [cell([trained(size, half, origin) for half in halves]) for origin in (None, start)]
        print(f"| {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
