"""Train the weights and the sieve that self-training keeps, into configs/self-training.json.

Each species has features fitted to it alone, and all share the weights.
"""

import argparse
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.genes.lattice.graph import find_candidates
from marlow.genes.lattice.sieve import Pruning
from marlow.genes.lattice.trainer import TrainingProblem
from marlow.genes.model.model_file import DEFAULT_CONFIG, load_model_file
from marlow.genes.training import supervised
from marlow.genes.training.pinned import Pinned
from marlow.genes.training.training_set import TrainingSet
from marlow.pretraining.genomes import read_genome
from marlow.pretraining.plan import load_plan, plan_path
from marlow.pretraining.weighing import examples

OUTPUT = Path(__file__).parents[1] / "configs" / "self-training.json"
#: By its name in the plan of `eukaryote`, how many genes of each species are used.
GENES = {
    "Arabidopsis": 600,
    "Bathycoccus": 250,
    "Brazil nut": 250,
    "C. elegans": 450,
    "Chlamydomonas": 250,
    "Cryptococcus": 450,
    "Daphnia": 250,
    "fly": 450,
    "Plasmodium": 300,
    "S. cerevisiae": 300,
    "S. pombe": 450,
}
#: It must let through what the features of a first round have not learned yet.
PRUNING = Pruning(site_recall=0.9999, posterior=3e-4)
FOLDS = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    plan = load_plan(plan_path("eukaryote"), parser.parse_args().data)
    plan = plan.model_copy(update={"mutation": 0})
    config = load_model_file(DEFAULT_CONFIG)
    features = [each for each in config.features if not each.needs and each.name != "pretrained"]
    runs = []
    for name, genes in GENES.items():
        pieces = examples(read_genome(plan.named[name]), genes, plan, np.random.default_rng(0))
        truths = TrainingSet(pieces, {}).chunks(config.grammar, FOLDS)
        runs.append(run := supervised.Training(truths, FOLDS, 0, 1, None))
        for part in run.parts:
            part.candidates = find_candidates(part.truth.chunk)
        run.fit([each for each in features if not each.costly])
    pooled = supervised.Training([], FOLDS, 0, 1, None)
    pooled.parts = list(filter(None, chain(*zip_longest(*(run.parts for run in runs)))))
    supervised.SIEVE_GENES = 1200  # A part of every species, at least.
    sieve, lattices = pooled.sift(PRUNING, prune_edges=True)
    for run in runs:
        run.fit([each for each in features if each.costly])
    chunks = [(p.features, at, p.truth) for p, at in zip(pooled.parts, lattices, strict=True)]
    problem = TrainingProblem(chunks, 1)
    weights = dict(zip(problem.names, config.trainer.train(problem).round(4).tolist(), strict=True))
    OUTPUT.write_text(Pinned(weights=weights, sieve=sieve).model_dump_json(indent=0) + "\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
