"""Giving a self-trained model the features of another model file."""

from collections.abc import Mapping
from dataclasses import replace

from marlow.evidence.kinds import Kind
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.model.model_file import DEFAULT_CONFIG, ModelFile, load_model_file
from marlow.genes.model.trained import Model
from marlow.genes.prediction.predicting import predict_genes
from marlow.genes.training.supervised import check_evidence, train_on

#: A gene is learned from if each of its exons has this probability.
CONFIDENT = 0.3


def check_refit(config: ModelFile, kinds: frozenset[Kind]) -> None:
    """Alignments that no feature reads can still be screened and drawn."""
    check_evidence(config, kinds - ({"alignments"} - config.reads))


def refit(
    model: Model,
    config: ModelFile,
    genome: Mapping[str, bytes],
    evidence: GenomeEvidence,
    seed: int,
    threads: int | None,
) -> Model:
    """Train `config` on the confident genes of `model`, starting from the features they share."""

    def content(each: ModelFile) -> object:
        return each.with_genetic_code(model.genetic_code).model_dump(exclude={"description"})

    usual = content(model.config), content(load_model_file(DEFAULT_CONFIG))
    if config.features == model.config.features and content(config) in usual:
        return model
    genes, _ = predict_genes(genome, model, evidence, threads)
    genes = [
        replace(gene, flaw="not confident")
        if min(gene.transcripts[0].exon_probabilities) < CONFIDENT
        else gene
        for gene in genes
    ]
    return train_on(
        genome,
        genes,
        config.with_genetic_code(model.genetic_code),
        evidence=replace(evidence, kinds=evidence.kinds & config.reads),
        start=model if any(each in config.features for each, _ in model.features) else None,
        seed=seed,
        threads=threads,
    )
