"""Turning the results in a journal back into those of a report."""

from collections.abc import Collection
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from marlow.evaluation.evaluator import Evaluation
from marlow.journal import Journal
from marlow.pipeline.run_file import GeneModel, short_name
from marlow.pipeline.steps import Steps
from marlow.pipeline.tasks import task_name
from marlow.report.results import (
    BenchmarkResults,
    ModelResults,
    Prediction,
    RnaResults,
    ScanReport,
    Seconds,
)


def recall(steps: Steps, journal: Journal, failed: Collection[str]) -> dict[str, Any]:
    """The fields of `RunResults` that tasks produce, whether in this run or an earlier one."""
    plan = steps.plan

    def result(kind: Any, *subject: str) -> Any:
        return _restored(kind, journal.result(task_name(*subject)))

    def prediction(genome: str, model: str) -> Prediction:
        found: Prediction = result(Prediction, "predict", genome, model)
        if not plan.targets[genome].can_be_judged:
            return found
        return replace(found, evaluations=result(dict[str, Evaluation], "evaluate", genome, model))

    def model_results(entry: GeneModel) -> ModelResults:
        model = steps.model(entry)
        return ModelResults(
            name=entry.name,
            config=model.config.model_dump(mode="json"),
            genetic_code=model.genetic_code,
            weights=model.weights,
            training=model.training,
            training_seconds=result(Seconds, "train", entry.name) if entry in plan.models else None,
            prediction=prediction("", entry.name) if plan.genome else None,
            evidence=model.evidence,
        )

    alignments, tools = (plan.rna.alignments, plan.rna.tools) if plan.rna else ([], [])
    return {
        "models": [model_results(entry) for entry in plan.gene_models],
        "genomes": {
            name: {model.name: prediction(name, model.name) for model in plan.gene_models}
            for name in plan.genomes
            if name not in failed
        },
        "rna": [
            result(RnaResults, "score", short_name(alignment), tool.name)
            for alignment in alignments
            for tool in tools
        ],
        "rna_benchmarks": {
            each.name: result(BenchmarkResults, "benchmark", each.name)
            for each in plan.rna_benchmarks
        },
        "rna_scans": {each.name: result(ScanReport, "scan", each.name) for each in plan.rna_scans},
    }


def _restored(kind: Any, value: Any) -> Any:
    """Unlike pydantic, this leaves a count among floats whole, which is how reports print it."""
    parts = get_args(kind)
    if kind is Path:
        return Path(value)
    if isinstance(kind, type) and (is_dataclass(kind) or issubclass(kind, tuple)):
        hints = get_type_hints(kind)
        fields = value if isinstance(value, dict) else dict(zip(hints, value, strict=True))
        return kind(**{name: _restored(hint, fields[name]) for name, hint in hints.items()})
    if get_origin(kind) is tuple:
        return tuple(value)
    if isinstance(value, dict) and len(parts) == 2:
        return {name: _restored(parts[1], each) for name, each in value.items()}
    if isinstance(value, list) and len(parts) == 1:
        return [_restored(parts[0], each) for each in value]
    return value
