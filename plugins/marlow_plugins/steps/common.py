"""What several steps ask of a run."""

from typing import Annotated

from pydantic import Field

from marlow.data.annotation import Gene
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.vetting import as_vetted
from marlow.genes.lifting.source import is_carried
from marlow.pipeline.step import Run

Share = Annotated[float, Field(ge=0, le=1)]


def vetted_marks(run: Run) -> GenomeEvidence:
    """The evidence as the prediction used it. The step needs "marks", and uses "vetting"."""
    return as_vetted(run.marks, run.get("vetting"))


def open_to_filters(run: Run) -> list[Gene]:
    """The genes but those that are kept or carried over, and organelles', which go by homology."""
    spared = {gene.id for gene in (*run.get("curated", ()), *filter(is_carried, run.genes))}
    return [g for g in run.genes if g.id not in spared and g.seqid not in run.genome.foreign]


def code_so_far(run: Run) -> int:
    """Files are checked before the genetic code has been sought."""
    return run.get("stated code") or run.genome.genetic_code or 1


def report_counts(run: Run, title: str, counts: dict[str, int]) -> None:
    rows = [(name.replace("_id", " ID").replace("_", " "), n) for name, n in counts.items()]
    run.sections[title] = Evaluation(dict(counts), [Table(title, ["Genes", "Number"], rows)])
