from dataclasses import replace

from synthetic import predicted, structures, synthetic_genome


def test_a_sieve_trained_on_few_genes_keeps_unseen_ones(small_model):
    genome, _ = synthetic_genome(5)
    pruned = set(structures(predicted(genome, small_model)))
    exact = set(structures(predicted(genome, replace(small_model, sieve=None))))
    assert len(pruned & exact) >= 0.9 * len(exact) > 30
