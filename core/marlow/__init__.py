"""Marlow annotates genomes: protein-coding genes and structured RNA.

Each command is a function here. They are imported on first use, so that start-up stays quick.
"""

from typing import TYPE_CHECKING

from marlow.errors import MarlowError
from marlow.lazy import on_first_use

__all__ = [
    "Annotation",
    "Evidence",
    "MarlowError",
    "Model",
    "annotate",
    "benchmark_rna",
    "cluster",
    "convert",
    "crossval",
    "demo",
    "diff",
    "dry_run",
    "evaluate",
    "extract",
    "find_repeats",
    "json_schema",
    "list_models",
    "list_plugins",
    "predict",
    "pretrain",
    "read_annotation",
    "run",
    "scan_rna",
    "score_rna",
    "shuffle",
    "train",
    "validate",
]

if TYPE_CHECKING:
    from marlow.data.annotation import Annotation
    from marlow.evaluation.accuracy import evaluate
    from marlow.evaluation.versions import diff
    from marlow.evidence.sources import Evidence
    from marlow.experiments.crossval import crossval
    from marlow.experiments.rna_benchmark import benchmark as benchmark_rna
    from marlow.experiments.rna_scan import scan_rna
    from marlow.formats.annotation.reading import read_annotation
    from marlow.formats.annotation.validation import validate
    from marlow.formats.annotation.writing import convert
    from marlow.genes.model.shipped import list_models
    from marlow.genes.model.trained import Model
    from marlow.genes.prediction.predicting import predict
    from marlow.genes.training.supervised import train
    from marlow.parallel.clusters import cluster
    from marlow.plugin.registry import list_plugins
    from marlow.pretraining.running import pretrain
    from marlow.rna.alignment.extraction import extract
    from marlow.rna.scoring import score as score_rna
    from marlow.rna.shuffle.shuffling import shuffle
    from marlow.runs.arguments import annotate, find_repeats
    from marlow.runs.running import demo, dry_run, run
    from marlow.runs.schemas import json_schema
else:
    __getattr__ = on_first_use(__name__, __file__, __all__)

    def __dir__() -> list[str]:
        return __all__
