"""Measuring a model on the sequence that was held out, and making its probabilities hold there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Annotation, Gene
from marlow.data.sequences import Record
from marlow.evaluation.accuracy import evaluate
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.model.trained import Model
from marlow.genes.prediction.predicting import predict_genes
from marlow.genes.training.calibration import TRIED, factor_for
from marlow.genes.training.sampling import moved
from marlow.plugin.defaults import default_plugins
from marlow.pretraining.genomes import Genome
from marlow.pretraining.labels import by_sequence
from marlow.progress import silently

#: The weights are scaled by no less and no more, as a line through two trials holds no further.
_POWERS = tuple(np.log([0.7, 2.0]) / np.log(TRIED))
#: Fewer predictions do not tell how often they are right.
_FEWEST = 100


class HeldOut(NamedTuple):
    """A genome's stretches for validation, as sequences of their own, with their whole genes."""

    records: list[Record]
    genes: list[Gene]
    genetic_code: int

    @classmethod
    def of(cls, genome: Genome) -> "HeldOut":
        held, genes = cls([], [], genome.entry.genetic_code), by_sequence(genome.genes)
        for number, (seqid, start, end) in enumerate(genome.validation):
            held.records.append(Record(str(number), genome.sequences[seqid][start:end]))
            inside = (g for g in genes.get(seqid, []) if start <= g.span[0] and g.span[1] <= end)
            held.genes.extend(moved(gene, str(number), -start) for gene in inside)
        return held

    def predicted(self, model: Model, threads: int | None) -> list[Gene]:
        model = model.with_genetic_code(self.genetic_code)
        with silently():
            return predict_genes(dict(self.records), model, GenomeEvidence(), threads)[0]

    def accuracy(self, found: list[Gene]) -> dict[str, float]:
        """Gene and exon F1, as `marlow evaluate` gives them."""
        [name] = default_plugins("crossval")
        both = Annotation(self.genes), Annotation(found)
        metrics = evaluate(*both, evaluators=[name], allow_empty=True)[name].metrics
        return {level: round(metrics[level], 1) for level in ("gene_f1", "exon_f1")}

    def surplus(self, found: list[Gene]) -> float:
        """How many more of these genes are expected to be right than are."""
        known = {(g.seqid, g.strand, each.cds) for g in self.genes for each in g.transcripts}
        right = sum((g.seqid, g.strand, g.main.cds) in known for g in found)
        return sum(gene.main.probability or 0 for gene in found) - right


def calibrated(
    model: Model, predictions: Sequence[tuple[HeldOut, list[Gene]]], threads: int | None
) -> Model:
    """With its weights scaled so that as many genes are right as it expects. The genes stay."""

    def scaled(scale: float) -> Model:
        return replace(model, weights={name: scale * each for name, each in model.weights.items()})

    def gained(scale: float) -> float:
        surer = scaled(scale)
        return sum(held.surplus(held.predicted(surer, threads)) for held, _ in predictions) - now

    if sum(len(found) for _, found in predictions) < _FEWEST:
        return model
    now = sum(held.surplus(found) for held, found in predictions)
    return scaled(factor_for(-now, gained, _POWERS))
