"""The steps of a run: each calls a public function, and records its time and results."""

import csv
import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from marlow.experiments.rna_benchmark import benchmark
from marlow.experiments.rna_scan import scan_and_report
from marlow.formats.files import read_text
from marlow.genes.evaluation import evaluate
from marlow.genes.model import Model
from marlow.genes.prediction import predict
from marlow.genes.training import train
from marlow.pipeline.layout import Layout
from marlow.pipeline.run_file import GeneModel, Genome, RnaBenchmark, RnaScan, RunFile, short_name
from marlow.report.results import (
    BenchmarkResults,
    ModelResults,
    Prediction,
    RnaResults,
    ScanReport,
    Seconds,
)
from marlow.rna.extraction import extract
from marlow.rna.labels import write_feature_classes
from marlow.rna.scoring import score
from marlow.rna.selection import write_within
from marlow.rna.tool import RnaTool

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Steps:
    """What the steps of one run share."""

    plan: RunFile
    layout: Layout
    seed: int
    threads: int

    def find_genes(self, entry: GeneModel) -> ModelResults:
        """Train a model if it is not trained yet, and apply it to the genome if there is one."""
        model, seconds = self._trained(entry)
        genome = self.plan.genome
        return ModelResults(
            name=entry.name,
            config=model.config.model_dump(mode="json"),
            genetic_code=model.genetic_code,
            weights=model.weights,
            training=model.training,
            training_seconds=seconds,
            prediction=self._predict(entry.name, model, genome) if genome else None,
            evidence=model.evidence,
        )

    def score_rna(self, alignment: Path, tool: RnaTool) -> RnaResults:
        """Score an alignment, and summarise the scores."""
        output = self.layout.scores(alignment, tool.name)
        with _timed(f"{tool.name}: scoring {alignment.name}") as seconds:
            score(alignment, output, tool=tool, seed=self.seed, threads=self.threads)
        with read_text(output) as stream:
            rows = csv.DictReader(stream, delimiter="\t")
            scores = np.fromiter((float(row["score"]) for row in rows), float)
        finite = scores[np.isfinite(scores)]
        counts, edges = np.histogram(finite, "sturges")
        return RnaResults(
            alignment=short_name(alignment),
            tool=tool.name,
            blocks=len(scores),
            scored=len(finite),
            median=float(np.median(finite)) if len(finite) else math.nan,
            highest=float(finite.max()) if len(finite) else math.nan,
            bin_edges=edges.tolist(),
            bin_counts=counts.tolist(),
            seconds=seconds,
        )

    def benchmark_rna(self, entry: RnaBenchmark) -> BenchmarkResults:
        """Benchmark the tools on an alignment, or on the features cut from it."""
        alignment, classes = entry.alignment, entry.classes
        if features := entry.extract:
            alignment, classes = self.layout.extracted(entry.name)
            extract(
                entry.alignment,
                features.annotation,
                alignment,
                types=features.types,
                reference=entry.reference,
            )
            write_feature_classes(alignment, classes)
        return benchmark(
            alignment,
            self.layout.benchmark(entry.name),
            classes=classes,
            tools=entry.tools,
            evaluators=entry.evaluators,
            n=entry.controls,
            rows=entry.rows,
            sample=entry.sample,
            held_out=entry.held_out,
            reference=entry.reference,
            seed=self.seed,
            threads=self.threads,
        )

    def scan_rna(self, entry: RnaScan, models: list[ModelResults]) -> ScanReport:
        """Scan an alignment, and compare it with its annotation or the first model's genes."""
        alignment, annotation = entry.alignment, entry.annotation
        if not annotation and models and models[0].prediction and models[0].prediction.genes:
            annotation = self.layout.genes(models[0].name)
        if entry.within:
            alignment = self.layout.selected(entry.name)
            write_within(entry.alignment, entry.reference, entry.within, alignment)
        _, report = scan_and_report(
            alignment,
            self.layout.scan(entry.name),
            annotation,
            tool=entry.tools,
            **entry.model_dump(include={"window", "step", "controls", "max_qvalue", "reference"}),
            seed=self.seed,
            threads=self.threads,
        )
        return report

    def _trained(self, entry: GeneModel) -> tuple[Model, Seconds | None]:
        if isinstance(entry.source, Model):
            return entry.source, None
        training = self.plan.training
        assert training, "the run file's checks guarantee it"
        with _timed(f"{entry.name}: training") as seconds:
            model = train(
                training.sequence,
                training.annotation,
                config=entry.source,
                evidence=training.evidence(entry.source.reads),
                genetic_code=training.genetic_code,
                seed=self.seed,
                threads=self.threads,
            )
        model.save(self.layout.model(entry.name))
        return model, seconds

    def _predict(self, name: str, model: Model, genome: Genome) -> Prediction:
        genes, proteins = self.layout.genes(name), self.layout.proteins(name)
        untrained = [each.needs for each in model.config.features if each.untrained_weights()]
        evidence = genome.evidence([*model.evidence, *filter(None, untrained)])
        kinds = tuple(sorted(evidence.kinds))
        for kind in sorted((genome.evidence().kinds & model.config.reads) - evidence.kinds):
            _log.warning("%s: was trained without %s, and so predicts without them", name, kind)
        with _timed(f"{name}: predicting") as seconds:
            count = predict(
                genome.sequence,
                model,
                genes,
                evidence=evidence,
                proteins=proteins,
                threads=self.threads,
            )
        if not (genome.reference or genome.transcripts):
            return Prediction(count, seconds, {}, kinds)
        evaluations = evaluate(
            genome.reference,
            genes,
            genome=genome.sequence,
            transcripts=genome.transcripts,
            evaluators=self.plan.evaluators,
            genetic_code=model.genetic_code,
        )
        return Prediction(count, seconds, evaluations, kinds)


@contextmanager
def _timed(step: str) -> Iterator[Seconds]:
    """Announce a step. The seconds are filled in when it ends."""
    _log.info("%s", step)
    seconds, wall, cpu = Seconds(), time.perf_counter(), time.process_time()
    yield seconds
    seconds.wall, seconds.cpu = time.perf_counter() - wall, time.process_time() - cpu
