"""What a command found. Its function returns this, and its JSON report holds the same fields."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from marlow.evaluation.evaluator import Evaluation
from marlow.formats.json_values import plain_values
from marlow.report.findings import Finding
from marlow.report.locus_drawing import LocusDrawing
from marlow.rna.scan.results import Locus, ScanCounts


@dataclass
class Seconds:
    """How long a step took: on the clock, and summed over threads."""

    wall: float = 0.0
    cpu: float = 0.0


@dataclass(frozen=True)
class Prediction:
    """One model's genes on the run's genome."""

    genes: int
    seconds: Seconds
    #: By evaluator; empty without a reference or transcripts. Of a whole annotation, its sections.
    evaluations: dict[str, Evaluation]
    #: The kinds of evidence that the model was given.
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelResults:
    """One gene model, and how it did."""

    name: str
    config: dict[str, Any]
    genetic_code: int
    weights: dict[str, float]
    #: The counts of genes used and masked in training, by reason.
    training: dict[str, int]
    #: None for a model that was trained before this run.
    training_seconds: Seconds | None
    prediction: Prediction | None
    #: The kinds of evidence that it was trained with.
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True)
class RnaResults:
    """One tool's scores on one alignment."""

    alignment: str
    tool: str
    blocks: int
    scored: int
    median: float
    highest: float
    #: A histogram of the scores.
    bin_edges: list[float]
    bin_counts: list[int]
    seconds: Seconds


@dataclass(frozen=True)
class ToolWork:
    """One ncRNA tool's part in a benchmark."""

    name: str
    package: str
    options: dict[str, Any]
    #: Real alignments without a score.
    unscored: int
    #: Inside Marlow; an outside program's time is not counted.
    cpu_seconds: float


@dataclass(frozen=True)
class BenchmarkResults:
    """A whole ncRNA benchmark, as `marlow.benchmark_rna` returns it."""

    title: str
    version: str
    seed: int
    inputs: list[Path]
    folder: Path
    blocks: int
    families: int
    #: Counts of blocks, by reason.
    left_out: dict[str, int]
    #: Blocks of families that the shipped tools may have been trained on.
    open_to_training: int
    #: For each block and shuffle.
    controls: int
    #: The mean fraction of bases changed, by shuffle.
    changed: dict[str, float]
    #: The mean fraction of its dinucleotides that a control's worst row lost, by shuffle.
    drift: dict[str, float]
    tools: list[ToolWork]
    evaluations: dict[str, Evaluation]


@dataclass(frozen=True)
class PlacedLocus:
    """A locus, and the known RNA or the kind of region that it lies in."""

    locus: Locus
    lies_in: str


@dataclass(frozen=True)
class ScanReport:
    """The report of a scan for structured RNA."""

    title: str
    version: str
    seed: int
    inputs: list[Path]
    folder: Path
    outputs: list[str]
    #: The first calls the loci.
    tools: tuple[str, ...]
    controls: int
    max_qvalue: float
    counts: ScanCounts
    #: How many are within `max_qvalue`.
    loci: int
    best: list[PlacedLocus]
    evaluations: dict[str, Evaluation]


@dataclass(frozen=True)
class ProjectGenome:
    """One of several genomes that were annotated together."""

    bases: int
    sequences: int
    #: The close genome whose model it took, if any, and the share of its words that that one has.
    leader: str
    shared_words: float | None
    #: Whether the leader's genes were carried over too.
    follows: bool
    #: The verdict on its assembly, if that has too many.
    frameshifts: Finding | None = None
    #: Among its peers, the groups that are `missing`, `private`, of `other_length` or `duplicated`.
    counts: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class ProjectResults:
    """How genomes that were annotated together compare."""

    genomes: dict[str, ProjectGenome]
    #: How many groups of orthologues are in one genome, in two, and so on.
    groups: list[int]
    #: The topic of each is a genome that stands out.
    odd: list[Finding]


@dataclass(frozen=True)
class RunResults:
    """A whole run."""

    title: str
    description: str
    version: str
    seed: int
    threads: int
    inputs: list[Path]
    folder: Path
    #: Relative to `folder`.
    outputs: list[Path]
    #: The package and version behind each plugin, by kind and name.
    plugins: dict[str, str]
    models: list[ModelResults]
    rna: list[RnaResults]
    rna_benchmarks: dict[str, BenchmarkResults] = field(default_factory=dict)
    rna_scans: dict[str, ScanReport] = field(default_factory=dict)
    #: For a run file with `genomes`: by genome, then by model.
    genomes: dict[str, dict[str, Prediction]] = field(default_factory=dict)
    #: The cause, by genome.
    failed: dict[str, str] = field(default_factory=dict)
    crossval: "CrossvalResults | None" = None
    project: ProjectResults | None = None


@dataclass(frozen=True)
class Trial:
    """One model, trained and tested on one split."""

    model: str
    size: int
    replicate: int
    #: Continuous sequence comes in pieces of several genes, so this may exceed `size` a little.
    training_genes: int
    test_genes: int
    #: Burset and Guigó's measures, on the training genes and on the test genes.
    training: dict[str, float]
    test: dict[str, float]
    weights: dict[str, float]
    training_cpu_seconds: float


@dataclass(frozen=True)
class CrossvalResults:
    """A whole cross-validation, as `marlow.crossval` returns it."""

    title: str
    version: str
    seed: int
    inputs: list[Path]
    folder: Path
    padded: bool
    #: How many genes there were to split.
    genes: int
    #: Ascending.
    sizes: list[int]
    replicates: int
    #: By model: its model file, and the kinds of evidence that it was given.
    configs: dict[str, dict[str, Any]]
    evidence: dict[str, list[str]]
    trials: list[Trial]


@dataclass(frozen=True)
class RnaScreen:
    """The scan of an annotation's alignments."""

    alignment: Path
    #: Its own page, relative to the annotation's folder.
    report: str
    windows: int
    max_qvalue: float
    loci: int


@dataclass(frozen=True)
class AnnotationReport:
    """A genome's annotation, as `marlow.annotate` returns it."""

    title: str
    version: str
    seed: int
    inputs: list[Path]
    folder: Path
    #: Relative to `folder`.
    outputs: list[str]
    genetic_code: int
    genes: int
    #: By the title of their section.
    evaluations: dict[str, Evaluation]
    description: str = ""
    #: Where the model came from.
    model: str = ""
    self_trained: bool = False
    #: Whether the genes were compared with a reference.
    judged: bool = False
    loci: list[LocusDrawing] = field(default_factory=list)
    #: IDs that were asked for, and that no gene has.
    not_drawn: list[str] = field(default_factory=list)
    rna: list[RnaScreen] = field(default_factory=list)
    #: What each sequence is that is not nuclear.
    foreign: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def as_json(value: object) -> str:
    """Strict JSON, so NaN becomes null."""
    return json.dumps(plain_values(value, finite=True), indent=2, ensure_ascii=False)
