"""Print the typical weights of the `transcripts` feature, for models not trained with any.

They are fitted to four species at once, on top of each one's genome-alone weights, with the
junctions thinned at random. Each species is also scored under weights fitted to the others.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize

from marlow.api import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.evidence.local import LocalEvidence
from marlow.evidence.sources import Evidence
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.sieve import Pruning
from marlow.genes.model.model_file import load_model_file
from marlow.genes.training.supervised import train_from
from marlow.genes.training.training_set import training_set
from marlow_plugins.features.evidence.transcripts import Transcripts
from marlow_plugins.trainers import SoftmaxMargin

LIBRARIES = {
    "arabidopsis": "junctions.gff.gz",
    "celegans": "junctions.gff.gz",
    "fly": "junctions.gff.gz",
    "pombe": "transcripts.bam",
}
PIECES, RIDGE = 130, 3.0
KEPT_READS = (1, 1, 1, 0.2, 0.03, 0.005)
#: The weights that mean the same in any library and any species.
GENERAL = ("seen", "rare", "unseen", "read_through", "holds_", "intron_depth")
GENERAL_EXACT = {"intron", "start_covered", "stop_covered"}


class Keeping(SoftmaxMargin):
    """Trains the genome-alone weights as usual, and keeps the problem with evidence."""

    kept: ClassVar[list] = []

    def train(self, problem):
        if any(name.startswith("transcripts.") for name in problem.names):
            self.kept.append(problem)
            return problem.initial
        return super().train(problem)


class Unsieved(Transcripts):
    """A sieve that knew the evidence would hide the very rivals that it should learn to reject."""

    costly: ClassVar[bool] = True


def thinned(local, rng):
    """Only junctions can be thinned: coverage no longer knows its reads."""
    if TRANSCRIPT_EXONS in local.marks or TRANSCRIPT_INTRONS not in local.marks:
        return local
    marks = local.marks[TRANSCRIPT_INTRONS]
    counts = rng.binomial(marks.value.astype(int), rng.choice(KEPT_READS))
    return LocalEvidence(
        {TRANSCRIPT_INTRONS: Marks.of(marks.start, marks.end, marks.strand, counts)[counts > 0]}
    )


def problem_of(folder, library):
    rng = np.random.default_rng(0)
    config = load_model_file("default")
    features = *(each for each in config.features if not each.needs), Unsieved()
    changes = {"features": features, "trainer": Keeping(ridge=3), "pruning": Pruning(), "folds": 2}
    config = config.model_copy(update=changes)
    genome = dict(read_genome(folder / "train.fa.gz"))
    genes = read_genes(folder / "train.gff3.gz", genome)
    data = training_set(genome, genes, config.grammar, rng)
    data = replace(data, pieces=data.pieces[:PIECES])
    data = data.informed(Evidence(transcripts=folder / library).read(genome), config.features)
    pieces = [(p._replace(evidence=thinned(p.evidence, rng)), genes) for p, genes in data.pieces]
    model = train_from(replace(data, pieces=pieces), config, 0, 1)
    problem = Keeping.kept.pop()
    return problem, np.array([model.genome_alone.weights.get(n, 0.0) for n in problem.names])


def log_likelihood(problem, alone, names, values):
    rows = [problem.names.index(name) for name in names]
    weights = alone.copy()
    weights[rows] = values
    value, gradient = problem.log_likelihood(weights)
    return value, gradient[rows]


def fit(problems, names, start):
    def loss(values):
        parts = [log_likelihood(*each, names, values) for each in problems]
        value, gradient = (sum(each) for each in zip(*parts, strict=True))
        return RIDGE / 2 * values @ values - value, RIDGE * values - gradient

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 50}).x


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    problems = {name: problem_of(data / name, file) for name, file in LIBRARIES.items()}
    names = [
        name
        for name in problems["pombe"][0].names
        for feature, _, own in [name.partition(".")]
        if feature == "transcripts" and (own.startswith(GENERAL) or own in GENERAL_EXACT)
    ]
    values = fit(problems.values(), names, np.zeros(len(names)))
    for name, value in zip(names, values, strict=True):
        print(f'    "{name.partition(".")[2]}": {value:.2f},')
    for species, own in problems.items():
        unseen = fit([each for each in problems.values() if each is not own], names, values)
        scores = [round(log_likelihood(*own, names, w)[0]) for w in (0 * values, unseen, values)]
        print(species, "log-likelihood alone, held out and fitted:", *scores)


if __name__ == "__main__":
    main()
