"""Where a run puts each output."""

from dataclasses import dataclass
from pathlib import Path

from marlow.experiments import rna_benchmark, rna_scan
from marlow.pipeline.run_file import RunFile, short_name
from marlow.report.writing import HTML_REPORT, JSON_REPORT


@dataclass(frozen=True)
class Layout:
    """The paths under a run's folder."""

    folder: Path

    def model(self, name: str) -> Path:
        return self.folder / "models" / f"{name}.marlow"

    def genes(self, model: str) -> Path:
        return self.folder / "genes" / f"{model}.gff3"

    def proteins(self, model: str) -> Path:
        return self.folder / "proteins" / f"{model}.faa"

    def scores(self, alignment: Path, tool: str) -> Path:
        return self.folder / "rna" / f"{short_name(alignment)}.{tool}.tsv"

    def benchmark(self, name: str) -> Path:
        return self.folder / "benchmarks" / name

    def extracted(self, name: str) -> tuple[Path, Path]:
        """A benchmark's alignments of features, and their classes."""
        return self.benchmark(name) / f"{name}.features.maf", self.benchmark(name) / "classes.tsv"

    def scan(self, name: str) -> Path:
        return self.folder / "scans" / name

    def selected(self, name: str) -> Path:
        """The part of an alignment that a scan is restricted to."""
        return self.scan(name) / f"{name}.part.maf"

    def outputs(self, plan: RunFile) -> list[Path]:
        """Every file that the run writes."""
        paths = [self.model(model.name) for model in plan.models]
        if plan.genome:
            paths += [self.genes(model.name) for model in plan.gene_models]
            paths += [self.proteins(model.name) for model in plan.gene_models]
        if rna := plan.rna:
            paths += [self.scores(each, tool.name) for each in rna.alignments for tool in rna.tools]
        for each in plan.rna_benchmarks:
            paths += self.extracted(each.name) if each.extract else ()
            paths += [self.benchmark(each.name) / name for name in rna_benchmark.OUTPUTS]
        for scan in plan.rna_scans:
            paths += [self.selected(scan.name)] if scan.within else []
            paths += [self.scan(scan.name) / name for name in rna_scan.OUTPUTS]
        return [*paths, self.folder / JSON_REPORT, self.folder / HTML_REPORT]
