"""Training with no known genes: predict, learn from the predictions, and repeat.

Weights that are trained on a model's own predictions only learn to repeat them. So they stay those
that suit many species, and what is learned anew is what the features know: composition, motifs and
intron lengths. That is shrunk towards the start by one strength: that with which the model expects
to be most often right in windows that it never saw.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Gene, Transcript, length_of
from marlow.data.stretches import Footprint
from marlow.evidence.kinds import Kind
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.vetting import vet
from marlow.genes.model.blending import blended
from marlow.genes.model.model_file import DEFAULT_CONFIG, ModelFile, load_model_file
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.evidence_sample import confident
from marlow.genes.prediction.experts import by_gene, expected_right, fitted_to, trails
from marlow.genes.prediction.weighing import typical_kinds
from marlow.genes.training.calibration import factor_for
from marlow.genes.training.general_weights import (
    feature_names,
    suits_general_weights,
    with_general_weights,
    within,
)
from marlow.genes.training.pinned import Pinned
from marlow.genes.training.repeated import Repeats
from marlow.genes.training.sampling import Sample
from marlow.genes.training.supervised import check_evidence, train_from
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow.parallel.forks import keep_freed_memory, keeping_workers
from marlow.progress import progress, silently

#: The sample grows until the start has found so many genes in it, or it has so many bases.
SAMPLE_GENES, SAMPLE_BASES = 1800, 20_000_000
#: Fewer confident genes teach nothing that the start does not know better, unless it lacks
#: something that the user has given.
FEWEST_GENES, FEWEST_FOR_NEW_FEATURES = 60, 30
#: A round lacks the held-out windows, and its model may be sure of fewer genes.
FEWEST_IN_A_ROUND = 15
#: Genes that are learned from in each round, and in the last.
ROUND_GENES, FINAL_GENES = 900, 2500
#: So many known genes are enough to learn from at once.
KNOWN_GENES = 500
MOST_ROUNDS = 8
#: One batch of the sample in so many is held out.
HELD_OUT = 3
#: The rounds end with one that leaves this share of the held-out exons as they were.
SETTLED = 0.93
#: The step between the strengths that are tried, from 0 (the start) to 1 (the new model alone).
STEP = 0.25
#: Weights that suit many species are too unsure of any one, and are scaled by this.
SURER = 1.3
#: Where two models disagree their blend is unsure, yet mostly right. So that it is not passed over
#: for that, it competes with its weights scaled up, by a quarter of this at most.
TOGETHER = 0.5
#: The temperature's bounds, as powers of the one that is tried. A line holds no further.
_POWERS = 0, 2
#: A gene is learned from if each of its exons has this probability.
LIKELY = 0.1
#: What a prediction has left beside curated genes may be a gene, if it has so many coding bases.
SHORT_CDS = 450

log = logging.getLogger(__name__)


@checkpoints()
@keeping_workers()
def self_train(
    genome: Mapping[str, bytes],
    *,
    evidence: GenomeEvidence | None = None,
    start: Model | None = None,
    config: ModelFile | None = None,
    curated: Sequence[Gene] = (),
    genetic_code: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """A model for this genome, from one of other species; that one, if there is little to learn.

    The features are those of `config`, or else the default's and those of the start. `curated`
    coding genes are learned from in every round, in place of the predictions that they overlap.
    """
    start = load_model(start or DEFAULT_MODEL).given(())
    if genetic_code is not None:
        start = start.with_genetic_code(genetic_code)
    start = fitted_to(genome, start, threads)
    if config:
        config = config.with_genetic_code(start.genetic_code)
        start = replace(start, config=start.config.model_copy(update={"grammar": config.grammar}))
    evidence = evidence or GenomeEvidence()
    # These count only in the new model: the start has no place for them.
    least = STEP if config or curated or evidence.kinds - typical_kinds(start) else 0
    keep_freed_memory()
    with (
        progress("Self-training, rounds", MOST_ROUNDS + 2) as advance,
        silently(),
        threadpool_limits(1),
    ):
        learner = _Learner(genome, evidence, start, seed, threads, curated)
        advance()
        fewest = FEWEST_FOR_NEW_FEATURES if least else FEWEST_GENES
        if learner.examples(learner.first, ROUND_GENES).counts["used"] < fewest:
            log.info("The genome has too few genes to learn from, so the starting model is kept")
            return start
        best = learner.rounds(advance)
        if not (strength := max(best.strength, least)):
            log.info("Self-training does not improve on the starting model, which is kept")
            return start
        model = learner.final(learner.predict(best.model, learner.sample.batches), config)
    if not suits_general_weights(model.config):
        return model
    learned = {each.name for each, arrays in start.features if arrays}
    if config and not feature_names(config) >= learned:
        strength = 1  # What is left of the start is no model.
    log.info("Self-training: the starting model keeps a share of %.0f%%", 100 * (1 - strength))
    model = _shrunk(model, within(start, config) if config else start, strength)
    with silently():
        return learner.tempered(model, strength)


@checkpoints()
@keeping_workers()
def adapted(
    genome: Mapping[str, bytes], start: Model, known: Sequence[Gene], seed: int, threads: int | None
) -> Model:
    """From at least KNOWN_GENES that lie all over a genome, as carried ones do.

    Predictions only fill the gaps between those, so further rounds would learn the same.
    """
    start = start.given(())
    keep_freed_memory()
    with silently(), threadpool_limits(1):
        learner = _Learner(genome, GenomeEvidence(), start, seed, threads, known, KNOWN_GENES)
        own = learner.train(learner.examples(learner.first, KNOWN_GENES), learner.quick)
    return _shrunk(learner.unpinned(own, learner.default), start, 2 * STEP)


class _Trial(NamedTuple):
    """A model, with what it finds in the held-out windows."""

    expected: float
    strength: float
    model: Model
    exons: Set[object]
    genes: dict[object, float]


def _shrunk(own: Model, start: Model, strength: float, scale: float = 1) -> Model:
    if strength == 1:  # Without the start's features, which would only cost time.
        model = blended(own, SURER, own, 0)
    else:
        model = blended(own, scale * SURER * strength, start, scale * (1 - strength))
    return replace(model, gene_bonus=start.gene_bonus)


def check_config(config: ModelFile, kinds: frozenset[Kind]) -> None:
    """Refuse evidence that it does not read, but for alignments, which can still be screened."""
    check_evidence(config, kinds - ({"alignments"} - config.reads))


class _Learner:
    def __init__(
        self,
        genome: Mapping[str, bytes],
        evidence: GenomeEvidence,
        start: Model,
        seed: int,
        threads: int | None,
        curated: Sequence[Gene] = (),
        genes: int = SAMPLE_GENES,
    ) -> None:
        self.start, self.threads = start, threads
        grammar = {"grammar": start.config.grammar}
        self.default = load_model_file(DEFAULT_CONFIG).model_copy(update=grammar)
        self.quick = with_general_weights(self.default, start).model_copy(update={"folds": 2})
        self.rng = np.random.default_rng(seed)
        self.sample = Sample(genome, SAMPLE_BASES, self.rng, curated)
        #: The genes that the start finds without evidence.
        self.first = self.sample.cut_after(genes, start, threads)
        self.held = self.sample.batches[1::HELD_OUT]
        self.curated = self.sample.curated()
        self.curated_spans = Footprint((gene.seqid, gene.span) for gene in self.curated)
        self.evidence = evidence
        if evidence.kinds:
            sure = list(map(self.sample.placed, confident(self.first)))
            self.evidence = vet(evidence, sure, quietly=True)
        repeats = Repeats(genome, threads)
        self.repeats = {n: repeats.positions(each) for n, each in self.sample.sequences.items()}

    @cached_property
    def held_by_start(self) -> list[Gene]:
        return self.predict(self.start, self.held)

    def rounds(self, advance: Callable[[], None]) -> _Trial:
        """Learn from the last model's genes until little changes, and give the best model."""
        held = self.held
        others = [each for each in self.sample.batches if each not in held]

        def tried(own: Model, strength: float) -> _Trial:
            scale = 1 + TOGETHER * strength * (1 - strength)
            model = _shrunk(own, self.start, strength, scale) if strength else self.start
            genes = self.predict(model, held) if strength else self.held_by_start
            exons = {(g.seqid, g.strand, exon) for g in genes for exon in g.main.cds}
            return _Trial(expected_right(genes), strength, model, exons, by_gene(genes))

        first = best = last = tried(self.start, 0)
        for _ in range(MOST_ROUNDS):
            data = self.examples(self.predict(last.model, others), ROUND_GENES, chain(*held))
            if data.counts["used"] < FEWEST_IN_A_ROUND:
                break
            before, last = (
                last,
                _climbed(partial(tried, self.train(data, self.quick)), last.strength),
            )
            best = last if last.expected > best.expected else best
            advance()
            log.info("Self-training: a held-out score of %.0f, at a strength of %.2f", *last[:2])
            # The score cannot say when to stop: a poor start is sure of genes that are wrong.
            if len(last.exons & before.exons) >= SETTLED * max(len(last.exons), len(before.exons)):
                break
        # The best of several trials is often ahead by chance, so the start wins a tie.
        return best if trails(first.genes, best.genes) else first

    def tempered(self, model: Model, strength: float) -> Model:
        """What it has gained in confidence is shrunk by the strength too.

        Features that were learned from the start's genes agree with them, right or wrong.
        """

        def confidence(genes: Sequence[Gene]) -> float:
            return sum(gene.main.probability or 0 for gene in genes) / max(len(genes), 1)

        if strength == 1:
            return model
        own, start = confidence(self.predict(model, self.held)), confidence(self.held_by_start)
        if own <= start:
            return model

        def lost(temperature: float) -> float:
            warmer = replace(model, temperature=temperature)
            return own - confidence(self.predict(warmer, self.held))

        surplus = (1 - strength) * (own - start)
        return replace(model, temperature=factor_for(surplus, lost, _POWERS))

    def predict(self, model: Model, batches: Sequence[list[str]]) -> list[Gene]:
        """With the evidence that needs no training."""
        evidence = replace(self.evidence, kinds=self.evidence.kinds & typical_kinds(model))
        names = list(chain(*batches))
        if model is self.start and not evidence.kinds:
            return [gene for gene in self.first if gene.seqid in names]
        return self.sample.predicted(names, model, evidence, self.threads)

    def examples(self, genes: Sequence[Gene], most: int, held: Iterable[str] = ()) -> TrainingSet:
        """A fresh random sample of the genes. The doubtful ones are masked."""
        barred = set(held)
        judged = [gene for gene in self.curated if gene.seqid not in barred]
        for gene in genes:
            if not self.curated_spans.touch(gene.seqid, gene.span):
                judged.append(replace(gene, flaw=self._doubt(gene)))
            else:
                judged += self._remains(gene)
        grammar = self.start.config.grammar
        data = training_set(self.sample.sequences, judged, grammar, self.rng, whole=True)
        counts = np.cumsum([len(inside) for _, inside in data.pieces])
        return replace(data, pieces=data.pieces[: 1 + np.count_nonzero(counts < most)])

    def train(self, data: TrainingSet, config: ModelFile) -> Model:
        return train_from(data, config, int(self.rng.integers(1 << 31)), self.threads)

    def final(self, genes: Sequence[Gene], config: ModelFile | None) -> Model:
        """On more genes, and with the evidence that has no typical weights."""
        config = config or self.default
        data = self.examples(genes, FINAL_GENES)
        typical = {each.needs for each in config.features if each.untrained_weights()}
        kinds = self.evidence.kinds & config.reads
        if untrained := kinds - typical if config.optional_evidence else kinds:
            evidence = replace(self.evidence, kinds=frozenset(untrained))
            data = self.sample.informed(data, evidence, config.features)
        used = with_general_weights(config, self.start) if suits_general_weights(config) else config
        return self.unpinned(self.train(data, used), config)

    def unpinned(self, model: Model, config: ModelFile) -> Model:
        """As it is saved, with the trainer of its model file."""
        vetting = self.evidence.vetting
        plugins = {name: each for name, each in model.plugins.items() if name != Pinned.name}
        config = config.model_copy(update={"features": model.config.features})
        return replace(
            model, config=config, plugins=plugins, profile=dict(vetting.profile) if vetting else {}
        )

    def _remains(self, gene: Gene) -> list[Gene]:
        """What a prediction has beside curated genes may be a neighbour, so much is masked."""
        rest = []
        for start, end in self.curated_spans.gaps(gene.seqid, *gene.span):
            # A base apart, as genes that touch are both unfit to learn from.
            exons = ((max(a, start + 1), min(b, end - 1)) for a, b in gene.main.cds)
            cds = tuple((a, b) for a, b in exons if a < b)
            if length_of(cds) >= SHORT_CDS:
                rest.append(replace(gene, transcripts=(Transcript("", cds),), flaw="displaced"))
        return rest

    def _doubt(self, gene: Gene) -> str | None:
        [transcript] = gene.transcripts
        at, repeated = self.repeats[gene.seqid]
        inside = np.concatenate([repeated[a:b] for a, b in np.searchsorted(at, transcript.cds)])
        if 2 * inside.sum() > len(inside):
            return "repeat"
        return "not confident" if min(transcript.exon_probabilities, default=1) < LIKELY else None


def _climbed(tried: Callable[[float], _Trial], near: float) -> _Trial:
    """The best strength above 0, found by stepping from one that is `near` it."""
    best = first = tried(near or 2 * STEP)
    for step in STEP, -STEP:
        while 0 < best.strength + step <= 1:
            if (trial := tried(best.strength + step)).expected <= best.expected:
                break
            best = trial
        if best is not first:
            break
    return best
