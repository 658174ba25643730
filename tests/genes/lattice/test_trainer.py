"""The training objectives against finite differences, and the true path against the genes."""

import numpy as np
import pytest

from marlow.api import Feature, Label, TrainingProblem, maximum_likelihood
from marlow.genes.lattice.graph import build_lattice, find_candidates
from marlow.genes.lattice.scoring import Fitted, LatticeTerms
from marlow.genes.model.model_file import load_model_file
from marlow.genes.training.training_set import training_set
from marlow.plugin.registry import create
from marlow_kernels.genes import paths
from synthetic import synthetic_genome


@pytest.fixture(scope="module")
def chunks():
    config, rng = load_model_file("conrad-c"), np.random.default_rng(0)
    genome = synthetic_genome(0, 26, codons=(8, 20), intron=(20, 30), spacing=(10, 40))
    truths = training_set(*genome, config.grammar, rng).chunks(config.grammar, 2)
    lattices = [build_lattice(find_candidates(truth.chunk)) for truth in truths]
    pairs = list(zip(lattices, truths, strict=True))
    examples = [each for lattice, truth in pairs for each in truth.examples(lattice.candidates)]
    features = [Fitted(feature, feature.fit(examples, rng)) for feature in config.features]
    return [(features, *pair) for pair in pairs]


@pytest.fixture(scope="module")
def problem(chunks):
    return TrainingProblem(chunks, threads=1)


@pytest.fixture
def weights(problem):
    """Small, so that many parses count."""
    return np.random.default_rng(1).uniform(0.1, 0.6, len(problem.names))


def slopes(function, weights, step=1e-5):
    moves = step * np.eye(len(weights))
    return np.array([function(weights + m) - function(weights - m) for m in moves]) / (2 * step)


@pytest.mark.parametrize("similarity", [None, "nucleotide-accuracy", "splice-accuracy", "margin"])
def test_gradients_match_finite_differences(problem, weights, similarity):
    objective = problem.log_likelihood
    if similarity == "margin":
        objective = problem.margin_likelihood(create(Feature, "site-accuracy"), 0.5)
    elif similarity:
        objective = problem.expectation(create(Feature, similarity))
    gradient = objective(weights)[1]
    assert np.abs(gradient).min() > 0.01
    assert gradient == pytest.approx(slopes(lambda w: objective(w)[0], weights), rel=1e-4)


def test_the_covariance_is_minus_the_hessian(problem, weights):
    hessian = slopes(lambda w: problem.log_likelihood(w)[1], weights)
    assert problem.covariance(weights) == pytest.approx(-hessian, rel=1e-4, abs=1e-4)


def test_cml_finds_the_maximum(problem):
    from scipy.optimize import minimize

    def loss(weights):
        value, gradient = problem.log_likelihood(weights)
        drift = weights - problem.initial
        return drift @ drift / 2 - value, drift - gradient

    found = maximum_likelihood(problem, ridge=1.0)
    assert 0 < loss(found)[0] < minimize(loss, found, jac=True, method="L-BFGS-B").fun + 0.05


def test_the_true_path_has_the_true_sites_and_no_others(chunks):
    for _, lattice, truth in chunks:
        assert (lattice.to_slots(truth.parts(lattice)) == truth.slots(lattice.candidates)).all()


@pytest.mark.parametrize(("name", "bonus"), [("nucleotide-accuracy", 0), ("splice-accuracy", 200)])
def test_the_true_path_scores_every_genic_base_and_splice(chunks, name, bonus):
    for _, lattice, truth in chunks:
        examples = truth.examples(lattice.candidates)
        bases = sum(np.count_nonzero(each.labels < Label.INTERGENIC) for each in examples)
        kinds = [site.kind.name for genes in truth.genes for gene in genes for site in gene]
        splices = kinds.count("DONOR") + kinds.count("ACCEPTOR")
        score = truth.parts(lattice) @ truth.scores(create(Feature, name), lattice)
        assert score == pytest.approx(bases + bonus * splices)


def test_dropping_unlikely_parts_keeps_the_best_path_and_nearly_all_of_z(chunks):
    for features, lattice, _ in chunks:
        found = []
        for _ in range(2):
            terms = LatticeTerms(features, lattice)
            graph = lattice.first_edge, lattice.source, terms.scores(dict.fromkeys(terms.names, 1))
            log_z, marginal, _ = paths.marginals(*graph)
            found.append((paths.best_path(*graph)[0], log_z, lattice.parts))
            lattice = lattice.keep(marginal > 1e-7)
        (best, log_z, parts), (pruned_best, pruned_log_z, pruned_parts) = found
        assert pruned_best == pytest.approx(best)
        assert log_z - 1e-3 < pruned_log_z <= log_z + 1e-9
        assert pruned_parts < parts / 2
