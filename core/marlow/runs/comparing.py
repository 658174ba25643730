"""The steps that a comparing run file's keys stand for. Each calls a public function."""

import csv
import math
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from marlow.evaluation.accuracy import evaluate
from marlow.evaluation.evaluator import Evaluation, Evaluator
from marlow.experiments import rna_benchmark, rna_scan
from marlow.experiments.rna_benchmark import benchmark
from marlow.experiments.rna_scan import scan_and_report
from marlow.formats.annotation.reading import read_some_genes
from marlow.formats.annotation.regions import read_regions
from marlow.formats.fasta import read_genome
from marlow.formats.files import read_text
from marlow.genes.model.trained import Model
from marlow.genes.training.supervised import sharing_sieves, train
from marlow.pipeline.options import GeneModel, ModelFileOption, short_name
from marlow.pipeline.step import Run, Shared, Step, Task
from marlow.plugin.registry import choose, description_of
from marlow.pretraining.step import Pretraining
from marlow.report.results import (
    BenchmarkResults,
    ModelResults,
    Prediction,
    RnaResults,
    ScanReport,
    Seconds,
)
from marlow.rna.alignment.blocks import Source, reference_first
from marlow.rna.alignment.extraction import extract
from marlow.rna.benchmark.labels import labelled, write_feature_classes
from marlow.rna.scan.selection import Selection
from marlow.rna.scoring import score
from marlow.rna.tool import RnaTool
from marlow.runs.applying import ApplyModel, check_evidence, timed
from marlow.runs.common_keys import Genome, Sequenced
from marlow.runs.run_file import RnaBenchmark, RnaScan, RunFile, Training


def tasks_of(plan: RunFile) -> Iterator[Task]:
    """Models are called `model NAME`, and their genes `genes GENOME/NAME`."""
    if plan.pretrain:
        yield Task.of(Pretraining(pretrain=plan.pretrain, start_from=plan.start_from))
    for model in [] if plan.crossval else plan.models:
        assert plan.training, "the run file's checks guarantee it"
        step = Train(model=model, training=plan.training, code=plan.code_of(model))
        yield Task(f"train {model.name}", step, gives=[f"model {model.name}"], inputs="training")
    for target, genome in plan.targets.items():
        for model in plan.gene_models:
            label = f"{target}/{model.name}" if target else model.name
            needs, genes = [f"model {model.name}"], [f"genes {label}"]
            alone = genome.model_copy(update={"reference": None})
            predicting = ApplyModel(genome=alone, target=target, model=model.name)
            yield Task(f"predict {label}", predicting, needs, genes, (), target, f"genome {target}")
            if genome.can_be_judged:
                code = plan.code_of(model)
                judging = Evaluate(
                    genome=genome, label=label, evaluators=plan.evaluators, code=code
                )
                yield Task(f"evaluate {label}", judging, genes, (), (), target, f"genes {target}")
    for alignment in plan.rna.alignments if plan.rna else []:
        for tool in plan.rna.tools if plan.rna else []:
            scoring = Score(alignment=alignment, tool=tool)
            yield Task(f"score {short_name(alignment)}/{tool.name}", scoring, inputs=str(alignment))
    for each in plan.rna_benchmarks:
        yield Task(f"benchmark {each.name}", Benchmark(entry=each))
    for scan in plan.rna_scans:
        own = None if scan.annotation else plan.genome
        first = plan.gene_models[0].name if own else ""
        scanning = Scan(entry=scan, genome=own.sequence if own else None, model=first)
        yield Task(f"scan {scan.name}", scanning, [f"genes {first}"] if own else [])


def results_of(plan: RunFile, shared: Shared, failed: Collection[str]) -> dict[str, Any]:
    """The fields of `RunResults` that steps give."""
    values, facts = shared.values, shared.facts

    def prediction(label: str) -> Prediction:
        found: Prediction = facts[f"prediction {label}"]
        return replace(found, evaluations=facts.get(f"verdicts {label}", {}))

    models = [
        ModelResults(
            name=entry.name,
            config=model.config.model_dump(mode="json"),
            genetic_code=model.genetic_code,
            weights=model.weights,
            training=model.training,
            training_seconds=facts.get(f"training {entry.name}"),
            prediction=prediction(entry.name) if plan.genome else None,
            evidence=model.evidence,
        )
        for entry in plan.gene_models
        for model in [values[f"model {entry.name}"].trained]
    ]
    genomes = {
        name: {model.name: prediction(f"{name}/{model.name}") for model in plan.gene_models}
        for name in plan.genomes
        if name not in failed
    }
    rna: dict[str, Any] = {
        key: facts[key] for key in ("rna_benchmarks", "rna_scans") if key in facts
    }
    return {"models": models, "genomes": genomes, "rna": facts.get("rna", []), **rna}


class Train(Step):
    name = "train"

    model: ModelFileOption
    training: Training
    code: int

    def outputs(self, run: Run) -> list[str]:
        return [f"models/{self.model.name}.marlow"]

    def check(self, run: Run) -> None:
        _check_genes(self.training, self.training.annotation, self.code)
        check_evidence(self.training)

    def compute(self, run: Run) -> Seconds:
        sieves = run.facts.setdefault("sieves", {})
        with timed(f"{self.model.name}: training") as seconds, sharing_sieves(sieves):
            model = train(
                self.training.sequence,
                self.training.annotation,
                config=self.model.config,
                evidence=self.training.evidence(self.model.config.reads),
                genetic_code=self.training.genetic_code,
                seed=run.seed,
                threads=run.threads,
            )
        model.save(run.folder / self.outputs(run)[0])
        return seconds

    def apply(self, run: Run, result: Seconds) -> None:
        name, [file] = self.model.name, self.outputs(run)
        run[f"model {name}"] = GeneModel(name, Model.load(run.file(file)), run.folder / file)
        run.facts[f"training {name}"] = result


class Evaluate(Step):
    name = "evaluate"

    genome: Genome
    label: str
    evaluators: list[Annotated[Evaluator, choose(Evaluator)]]
    code: int

    def check(self, run: Run) -> None:
        if self.genome.reference:
            _check_genes(self.genome, self.genome.reference, self.code)

    def compute(self, run: Run) -> dict[str, Evaluation]:
        verdicts = evaluate(
            self.genome.reference,
            genes := run[f"genes {self.label}"],
            genome=self.genome.sequence,
            transcripts=self.genome.evidence().transcripts,
            evaluators=self.evaluators,
            genetic_code=genes.genetic_code,
            allow_empty=True,  # A model may find no gene.
        )
        about = {each.name: description_of(type(each)) for each in self.evaluators}
        return {name: replace(v, summary=v.summary or about[name]) for name, v in verdicts.items()}

    def apply(self, run: Run, result: dict[str, Evaluation]) -> None:
        run.facts[f"verdicts {self.label}"] = result


class Score(Step):
    name = "score"

    alignment: Path
    tool: Annotated[RnaTool, choose(RnaTool)]

    def outputs(self, run: Run) -> list[str]:
        return [f"rna/{short_name(self.alignment)}.{self.tool.name}.tsv"]

    def check(self, run: Run) -> None:
        deque(reference_first(self.alignment, None), maxlen=0)

    def compute(self, run: Run) -> RnaResults:
        alignment, tool, output = self.alignment, self.tool, run.folder / self.outputs(run)[0]
        with timed(f"{tool.name}: scoring {alignment.name}") as seconds:
            score(alignment, output, tool=tool, seed=run.seed, threads=run.threads)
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

    def apply(self, run: Run, result: RnaResults) -> None:
        run.facts.setdefault("rna", []).append(result)


class Benchmark(Step):
    name = "benchmark"

    entry: RnaBenchmark

    def outputs(self, run: Run) -> list[str]:
        extracted = [f"{self.entry.name}.features.maf", "classes.tsv"] if self.entry.extract else []
        return [f"benchmarks/{self.entry.name}/{n}" for n in (*extracted, *rna_benchmark.OUTPUTS)]

    def check(self, run: Run) -> None:
        entry = self.entry
        deque(labelled(reference_first(entry.alignment, entry.reference), entry.classes), maxlen=0)
        if entry.extract:
            read_regions(entry.extract.annotation, entry.extract.types)

    def compute(self, run: Run) -> BenchmarkResults:
        entry, paths = self.entry, [run.folder / name for name in self.outputs(run)]
        alignment, classes = entry.alignment, entry.classes
        if features := entry.extract:
            alignment, classes = paths[:2]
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
            paths[0].parent,
            classes=classes,
            tools=entry.tools,
            evaluators=entry.evaluators,
            n=entry.controls,
            rows=entry.rows,
            sample=entry.sample,
            held_out=entry.held_out,
            reference=entry.reference,
            seed=run.seed,
            threads=run.threads,
        )

    def apply(self, run: Run, result: BenchmarkResults) -> None:
        run.facts.setdefault("rna_benchmarks", {})[self.entry.name] = result


class Scan(Step):
    name = "scan"

    entry: RnaScan
    #: Without an annotation, the scan is compared with this model's genes on this genome.
    genome: Path | None
    model: str

    def outputs(self, run: Run) -> list[str]:
        return [f"scans/{self.entry.name}/{name}" for name in rna_scan.OUTPUTS]

    @property
    def _sources(self) -> list[Source]:
        return [Source(path, self.entry.reference) for path in self.entry.alignment]

    def check(self, run: Run) -> None:
        scan = self.entry
        Selection(scan.within).require_met(self._sources)
        if scan.annotation:
            names = (each.seqid for each in read_some_genes(scan.annotation))
            rna_scan.require_annotated(self._sources, str(scan.annotation), names)
        elif self.genome:
            names = (name for name, _ in read_genome(self.genome))
            rna_scan.require_annotated(self._sources, str(self.genome), names)

    def compute(self, run: Run) -> ScanReport:
        entry, genes = self.entry, run[f"genes {self.model}"] if self.model else ()
        _, report = scan_and_report(
            self._sources,
            (run.folder / self.outputs(run)[0]).parent,
            run.folder / f"genes/{self.model}.gff3" if genes else entry.annotation,
            genes,
            tool=entry.tools if "tools" in entry.model_fields_set else None,
            **entry.model_dump(include={"window", "step", "controls", "max_qvalue", "within"}),
            seed=run.seed,
            threads=run.threads,
        )
        return report

    def apply(self, run: Run, result: ScanReport) -> None:
        run.facts.setdefault("rna_scans", {})[self.entry.name] = result


def _check_genes(part: Sequenced, genes: Path, code: int) -> None:
    evaluate(genes, genes, genome=part.sequence, evaluators=[], genetic_code=code)
