"""The steps of a run: each calls a public function, and records its time and results."""

import csv
import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from marlow.evaluation.accuracy import evaluate
from marlow.evaluation.evaluator import Evaluation
from marlow.experiments.rna_benchmark import benchmark
from marlow.experiments.rna_scan import scan_and_report
from marlow.formats.files import read_text
from marlow.genes.model.trained import Model
from marlow.genes.prediction.predicting import predict
from marlow.genes.training.supervised import train
from marlow.pipeline.layout import Layout
from marlow.pipeline.run_file import GeneModel, RnaBenchmark, RnaScan, RunFile, short_name
from marlow.plugin.registry import description_of
from marlow.report.results import (
    BenchmarkResults,
    Prediction,
    RnaResults,
    ScanReport,
    Seconds,
)
from marlow.rna.alignment.extraction import extract
from marlow.rna.alignment.selection import sequences_of, write_within
from marlow.rna.benchmark.labels import write_feature_classes
from marlow.rna.scoring import score
from marlow.rna.tool import RnaTool

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Steps:
    """What the steps of one run share."""

    plan: RunFile
    layout: Layout
    seed: int
    threads: int

    def model(self, entry: GeneModel) -> Model:
        """A trained model, or one that this run has trained."""
        if isinstance(entry.source, Model):
            return entry.source
        return Model.load(self.layout.model(entry.name))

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

    def scan_rna(self, entry: RnaScan) -> ScanReport:
        """Scan an alignment, and compare it with its annotation or the first model's genes."""
        alignment, annotation = entry.alignment, entry.annotation
        if not annotation and self.plan.genome:
            genes, proteins = self.layout.predicted("", self.plan.gene_models[0].name)
            annotation = genes if proteins.stat().st_size else None  # There may be no genes.
        if entry.within:
            alignment = self.layout.selected(entry.name)
            write_within(entry.alignment, entry.reference, entry.within, alignment)
        _, report = scan_and_report(
            alignment,
            self.layout.scan(entry.name),
            annotation,
            sequences=sequences_of(entry.within),
            tool=entry.tools,
            **entry.model_dump(include={"window", "step", "controls", "max_qvalue", "reference"}),
            seed=self.seed,
            threads=self.threads,
        )
        return report

    def train(self, entry: GeneModel) -> Seconds:
        """Train a model file, and save the model."""
        assert not isinstance(entry.source, Model), "only model files are trained"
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
        return seconds

    def predict(self, target: str, entry: GeneModel) -> Prediction:
        """Apply a model to the genome of this name."""
        genome, model = self.plan.targets[target], self.model(entry)
        genes, proteins = self.layout.predicted(target, entry.name)
        name = f"{target}/{entry.name}" if target else entry.name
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
                gtf_copy=self.layout.gtf(target, entry.name) if genome.gtf else None,
                locus_tag=genome.locus_tag,
                threads=self.threads,
            )
        return Prediction(count, seconds, {}, kinds)

    def evaluate(self, target: str, entry: GeneModel) -> dict[str, Evaluation]:
        """Judge a model's genes on the genome of this name."""
        genome = self.plan.targets[target]
        genes, _ = self.layout.predicted(target, entry.name)
        verdicts = evaluate(
            genome.reference,
            genes,
            genome=genome.sequence,
            transcripts=genome.transcripts,
            evaluators=self.plan.evaluators,
            genetic_code=self.model(entry).genetic_code,
            allow_empty=True,  # A model may find no gene.
        )
        about = {each.name: description_of(type(each)) for each in self.plan.evaluators}
        return {name: replace(v, summary=v.summary or about[name]) for name, v in verdicts.items()}


@contextmanager
def _timed(step: str) -> Iterator[Seconds]:
    """Announce a step. The seconds are filled in when it ends."""
    _log.info("%s", step)
    seconds, wall, cpu = Seconds(), time.perf_counter(), time.process_time()
    yield seconds
    seconds.wall, seconds.cpu = time.perf_counter() - wall, time.process_time() - cpu
