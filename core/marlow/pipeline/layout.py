"""Where a run puts each output."""

from dataclasses import dataclass
from pathlib import Path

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

    def outputs(self, plan: RunFile) -> list[Path]:
        """Every file that the run writes."""
        paths = [self.model(model.name) for model in plan.models]
        if plan.genome:
            paths += [self.genes(model.name) for model in plan.gene_models]
            paths += [self.proteins(model.name) for model in plan.gene_models]
        if rna := plan.rna:
            paths += [self.scores(each, tool.name) for each in rna.alignments for tool in rna.tools]
        return [*paths, self.folder / JSON_REPORT, self.folder / HTML_REPORT]
