"""Build the model `eukaryote` round an exported network, or the weights that self-training keeps.

python -m pretraining.assemble DATA unseen|all model OUT.marlow --network NETWORK.npz
python -m pretraining.assemble DATA unseen|all weights OUT.json
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.genes.lattice.trainer import TrainingProblem
from marlow.genes.model.model_file import DEFAULT_CONFIG, load_model_file
from marlow.genes.training.supervised import Training, train_from
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow_plugins.features.sequence import pretrained
from pretraining.genomes import UNSEEN, read_species

#: How many genes of each species train the weights of the model, and those of self-training.
GENES = {
    "arabidopsis": (350, 700),
    "bathycoccus": (100, 0),
    "celegans": (250, 450),
    "cerevisiae": (100, 0),
    "chlamydomonas": (120, 250),
    "cryptococcus": (200, 450),
    "daphnia": (0, 250),
    "fly": (250, 450),
    "human20": (260, 0),
    "plasmodium": (120, 300),
    "pombe": (250, 500),
    "verticillium": (120, 0),
}
#: Windows overlap by twice this. Longer genes are found too, by decoding two windows again as one.
LONGEST_GENE = 40_000
_LONGEST_PIECE = 1_500_000


def pieces_of(data, species, genes):
    grammar = load_model_file(DEFAULT_CONFIG).grammar
    rng, whole = np.random.default_rng(0), species != "daphnia"
    pieces = training_set(*read_species(data, species), grammar, rng, whole=whole).pieces
    pieces = [each for each in pieces if len(each[0].letters) < _LONGEST_PIECE]
    counts = np.cumsum([len(inside) for _, inside in pieces])
    return pieces[: 1 + np.count_nonzero(counts < genes)]


def model_of(samples):
    pieces = [piece for each in samples for piece in each]
    pieces = [pieces[i] for i in np.random.default_rng(0).permutation(len(pieces))]
    data = TrainingSet(pieces, {"used": sum(len(genes) for _, genes in pieces)})
    model = train_from(data, load_model_file("eukaryote"), 0, 1)
    return replace(model, longest_gene=LONGEST_GENE, any_code=True)


def weights_of(samples):
    """Each species has features fitted to it alone, and all share the weights."""
    config, chunks = load_model_file(DEFAULT_CONFIG), []
    features = [e for e in config.features if not e.needs and e.name != "pretrained"]
    for pieces in samples:
        truths = TrainingSet(pieces, {}).chunks(config.grammar, 3)
        chunks += Training(truths, 3, 0, 1, None).scored(features, config)[1]
    problem = TrainingProblem(chunks, 1)
    return dict(zip(problem.names, config.trainer.train(problem).round(4).tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("stage", choices=["unseen", "all"])
    parser.add_argument("what", choices=["model", "weights"])
    parser.add_argument("output", type=Path)
    parser.add_argument("--network", type=Path, default=pretrained.PARAMETERS)
    options = parser.parse_args()
    pretrained.PARAMETERS = options.network
    samples = [
        pieces_of(options.data, species, genes)
        for species, counts in GENES.items()
        if (genes := counts[options.what == "weights"])
        and (options.stage == "all" or species not in UNSEEN)
    ]
    with threadpool_limits(1):
        if options.what == "model":
            model_of(samples).save(options.output, force=True)
        else:
            options.output.write_text(json.dumps(weights_of(samples), indent=0) + "\n")


if __name__ == "__main__":
    main()
