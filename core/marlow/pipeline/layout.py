"""Where a run puts each output."""

from dataclasses import dataclass
from pathlib import Path

from marlow.experiments import rna_benchmark, rna_scan
from marlow.pipeline.run_file import RnaBenchmark, RnaScan, short_name

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Layout:
    """The paths under a run's folder."""

    folder: Path

    def model(self, name: str) -> Path:
        return self.folder / "models" / f"{name}.marlow"

    def predicted(self, genome: str, model: str) -> tuple[Path, Path]:
        """The genes and the proteins. A run's single `genome` has the empty name."""
        folder = self.folder / "genomes" / genome if genome else self.folder
        return folder / "genes" / f"{model}.gff3", folder / "proteins" / f"{model}.faa"

    def gtf(self, genome: str, model: str) -> Path:
        return self.predicted(genome, model)[0].with_suffix(".gtf")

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

    def benchmark_outputs(self, entry: RnaBenchmark) -> list[Path]:
        extracted = self.extracted(entry.name) if entry.extract else ()
        return [*extracted, *(self.benchmark(entry.name) / name for name in rna_benchmark.OUTPUTS)]

    def scan_outputs(self, entry: RnaScan) -> list[Path]:
        selected = [self.selected(entry.name)] if entry.within else []
        return [*selected, *(self.scan(entry.name) / name for name in rna_scan.OUTPUTS)]
