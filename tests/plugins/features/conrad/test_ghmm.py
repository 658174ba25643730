"""With weights of 1, Conrad's features are a generalised hidden Markov model."""

from collections import Counter
from functools import cache
from itertools import pairwise
from math import exp, prod, sqrt

import numpy as np
import pytest

from brute_force import all_parses, dense_sequence, posteriors, site_marginals, sites_of
from marlow.api import Label, Segment, Site
from marlow.data.genetic_code import coding_sequence
from marlow.genes.lattice.graph import build_lattice, find_candidates
from marlow.genes.lattice.scoring import LatticeTerms
from marlow.genes.lattice.states import SEGMENT_BETWEEN
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.model_file import ModelFile
from marlow.genes.training.supervised import train_on
from marlow_kernels.genes import paths
from synthetic import reverse_complement, synthetic_genome

# No two of these overlap, even on the shortest exon or intron.
WINDOWS = {"start": (0, 2), "stop": (2, 0), "donor": (1, 4), "acceptor": (4, 1)}
EXPLICIT = 12
GENOME = synthetic_genome(0, 60, codons=(5, 9), intron=(8, 15), spacing=(3, 20))


def train(genome, genes):
    config = ModelFile(
        features=[{"reference": WINDOWS}, "lengths", "transitions", {"boundaries": WINDOWS}],
        trainer="fixed",
        grammar={"shortest_intron": 8, "explicit_intron": EXPLICIT},
        pruning=None,
    )
    return train_on(genome, genes, config, threads=1)


@pytest.fixture(scope="module")
def model():
    return train(*GENOME)


def emit(table, order, text, x):
    """P(base | the bases before it); a quarter where those are missing."""
    if x < order:
        return 0.25
    return exp(table[int(text[x - order : x + 1].translate(str.maketrans("ACGT", "0123")), 4)]) / 4


def joint_probabilities(text, parses, learned):
    """P(sequence, parse) for each parse."""
    strands, n = (text, reverse_complement(text)), len(text)
    chains, lengths = learned["reference"]["scores"], learned["lengths"]
    mean, ends_gene = lengths["intergenic_mean"], 1 / learned["transitions"]["exons_per_gene"]
    transition = {Site.START: 0.5 / mean, Site.DONOR: 1 - ends_gene, Site.STOP: ends_gene}
    between = [
        exp(-1 / mean)
        * sqrt(
            emit(chains[Label.INTERGENIC], 3, strands[0], x)
            * emit(chains[Label.INTERGENIC], 3, strands[1], n - 1 - x)
        )
        for x in range(n)
    ]

    def duration(kind, length):
        if kind >= Segment.INTRON and length > EXPLICIT:
            return exp(lengths["tail"] @ [1, length])
        return exp(lengths[kind.name.lower()][length])

    @cache
    def of_gene(gene):
        letters = strands[gene.strand]
        bases = {x: emit(chains[label], 3, letters, x) for x, label in gene.labels().items()}
        for kind, position, phase in gene.sites:
            if (name := kind.name.lower()) in WINDOWS:
                first = position - WINDOWS[name][0]
                for x, column in enumerate(learned["boundaries"][name][phase], first):
                    if x in bases:
                        bases[x] = emit(column, 1, letters, x)
        return (
            prod(bases.values())
            * prod(transition.get(kind, 1) for kind, _, _ in gene.sites)
            * prod(
                duration(SEGMENT_BETWEEN[a[0], b[0]], b[1] - a[1]) for a, b in pairwise(gene.sites)
            )
        )

    def of_parse(parse):
        genic = {x for gene in parse for x in range(*gene.span)}
        return prod(map(of_gene, parse)) * prod(between[x] for x in range(n) if x not in genic)

    return np.array([of_parse(parse) for parse in parses])


@pytest.mark.parametrize("seed", range(10))
def test_probabilities_are_those_of_a_plain_ghmm(model, seed):
    grammar = model.config.grammar
    text = dense_sequence(seed, grammar, 8, ["ATGGCCGTAAGTTCAGGCCTAA"])
    parses = all_parses(text, grammar)
    joint = np.log(joint_probabilities(text, parses, model.learned))

    lattice = build_lattice(find_candidates(Chunk([Piece("s", 0, text.encode())], grammar)))
    scores = LatticeTerms(model.features, lattice).scores(model.weights)
    log_z, marginal, _ = paths.marginals(lattice.first_edge, lattice.source, scores)
    best = paths.best_path(lattice.first_edge, lattice.source, scores)[0]
    assert best - log_z == pytest.approx(joint.max() - np.logaddexp.reduce(joint), abs=1e-4)
    assert -log_z == pytest.approx(joint[0] - np.logaddexp.reduce(joint), abs=1e-4)
    found, expected = (
        Counter(site_marginals(lattice, marginal)),
        posteriors(parses, joint, sites_of),
    )
    for site in {*found, *expected}:
        assert found[site] == pytest.approx(expected[site], rel=1e-4, abs=1e-14)


def test_there_are_seventeen_weights_of_one(model):
    assert list(model.weights.values()) == [1.0] * 17


def test_the_tables_are_distributions(model):
    for table in [model.learned["reference"]["scores"], *model.learned["boundaries"].values()]:
        assert np.exp(table[..., :-1]).reshape(-1, 4).mean(axis=1) == pytest.approx(1, abs=1e-5)
    lengths = model.learned["lengths"]
    for kind in ["single_exon", "first_exon", "internal_exon", "last_exon"]:
        assert np.exp(lengths[kind][1:]).sum() == pytest.approx(1)
    intercept, slope = lengths["tail"]
    tail = np.exp(intercept + slope * EXPLICIT) / -slope  # the integral of a density
    assert np.exp(lengths["intron"][1:]).sum() + tail == pytest.approx(1)


def test_the_chains_count_the_training_codons():
    genome, genes = synthetic_genome(1, 30)
    config = ModelFile(features=[{"reference": {"order": 0}}], trainer="fixed")
    scores = train_on(genome, genes, config, threads=1).learned["reference"]["scores"]
    cds = b"".join(coding_sequence(genome["chr"], g.strand, g.main) for g in genes)
    for position in range(3):
        counts = np.array([cds[position::3].count(base) + 1 for base in b"ACGT"])
        assert np.exp(scores[position, :4]) / 4 == pytest.approx(counts / counts.sum(), rel=1e-5)
