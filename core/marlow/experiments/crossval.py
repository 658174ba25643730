"""Cross-validation: repeated random splits, over training-set sizes and model files."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.data.annotation import Gene
from marlow.errors import MarlowError, file_error
from marlow.evaluation.evaluator import Evaluator, Results
from marlow.evidence.kinds import Kind
from marlow.evidence.sources import Evidence, GenomeEvidence
from marlow.experiments.sharing import share_evidence
from marlow.experiments.splits import count_genes, is_judged, padded_genes, split, whole_genes
from marlow.formats.annotation.stated_code import read_training_genes
from marlow.formats.fasta import read_entries
from marlow.formats.files import FilePath, as_text
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.lattice.strand import Chunk
from marlow.genes.model.model_file import DEFAULT_CONFIG, ModelFile, is_model_name, load_model_file
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoding import decode
from marlow.genes.training.supervised import FEWEST_GENES, LONGEST_PIECE, train_alike
from marlow.genes.training.training_set import CHUNK_BASES, TrainingSet, training_set
from marlow.journal import holding_output
from marlow.parallel import ordered_map
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import create
from marlow.progress import progress, silently
from marlow.report.results import CrossvalResults, Trial
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report

#: Conrad's. By default, those are used that leave a fifth of the genes for testing.
SIZES = (50, 100, 200, 400, 600, 800, 1000)
MOST_TRIALS = 100_000

#: The genes with all their isoforms, by sequence, strand and ID.
_Known = Mapping[tuple[str, str, str], Gene]


@holding_output("crossval", (JSON_REPORT, HTML_REPORT))
def crossval(
    genome: FilePath,
    annotation: FilePath,
    output: FilePath,
    *,
    configs: Sequence[FilePath] = (DEFAULT_CONFIG,),
    sizes: Sequence[int] | None = None,
    replicates: int = 10,
    padded: bool = False,
    evidence: Evidence | None = None,
    genetic_code: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> CrossvalResults:
    """Train each model file on `sizes` random genes, test it on the rest, and write a report.

    All models see the same splits, and each gets the kinds of evidence that it reads.
    """
    evidence, folder = evidence or Evidence(), Path(output)
    configs = configs if isinstance(configs, list | tuple) else [configs]  # type: ignore[list-item]
    models = _load(configs)
    own_files = [each for each in configs if not is_model_name(str(each))]
    inputs = [Path(each) for each in (genome, annotation, *own_files, *evidence.paths)]
    experiment = Experiment.prepared(
        genome,
        annotation,
        models,
        sizes=sizes,
        replicates=replicates,
        padded=padded,
        evidence=evidence,
        genetic_code=genetic_code,
        seed=seed,
        threads=threads,
    )
    trials = experiment.trials(experiment.families, experiment.sizes, threads)
    results = experiment.results(trials, f"Cross-validation on {Path(genome).name}", inputs, folder)
    write_report(results)
    return results


def _load(configs: Sequence[FilePath]) -> dict[str, ModelFile]:
    models = {}
    for entry in configs:
        config, name = load_model_file(entry), as_text(Path(entry).stem)
        if name in models:
            raise MarlowError(f"two model files are called '{name}'")
        models[name] = config
    return models


def _checked_sizes(
    sizes: Sequence[int] | None, data: TrainingSet, annotation: FilePath
) -> list[int]:
    genes = count_genes(data)
    # The last piece of a training set may take it past its size.
    spare = max((len(whole_genes(*each)) for each in data.pieces), default=1) - 1
    most = genes - spare - FEWEST_GENES
    if most < FEWEST_GENES:
        raise file_error(annotation, None, f"{genes} usable genes are too few to split")
    sizes = sizes or [size for size in SIZES if size <= min(0.8 * genes, most)]
    for size in sizes:
        if not FEWEST_GENES <= size <= most:
            cause = f"with {genes} usable genes, sizes go from {FEWEST_GENES} to {most}, not {size}"
            raise file_error(annotation, None, cause)
    return sorted(set(sizes)) or [min(genes // 2, most)]


@dataclass(frozen=True)
class Experiment:
    """What the trials share."""

    models: Mapping[str, ModelFile]
    shares: Mapping[str, frozenset[Kind]]
    data: TrainingSet
    evidence: GenomeEvidence
    known: _Known
    sizes: list[int]
    replicates: int
    padded: bool
    seed: int

    @classmethod
    def prepared(
        cls,
        genome: FilePath,
        annotation: FilePath,
        models: Mapping[str, ModelFile],
        *,
        sizes: Sequence[int] | None,
        replicates: int,
        padded: bool,
        evidence: Evidence,
        genetic_code: int | None,
        seed: int,
        threads: int | None,
    ) -> Self:
        """Read and check the inputs."""
        if genetic_code is not None:
            models = {name: each.with_genetic_code(genetic_code) for name, each in models.items()}
        grammars = [config.grammar for config in models.values()]
        if not grammars or any(grammar != grammars[0] for grammar in grammars):
            raise MarlowError(
                "give model files with one grammar, as it decides which genes are usable"
            )
        shares = share_evidence(models, evidence.kinds)
        assembly = Assembly.of(read_entries(genome))
        table = genetic_code or assembly.genetic_code or grammars[0].genetic_code
        genes, table = read_training_genes(
            annotation, assembly.sequences, table, forced=bool(genetic_code)
        )
        models = {name: config.with_genetic_code(table) for name, config in models.items()}
        grammar = next(iter(models.values())).grammar
        flagged, rng = assembly.flagged(genes), np.random.default_rng(seed)
        data = training_set(assembly.searched, flagged, grammar, rng, longest=LONGEST_PIECE)
        if padded:
            data = padded_genes(data, assembly.searched, genes)
        sizes = _checked_sizes(sizes, data, annotation)
        if not 0 < len(models) * len(sizes) * replicates <= MOST_TRIALS:
            raise MarlowError(f"models x sizes x replicates must be between 1 and {MOST_TRIALS:,}")
        known: _Known = {(gene.seqid, gene.strand, gene.id): gene for gene in genes}
        read = evidence.read(assembly.sequences, threads, table)
        return cls(models, shares, data, read, known, sizes, replicates, padded, seed)

    @property
    def families(self) -> list[list[str]]:
        """The models, with those together that differ only in their trainer."""
        families = defaultdict(list)
        for name, config in self.models.items():
            families[config.model_dump_json(exclude={"trainer", "description"})].append(name)
        return list(families.values())

    def trials(
        self, families: Sequence[Sequence[str]], sizes: Sequence[int], threads: int | None
    ) -> list[Trial]:
        """Every replicate of these models and sizes."""
        jobs = list(product(families, sizes, range(self.replicates)))
        trials = []
        with progress("Training and testing", len(jobs)) as advance:
            for some in ordered_map(self._on_one_split, jobs, threads, fork=True):
                trials += some
                advance()
        return trials

    def results(
        self, trials: Sequence[Trial], title: str, inputs: list[Path], folder: Path
    ) -> CrossvalResults:
        names = list(self.models)
        return CrossvalResults(
            title=title,
            version=version("marlow"),
            seed=self.seed,
            inputs=inputs,
            folder=folder,
            padded=self.padded,
            genes=count_genes(self.data),
            sizes=self.sizes,
            replicates=self.replicates,
            configs={name: each.model_dump(mode="json") for name, each in self.models.items()},
            evidence={name: sorted(kinds) for name, kinds in self.shares.items()},
            trials=sorted(trials, key=lambda t: (names.index(t.model), t.size, t.replicate)),
        )

    def _on_one_split(self, job: tuple[Sequence[str], int, int]) -> list[Trial]:
        family, size, replicate = job
        configs, kinds = [self.models[name] for name in family], self.shares[family[0]]
        projection = self.evidence.projection if "alignments" in kinds else None
        evidence = replace(self.evidence, kinds=kinds, projection=projection)
        data = self.data.informed(evidence, configs[0].features)
        training, test = split(data, size, np.random.default_rng([self.seed, 2, replicate]))
        trials = []
        with silently():
            started = time.thread_time()
            models = train_alike(training, configs, self.seed + replicate)
            shared_seconds = time.thread_time() - started
            for name in family:
                started = time.thread_time()
                model = next(models)
                trial = Trial(
                    model=name,
                    size=size,
                    replicate=replicate,
                    training_cpu_seconds=shared_seconds + time.thread_time() - started,
                    training_genes=count_genes(training),
                    test_genes=count_genes(test),
                    training=self._accuracy(model, training),
                    test=self._accuracy(model, test),
                    weights=model.weights,
                )
                trials.append(trial)
        return trials

    def _accuracy(self, model: Model, data: TrainingSet) -> dict[str, float]:
        reference, predicted = [], []
        bases = sum(len(piece.letters) for piece, _ in data.pieces)
        count = min(-(-bases // CHUNK_BASES), len(data.pieces))
        for group in (data.pieces[i::count] for i in range(count)):
            with threadpool_limits(1):
                parses = decode(model, Chunk([piece for piece, _ in group], model.config.grammar))
            for (piece, genes), found in zip(group, parses, strict=True):
                whole = whole_genes(piece, genes)
                reference += [self.known[gene.seqid, gene.strand, gene.id] for gene in whole]
                predicted += [gene for gene in found if is_judged(gene, piece, genes)]
        (name,) = default_plugins("crossval")
        judge = create(Evaluator, name)  # type: ignore[type-abstract]
        verdict = judge.evaluate(Results(reference, predicted))
        assert verdict, "it has both sets of genes"
        return verdict.metrics
