"""Training with no known genes: predict, learn from the confident predictions, and repeat.

Weights that are trained on a model's own predictions only learn to repeat them. So they stay those
of the starting model, which saw real genes, and what is learned anew is what the features know:
composition, motifs, networks and lengths.
"""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import ClassVar

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.feature import Feature, Values
from marlow.genes.lattice.optimisation import maximise
from marlow.genes.lattice.sieve import Pruning
from marlow.genes.lattice.states import Site, Sites
from marlow.genes.lattice.strand import Strand
from marlow.genes.lattice.trainer import Trainer, TrainingProblem, Vector
from marlow.genes.model.model_file import ModelFile, load_model_file
from marlow.genes.model.shipped import load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.weighing import typical_kinds
from marlow.genes.prediction.windows import find_genes, vetted
from marlow.genes.training.sampling import Sample
from marlow.genes.training.seeds import Repeats, open_frames
from marlow.genes.training.supervised import train_from
from marlow.genes.training.training_set import training_set
from marlow.plugin.base import Learned
from marlow.progress import progress

DEFAULT_START = "fungi"
#: It learns from this many bases of the genome, drawn at random.
SAMPLE_BASES = 6_000_000
FEWEST_GENES = 30
#: Genes that are learned from in each round, and in the last.
ROUND_GENES, FINAL_GENES = 900, 2500
MOST_ROUNDS = 6
#: It is stable when this share of the genes is as in the round before.
STABLE = 0.95
#: Where splice signals are weak, a hidden Markov model adds false introns and learns from them.
#: Its genes are used only if its second round keeps this share of its first.
SETTLING = 0.7
#: By the number of genes: if the start found this share of them already, it knows the species
#: better than so few can teach. From more genes, self-training is always trusted.
REACHABLE = {150: 0.5, 1000: 0.7}
#: A gene is confident if each of its exons has this probability.
CONFIDENT = 0.3
#: A missed intron teaches the next round to miss it, so the first rounds give introns a bonus.
#: Its effects add up: given in every round, it would end in nothing but introns.
INTRON_BONUSES = (0.7, 0.7, 0.3)
#: A sieve that is trained on predictions is too sure of them, and would bar every correction.
ROUND_PRUNING = Pruning(site_recall=0.99999, posterior=1e-5)
FINAL_PRUNING = Pruning(site_recall=0.99999, posterior=1e-4)

log = logging.getLogger(__name__)


def self_train(
    genome: Mapping[str, bytes],
    *,
    evidence: GenomeEvidence | None = None,
    start: Model | None = None,
    genetic_code: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """A model for this genome, from a model of other species (by default `fungi`)."""
    start = (start or load_model(DEFAULT_START)).given(())
    if genetic_code is not None:
        start = replace(start, config=start.config.with_genetic_code(genetic_code))
    learner = _Learner(genome, evidence or GenomeEvidence(), start, seed, threads)
    grammar = start.config.grammar
    with progress("Self-training, rounds", MOST_ROUNDS + 2) as advance:
        first = learner.predict(start)
        genes = list(first)
        for seqid, letters in learner.sample.items():
            genes += open_frames(seqid, letters, grammar, [g for g in genes if g.seqid == seqid])
        genes = learner.by_markov_model(genes)
        advance()
        quick = learner.pinned(ROUND_PRUNING).model_copy(update={"folds": 2})
        for _, bonus in zip_longest(range(MOST_ROUNDS), INTRON_BONUSES, fillvalue=0):
            model = learner.train(genes, quick, ROUND_GENES)
            before, genes = genes, learner.predict(_favouring_introns(model, bonus))
            kept = _share_kept(before, genes)
            log.info("Self-training: %d genes, %.0f%% as before", len(genes), 100 * kept)
            advance()
            if kept >= STABLE and not bonus:
                break
        if _start_is_better(first, genes) and not learner.untrained.kinds:
            log.info(
                "Self-training has too few genes to improve on the starting model, which is kept"
            )
            return start
        model = learner.train(genes, learner.pinned(FINAL_PRUNING), FINAL_GENES, informed=True)
    return replace(model, config=start.config, plugins=start.plugins)


class _Learner:
    def __init__(
        self,
        genome: Mapping[str, bytes],
        evidence: GenomeEvidence,
        start: Model,
        seed: int,
        threads: int | None,
    ) -> None:
        self.start, self.threads = start, threads
        typical = evidence.kinds & typical_kinds(start)
        #: What guides the rounds, and what the last model needs training for.
        self.guide = replace(evidence, kinds=typical, projection=None)
        self.guide = vetted(self.guide, genome, start, threads, quietly=True)
        self.untrained = replace(evidence, kinds=evidence.kinds - typical)
        self.rng = np.random.default_rng(seed)
        self.drawn = Sample(genome, SAMPLE_BASES, self.rng)
        self.sample = self.drawn.sequences
        repeats = Repeats(genome, start.config.grammar)
        self.repeats = {seqid: repeats.positions(each) for seqid, each in self.sample.items()}

    def predict(self, model: Model) -> list[Gene]:
        """With the evidence that needs no training."""
        kinds = self.guide.kinds & typical_kinds(model)
        evidence = self.drawn.marks(replace(self.guide, kinds=kinds))
        records = [Record(*each) for each in self.sample.items()]
        found = find_genes(records, model, evidence=evidence, threads=self.threads)
        return [gene for _, genes in found for gene in genes]

    def by_markov_model(self, genes: list[Gene]) -> list[Gene]:
        """A hidden Markov model has no trained weights, and so nothing of the other species."""
        own = {"grammar": self.start.config.grammar}
        markov = load_model_file("conrad-g").model_copy(update=own)
        first = self.predict(self.train(genes, markov, ROUND_GENES, confident=0))
        second = self.predict(self.train(first, markov, ROUND_GENES, confident=0))
        return second if _share_kept(first, second) >= SETTLING else genes

    def pinned(self, pruning: Pruning) -> ModelFile:
        """The start's model file, with a trainer that keeps what holds in any species."""
        config = self.start.config
        free = {
            each.name
            for each in config.features
            if each.structural or (each.needs and not each.untrained_weights())
        }
        trainer = _Pinned(weights=self.start.weights, free=frozenset(free))
        return config.model_copy(update={"trainer": trainer, "pruning": pruning})

    def train(
        self,
        genes: list[Gene],
        config: ModelFile,
        most: int,
        *,
        confident: float = CONFIDENT,
        informed: bool = False,
    ) -> Model:
        """On a fresh random sample of the genes. The doubtful ones are masked."""
        judged = [replace(gene, flaw=self._doubt(gene, confident)) for gene in genes]
        data = training_set(self.sample, judged, config.grammar, self.rng)
        if data.counts["used"] < FEWEST_GENES:
            raise MarlowError(
                f"self-training found only {data.counts['used']} confident genes and needs "
                f"{FEWEST_GENES}; check the genetic code, or on little sequence use a trained model"
            )
        counts = np.cumsum([len(inside) for _, inside in data.pieces])
        data = replace(data, pieces=data.pieces[: 1 + np.count_nonzero(counts < most)])
        if informed and self.untrained.kinds:
            data = self.drawn.informed(data, self.untrained, config.features)
        return train_from(data, config, int(self.rng.integers(1 << 31)), self.threads)

    def _doubt(self, gene: Gene, confident: float) -> str | None:
        [transcript] = gene.transcripts
        at, repeated = self.repeats[gene.seqid]
        inside = np.concatenate([repeated[a:b] for a, b in np.searchsorted(at, transcript.cds)])
        if 2 * inside.sum() > len(inside):
            return "repeat"
        return (
            "not confident" if min(transcript.exon_probabilities, default=1) < confident else None
        )


class _Pinned(Trainer):
    """CML on the weights of some features; the others are given."""

    name: ClassVar[str] = "pinned"

    weights: dict[str, float]
    free: frozenset[str]

    def train(self, problem: TrainingProblem) -> Vector:
        pairs = zip(problem.names, problem.initial, strict=True)
        problem.initial = np.array([self.weights.get(name, initial) for name, initial in pairs])
        free = np.array([name.partition(".")[0] in self.free for name in problem.names])
        return maximise(problem.log_likelihood, problem, problem.initial, ridge=3, free=free)


class _IntronBonus(Feature):
    name: ClassVar[str] = "bonus"

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        return {"intron": float(sites.kind == Site.DONOR)}


def _favouring_introns(model: Model, amount: float) -> Model:
    bonus = {"bonus.intron": amount}
    config = model.config.model_copy(update={"features": (*model.config.features, _IntronBonus())})
    sieve = model.sieve.with_weights(bonus) if model.sieve else None
    return replace(model, config=config, weights=model.weights | bonus, sieve=sieve)


def _start_is_better(first: Collection[Gene], last: Collection[Gene]) -> bool:
    """Two models seldom share a wrong gene, so what they share is about the start's accuracy."""
    reachable = np.interp(len(last), list(REACHABLE), list(REACHABLE.values()), right=np.inf)
    return bool(_share_kept(first, last) >= reachable)


def _share_kept(before: Collection[Gene], after: Collection[Gene]) -> float:
    """The share of the genes `after` that are exactly as they were."""
    old, new = (
        {(gene.seqid, gene.strand, gene.transcripts[0].cds) for gene in genes}
        for genes in (before, after)
    )
    return len(old & new) / max(len(new), 1)
