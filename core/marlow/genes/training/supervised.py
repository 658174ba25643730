"""Training a model: fit the features, then the sieve, then the weights."""

import logging
import zlib
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.data.annotation import Annotation, Gene
from marlow.errors import MarlowError, file_error
from marlow.evidence.kinds import Kind
from marlow.evidence.sources import Evidence, GenomeEvidence
from marlow.evidence.vetting import vet
from marlow.formats.annotation.reading import name_of
from marlow.formats.annotation.stated_code import read_training_genes
from marlow.formats.files import FilePath
from marlow.formats.genomes import GenomeSource, genome_entries
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.lattice.feature import Example, Feature
from marlow.genes.lattice.graph import Candidates, Lattice, build_lattice, find_candidates
from marlow.genes.lattice.optimisation import maximum_likelihood
from marlow.genes.lattice.scoring import Fitted, site_terms
from marlow.genes.lattice.sieve import Pruning, Sieve, floors_for, sieve_features, site_scores
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.trainer import TrainingProblem
from marlow.genes.lattice.truth import Truth
from marlow.genes.model.model_file import DEFAULT_CONFIG, ModelFile, load_model_file
from marlow.genes.model.shipped import load_model
from marlow.genes.model.trained import Model, Weighting
from marlow.genes.prediction.experts import fitted_to
from marlow.genes.training.pinned import Pinned
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow.parallel import Result, ordered_map
from marlow.parallel.forks import keep_freed_memory
from marlow.plugin.base import Learned
from marlow.plugin.registry import version_of
from marlow.progress import counted, progress

FEWEST_GENES = 10
#: A piece is scored at once, in some 200 bytes for each base.
LONGEST_PIECE = 600_000
#: The sieve has few weights and a large lattice, so it learns from about this many genes.
SIEVE_GENES = 400
SIEVE_BASES = 4_000_000
#: Most sites are so unlikely that they teach it nothing. Weights from a few genes tell which.
ROUGH_GENES, HOPELESS = 70, 1e-6

_sieves: ContextVar[dict[Hashable, Sieve]] = ContextVar("sieves")

log = logging.getLogger(__name__)


def train(
    genome: GenomeSource,
    annotation: FilePath | Annotation,
    *,
    config: FilePath | ModelFile | None = None,
    start_from: FilePath | Model | None = None,
    evidence: Evidence | None = None,
    genetic_code: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """Train a model on a genome and its genes. `genetic_code` overrides the stated one.

    `start_from`, a trained model or a shipped one's name, makes up for a shortage of genes.
    Its model file is used unless `config` names another.
    """
    start = None if start_from is None else load_model(start_from)
    if config is None:
        config = start.config if start else DEFAULT_CONFIG
    if not isinstance(config, ModelFile):
        config = load_model_file(config)
    if genetic_code is not None:
        config = config.with_genetic_code(genetic_code)
    evidence = evidence or Evidence()
    check_evidence(config, evidence.kinds)
    assembly = Assembly.of(genome_entries(genome))
    sequences = assembly.sequences
    table = genetic_code or assembly.genetic_code or config.grammar.genetic_code
    genes, table = read_training_genes(
        annotation, sequences, table, forced=genetic_code is not None
    )
    config = config.with_genetic_code(table)
    read = evidence.read(sequences, threads, table)
    if start:
        start = fitted_to(assembly.nuclear, start.with_genetic_code(table), threads)
    try:
        return train_on(
            assembly.searched,
            assembly.flagged(genes),
            config,
            evidence=read,
            start=start,
            seed=seed,
            threads=threads,
        )
    except TooFewGenes as error:
        raise file_error(name_of(annotation, "the annotation"), None, str(error)) from error


class TooFewGenes(MarlowError):
    """The annotation has next to nothing to learn from."""


def train_on(
    genome: Mapping[str, bytes],
    genes: Sequence[Gene],
    config: ModelFile,
    *,
    evidence: GenomeEvidence | None = None,
    start: Model | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """Train on sequences and genes that are already in memory."""
    rng = np.random.default_rng(seed)
    data = training_set(genome, genes, config.grammar, rng, longest=LONGEST_PIECE)
    summary = "; ".join(f"{reason}: {count}" for reason, count in data.counts.items())
    if data.counts["used"] < FEWEST_GENES:
        raise TooFewGenes(f"training needs at least {FEWEST_GENES} usable genes ({summary})")
    log.info("Training genes (%s)", summary)
    if not evidence or not evidence.kinds:
        return train_from(data, config, seed, threads, start)
    evidence = vet(evidence, list({gene: None for _, some in data.pieces for gene in some}))
    assert evidence.vetting
    model = train_from(data.informed(evidence, config.features), config, seed, threads, start)
    return replace(model, profile=dict(evidence.vetting.profile))


def train_from(
    data: TrainingSet, config: ModelFile, seed: int, threads: int | None, start: Model | None = None
) -> Model:
    """Train on pieces of sequence. With evidence, a model without it is trained first and kept."""
    check_evidence(config, data.evidence)
    if start and not any(each in config.features for each, _ in start.features):
        raise MarlowError("the model to start from shares no feature with this model file")
    plain, informed = _plain_and_informed(config, data)
    with _training(data, config, seed, threads, start) as run:
        alone = run.add(plain, config)
        weighting = run.add(informed, config) if informed else alone
    return _model(config, data, run, weighting, alone if informed else None)


def train_alike(data: TrainingSet, configs: Sequence[ModelFile], seed: int) -> Iterator[Model]:
    """As `train_from`, on one thread, for model files that differ only in their trainer.

    The features and the sieve, which are most of the work, are fitted once, now. Each model's
    weights are trained when it is asked for. One with evidence gets none for the genome alone.
    """
    first = configs[0]
    plain, informed = _plain_and_informed(first, data)
    with _training(data, first, seed, 1, None) as run:
        if informed and any(each.costly for each in plain):
            run.scored(plain, first)  # These are fitted behind the sieve of the genome alone.
            plain = []
        sieve, chunks = run.scored([*plain, *informed], first)
        problem = TrainingProblem(chunks, 1)

    def trained(config: ModelFile) -> Model:
        with threadpool_limits(1):
            weights = dict(zip(problem.names, config.trainer.train(problem).tolist(), strict=True))
        return _model(config, data, run, Weighting(weights=weights, sieve=sieve), None)

    return map(trained, configs)


@contextmanager
def sharing_sieves(known: dict[Hashable, Sieve]) -> Iterator[None]:
    """Model files that differ only in their trainer have one sieve, which is then trained once.

    `known` collects them. It holds for one set of training data, and one seed.
    """
    token = _sieves.set(known)
    try:
        yield
    finally:
        _sieves.reset(token)


def _plain_and_informed(
    config: ModelFile, data: TrainingSet
) -> tuple[list[Feature], list[Feature]]:
    """The features of the genome alone, and those whose evidence is there."""
    plain = [each for each in config.features if not each.needs]
    return plain, [each for each in config.features if each.needs in data.evidence]


@contextmanager
def _training(
    data: TrainingSet, config: ModelFile, seed: int, threads: int | None, start: Model | None
) -> Iterator["Training"]:
    import scipy.optimize  # noqa: F401  Its BLAS must be loaded before it can be limited.

    keep_freed_memory()
    data = data.withholding(config.withheld, np.random.default_rng([seed, 1]))
    # Sums inside BLAS would depend on its number of threads.
    with threadpool_limits(1):
        chunks = data.chunks(config.grammar, config.folds)
        yield Training(chunks, config.folds, seed, threads, start)


def _model(
    config: ModelFile,
    data: TrainingSet,
    run: "Training",
    weighting: Weighting,
    alone: Weighting | None,
) -> Model:
    return Model(
        config=config,
        plugins={each.name: version_of(each) for each in (*config.features, config.trainer)},
        weights=weighting.weights,
        sieve=weighting.sieve,
        evidence=tuple(sorted(data.evidence)),
        genome_alone=alone,
        longest_gene=data.longest_gene,
        training=data.counts,
        learned=run.learned,
    )


def check_evidence(config: ModelFile, kinds: Collection[Kind]) -> None:
    """Refuse evidence that no feature reads, and features that lack theirs."""
    if unread := set(kinds).difference(each.needs for each in config.features):
        raise MarlowError(f"no feature of this model file reads {' or '.join(sorted(unread))}")
    for each in () if config.optional_evidence else config.features:
        if each.needs and each.needs not in kinds:
            raise MarlowError(f"the feature '{each.name}' needs {each.needs}, and none are given")


@dataclass
class _Part:
    """A chunk of training sequence, as it passes through the cascade."""

    truth: Truth
    fold: int
    candidates: Candidates = field(init=False)
    #: Those that are cross-fitted have not seen this chunk.
    features: list[Fitted] = field(default_factory=list)

    def forget(self) -> None:
        """Free what can be computed again: for all parts, it would be most of the memory."""
        self.truth.chunk.forget()
        self.candidates = replace(self.candidates)

    def find_candidates(self) -> None:
        self.candidates = find_candidates(self.truth.chunk)
        self.forget()

    def examples(self) -> list[Example]:
        examples = self.truth.examples(self.candidates)
        self.forget()
        return examples


class Training:
    """Training chunks, and the features that have been fitted to them so far."""

    def __init__(
        self,
        truths: Sequence[Truth],
        folds: int,
        seed: int,
        threads: int | None,
        start: Model | None,
    ) -> None:
        self.folds = min(folds, len(truths))
        self.seed, self.threads, self.start = seed, threads, start
        self.parts = [_Part(truth, i % folds) for i, truth in enumerate(truths)]
        self.learned: dict[str, Learned] = {}

    def add(self, features: Sequence[Feature], config: ModelFile) -> Weighting:
        """Fit more features, and train a sieve and weights for all that are fitted."""
        start = self.start
        if start and not any(each.needs for each in features):
            start = start.given(())
        sieve, chunks = self.scored(features, config)
        if isinstance(pinned := config.trainer, Pinned) and pinned.knows(chunks[0][0]):
            return Weighting(weights=pinned.weights, sieve=sieve)
        with progress("Training the weights"):
            problem = TrainingProblem(chunks, self.threads, start.weights if start else None)
            weights = config.trainer.train(problem).tolist()
        return Weighting(weights=dict(zip(problem.names, weights, strict=True)), sieve=sieve)

    def scored(
        self, features: Sequence[Feature], config: ModelFile
    ) -> tuple[Sieve | None, list[tuple[list[Fitted], Lattice, Truth]]]:
        """Fit more features. Gives the sieve, and all that it takes to train weights."""
        list(ordered_map(_Part.find_candidates, self.parts, self.threads))
        self.fit([each for each in features if not each.costly])
        costly = [each for each in features if each.costly]
        if config.pruning:
            prune_edges = bool(costly) or any(each.costly for each, _ in self.parts[0].features)
            known = _sieves.get({})
            key = config.model_dump_json(exclude={"trainer", "description"}), *self.learned
            given, trainer = known.get(key), config.trainer
            if isinstance(trainer, Pinned) and trainer.knows(self.parts[0].features):
                given = trainer.sieve
            with progress("Training the sieve"):
                sieve, lattices = self.sift(config.pruning, given, prune_edges=prune_edges)
            known[key] = sieve
        else:
            sieve, lattices = None, [build_lattice(part.candidates) for part in self.parts]
        self.fit(costly)
        return sieve, [
            (p.features, at, p.truth) for p, at in zip(self.parts, lattices, strict=True)
        ]

    def fit(self, features: Sequence[Feature]) -> None:
        """Fit each feature on all the data or, if it is cross-fitted, without each fold."""
        if not features:
            return
        examples = [(part.fold, part.examples()) for part in self.parts]
        seed = self.seed  # `fit` may be sent to a cluster, and `self` should not go with it.

        last = None

        def fit(feature: Feature, held_out: int | None) -> Learned:
            nonlocal last
            if feature is not last:  # Or the caches of all features would add up.
                for example in (each for _, both in examples for each in both):
                    example.strand.forget()
            last = feature
            name = zlib.crc32(feature.name.encode())
            rng = np.random.default_rng([seed, name, 0 if held_out is None else held_out + 1])
            return feature.fit([e for k, both in examples if k != held_out for e in both], rng)

        folds = range(self.folds if self.folds > 1 else 0)
        crossed = [n for n, each in enumerate(features) if each.cross_fit and folds]
        # The fit to everything is the longest, so it goes first.
        jobs = [
            (n, fold)
            for n in crossed
            for fold in (*[None] * (type(features[n]).combine is Feature.combine), *folds)
        ]
        results = ordered_map(
            lambda job: fit(features[job[0]], job[1]), jobs, self.threads, fork=True
        )
        done = dict(zip(jobs, counted("Fitting features", results, len(jobs)), strict=True))
        inherited = self.start.features if self.start else []
        for n, feature in enumerate(features):
            fits = [done[n, fold] for fold in folds if n in crossed]
            # If the feature can combine fits, the start's joins them.
            old = [learned for each, learned in inherited if each == feature]
            whole = feature.combine([*fits, *old]) if fits or old else None
            if whole and old:
                # Repeated, so that the start has the same share as it will in prediction.
                fits = [feature.combine([each] * len(fits) + old) or each for each in fits]
            self.learned[feature.name] = whole = whole or done.get((n, None)) or fit(feature, None)
            for part in self.parts:
                part.features.append(Fitted(feature, fits[part.fold] if fits else whole))
                part.forget()

    def sift(
        self, pruning: Pruning, known: Sieve | None = None, *, prune_edges: bool
    ) -> tuple[Sieve, list[Lattice]]:
        """Train the sieve, unless it is known, and pass every part through it."""
        sample = self._first_parts(SIEVE_GENES)
        sieve = known or self._site_sieve(sample, pruning)
        for step in (sieve.above_floor, sieve.likely_sites):
            for part, kept in zip(self.parts, self._map(step, self.parts), strict=True):
                part.candidates = kept
        if prune_edges and not known:
            weights = self._sieve_weights(sample, lambda _, sites, __: build_lattice(sites))
            sieve = sieve.model_copy(update={"edge_weights": weights})
        return sieve, list(self._map(sieve.likely_edges, self.parts))

    def _first_parts(self, genes: int) -> list[_Part]:
        parts = [part for part in self.parts if any(part.truth.genes)] or self.parts
        counts = np.cumsum([sum(map(len, part.truth.genes)) for part in parts])
        bases = np.cumsum([len(part.truth.chunk) for part in parts])
        most = SIEVE_BASES * genes // SIEVE_GENES
        return parts[: 1 + np.count_nonzero((counts < genes) & (bases < most))]

    def _site_sieve(self, sample: Sequence[_Part], pruning: Pruning) -> Sieve:
        # Floors need weights and the weights need floors, so start from the initial weights.
        first = self._sieve(self._initial_site_weights(), pruning)
        rough = None

        def link(features: Sequence[Fitted], sites: Candidates, truth: Truth) -> Lattice:
            sites = first.above_floor(features, sites, truth)
            sites = rough.likely_sites(features, sites, truth) if rough else sites
            return build_lattice(sites, explicit=False)

        if 3 * len(few := self._first_parts(ROUGH_GENES)) <= len(sample):
            update = {"site_weights": self._sieve_weights(few, link), "posterior": HOPELESS}
            rough = first.model_copy(update=update)
        return self._sieve(self._sieve_weights(sample, link), pruning)

    def _sieve_weights(
        self, parts: Sequence[_Part], link: Callable[[Sequence[Fitted], Candidates, Truth], Lattice]
    ) -> dict[str, float]:
        chunks = [
            (sieve_features(part.features), lattice, part.truth)
            for part, lattice in zip(parts, self._map(link, parts), strict=True)
        ]
        problem = TrainingProblem(chunks, self.threads)
        return dict(zip(problem.names, maximum_likelihood(problem, 1.0).tolist(), strict=True))

    def _map(
        self, step: Callable[[Sequence[Fitted], Candidates, Truth], Result], parts: Sequence[_Part]
    ) -> Iterator[Result]:
        def take(part: _Part) -> Result:
            result = step(part.features, part.candidates, part.truth)
            part.forget()
            return result

        return ordered_map(take, parts, self.threads)

    def _initial_site_weights(self) -> dict[str, float]:
        def of_part(
            features: Sequence[Fitted], sites: Candidates, truth: Truth
        ) -> dict[str, float]:
            true = sites.keep(truth.slots(sites))
            return {
                name: fitted.feature.initial_weight(name.partition(".")[2])
                for fitted in sieve_features(features)
                for _, terms in site_terms([fitted], true)
                for name in terms
            }

        return {name: w for each in self._map(of_part, self.parts) for name, w in each.items()}

    def _sieve(self, weights: dict[str, float], pruning: Pruning) -> Sieve:
        def of_part(features: Sequence[Fitted], sites: Candidates, truth: Truth) -> tuple[Any, Any]:
            true = sites.keep(truth.slots(sites))
            kinds = true.role[np.nonzero(true.phases)[0]] % len(Site)
            return kinds, site_scores(features, weights, true)[true.phases]

        kinds, scores = map(np.concatenate, zip(*self._map(of_part, self.parts), strict=True))
        floors = floors_for(kinds, scores, pruning.site_recall)
        return Sieve(floors=tuple(floors), site_weights=weights, posterior=pruning.posterior)
