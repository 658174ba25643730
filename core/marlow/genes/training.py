"""Training a model: fit the features, then the sieve, then the weights."""

import logging
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from marlow.errors import MarlowError, file_error
from marlow.formats.annotation import read_annotation
from marlow.formats.fasta import read_genome
from marlow.formats.files import FilePath
from marlow.genes import genetic_code as codes
from marlow.genes.annotation import Gene
from marlow.genes.feature import Feature
from marlow.genes.lattice import Candidates, build_lattice, find_candidates
from marlow.genes.model import Model
from marlow.genes.model_file import DEFAULT_CONFIG, ModelFile, load_model_file
from marlow.genes.optimisation import maximum_likelihood
from marlow.genes.scoring import Fitted, Weights, site_terms
from marlow.genes.sieve import Pruning, Sieve, floors_for, sieve_features, site_scores
from marlow.genes.states import Site
from marlow.genes.trainer import TrainingProblem
from marlow.genes.training_set import training_set
from marlow.genes.truth import Truth
from marlow.parallel import ordered_map
from marlow.plugin.base import Learned
from marlow.plugin.registry import version_of
from marlow.progress import progress

FEWEST_GENES = 10
#: The sieve has few weights and a large lattice, so it learns from about this many genes.
SIEVE_GENES = 400
SIEVE_BASES = 4_000_000

log = logging.getLogger(__name__)


def train(
    genome: FilePath,
    annotation: FilePath,
    *,
    config: FilePath | ModelFile = DEFAULT_CONFIG,
    genetic_code: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """Train a model on a FASTA file and its genes. `genetic_code` overrides the model file's."""
    if not isinstance(config, ModelFile):
        config = load_model_file(config)
    if genetic_code is not None:
        codes.genetic_code(genetic_code)
        grammar = config.grammar.model_copy(update={"genetic_code": genetic_code})
        config = config.model_copy(update={"grammar": grammar})
    sequences = dict(read_genome(genome))
    genes = read_annotation(annotation, sequences, config.grammar.genetic_code)
    try:
        return train_on(sequences, genes, config, seed=seed, threads=threads)
    except TooFewGenes as error:
        raise file_error(annotation, None, str(error)) from error


class TooFewGenes(MarlowError):
    """The annotation has next to nothing to learn from."""


def train_on(
    genome: Mapping[str, bytes],
    genes: Sequence[Gene],
    config: ModelFile,
    *,
    seed: int = 0,
    threads: int | None = None,
) -> Model:
    """Train on sequences and genes that are already in memory."""
    import scipy.optimize  # noqa: F401  Its BLAS must be loaded before it can be limited.

    data = training_set(genome, genes, config.grammar, np.random.default_rng(seed))
    summary = "; ".join(f"{reason}: {count}" for reason, count in data.counts.items())
    if data.counts["used"] < FEWEST_GENES:
        raise TooFewGenes(f"training needs at least {FEWEST_GENES} usable genes ({summary})")
    log.info("Training genes (%s)", summary)

    # Sums inside BLAS would depend on its number of threads.
    with threadpool_limits(1):
        run = _Training(data.chunks(config.grammar, config.folds), config.folds, seed, threads)
        run.fit([each for each in config.features if not each.costly])
        sieve = run.sift(config.pruning) if config.pruning else None
        run.fit([each for each in config.features if each.costly])
        with progress("Training the weights"):
            problem = run.problem(run.parts, lambda features: features, explicit=True)
            weights = config.trainer.train(problem)
    return Model(
        config,
        {plugin.name: version_of(plugin) for plugin in (*config.features, config.trainer)},
        dict(zip(problem.names, weights.tolist(), strict=True)),
        sieve,
        data.longest_gene,
        data.counts,
        run.learned,
    )


@dataclass
class _Part:
    """A chunk of training sequence, as it passes through the cascade."""

    truth: Truth
    fold: int
    candidates: Candidates
    #: Those that are cross-fitted have not seen this chunk.
    features: list[Fitted] = field(default_factory=list)

    def narrow(self, step: Callable[[Sequence[Fitted], Candidates], NDArray[np.bool_]]) -> None:
        """Take a step of the sieve, keeping the true sites whatever it says."""
        kept = step(self.features, self.candidates) | self.truth.slots(self.candidates)
        self.candidates = self.candidates.keep(kept)
        self.truth.chunk.forget()


class _Training:
    def __init__(self, truths: Sequence[Truth], folds: int, seed: int, threads: int | None) -> None:
        self.folds = min(folds, len(truths))
        self.seed, self.threads = seed, threads
        self.parts = [
            _Part(truth, i % folds, find_candidates(truth.chunk)) for i, truth in enumerate(truths)
        ]
        self.learned: dict[str, Learned] = {}

    def fit(self, features: Sequence[Feature]) -> None:
        """Fit each feature on all the data and, if it is cross-fitted, without each fold."""
        if not features:
            return
        examples = [(part.fold, part.truth.examples(part.candidates)) for part in self.parts]
        everything = self.folds
        jobs = [
            (feature, held_out)
            for feature in features
            for held_out in range(
                0 if feature.cross_fit and self.folds > 1 else everything, everything + 1
            )
        ]

        def fit(job: tuple[Feature, int]) -> Learned:
            feature, held_out = job
            rng = np.random.default_rng([self.seed, zlib.crc32(feature.name.encode()), held_out])
            return feature.fit(
                [e for fold, both in examples if fold != held_out for e in both], rng
            )

        fits = {}
        with progress("Fitting features", len(jobs)) as advance:
            for (feature, held_out), learned in zip(
                jobs, ordered_map(fit, jobs, self.threads), strict=True
            ):
                fits[feature.name, held_out] = learned
                advance()
        for feature in features:
            self.learned[feature.name] = whole = fits[feature.name, everything]
            for part in self.parts:
                part.features.append(Fitted(feature, fits.get((feature.name, part.fold), whole)))
        for part in self.parts:
            part.truth.chunk.forget()

    def sift(self, pruning: Pruning) -> Sieve:
        """Train the sieve, and pass every part through it."""
        with progress("Training the sieve"):
            genes = np.cumsum([sum(map(len, part.truth.genes)) for part in self.parts])
            bases = np.cumsum([len(part.truth.chunk) for part in self.parts])
            enough = 1 + np.count_nonzero((genes < SIEVE_GENES) & (bases < SIEVE_BASES))
            sample = [_Part(**vars(part)) for part in self.parts[:enough]]
            # Floors need weights and the weights need floors, so start from the initial weights.
            self._narrow(sample, self._sieve(self._initial_site_weights(), pruning).above_floor)
            problem = self.problem(sample, sieve_features, explicit=False)
            weights = maximum_likelihood(problem, ridge=1.0)
            sieve = self._sieve(dict(zip(problem.names, weights.tolist(), strict=True)), pruning)
            self._narrow(self.parts, sieve.above_floor)
            self._narrow(self.parts, sieve.probable)
        return sieve

    def problem(
        self,
        parts: Sequence[_Part],
        select: Callable[[Sequence[Fitted]], Sequence[Fitted]],
        *,
        explicit: bool,
    ) -> TrainingProblem:
        chunks = [
            (select(part.features), build_lattice(part.candidates, explicit=explicit), part.truth)
            for part in parts
        ]
        return TrainingProblem(chunks, self.threads)

    def _narrow(
        self,
        parts: Sequence[_Part],
        step: Callable[[Sequence[Fitted], Candidates], NDArray[np.bool_]],
    ) -> None:
        list(ordered_map(lambda part: part.narrow(step), parts, self.threads))

    def _initial_site_weights(self) -> Weights:
        return {
            term.name: fitted.feature.initial_weight(term.name.partition(".")[2])
            for part in self.parts
            for true in [part.candidates.keep(part.truth.slots(part.candidates))]
            for fitted in sieve_features(part.features)
            for term in site_terms([fitted], true)
        }

    def _sieve(self, weights: Weights, pruning: Pruning) -> Sieve:
        kinds, scores = [], []
        for part in self.parts:
            true = part.candidates.keep(part.truth.slots(part.candidates))
            kinds.append(true.role[np.nonzero(true.phases)[0]] % len(Site))
            scores.append(site_scores(part.features, weights, true)[true.phases])
            part.truth.chunk.forget()
        floors = floors_for(np.concatenate(kinds), np.concatenate(scores), pruning.site_recall)
        return Sieve(weights=dict(weights), floors=tuple(floors), posterior=pruning.posterior)
