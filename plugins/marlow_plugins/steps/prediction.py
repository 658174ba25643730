"""The steps that ask the decoder for genes."""

import logging
from dataclasses import replace

from marlow.data.annotation import Annotation, Gene
from marlow.evidence.verdicts import Vetting
from marlow.genes.curation.filling import filled_in
from marlow.genes.lifting.following import novel_genes
from marlow.genes.prediction.predicting import predict_genes
from marlow.genes.prediction.roughness import seen_frameshifts
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import report_counts, vetted_marks

log = logging.getLogger("marlow")


class Predict(Step):
    """Predict protein-coding genes."""

    name = "predict"
    needs = ("genome", "marks", "model")
    gives = ("genes", "vetting", "cds only")

    #: Leave out what transcripts add: UTRs, further isoforms and overlapping genes.
    cds_only: bool = False

    def compute(self, run: Run) -> tuple[list[Gene], Vetting | None]:
        if (novel := run.genome.novel) is not None:
            return novel_genes(run.genome.nuclear, novel, run.model, run.threads, run.key), None
        inputs = run.genome.searched, run.model, run.marks, run.threads
        return predict_genes(*inputs, cds_only=self.cds_only, key=run.key)

    def apply(self, run: Run, result: tuple[list[Gene], Vetting | None]) -> None:
        genes, run["vetting"] = result
        run["cds only"] = self.cds_only
        run.genes = Annotation(genes, run.genome.lengths, run.model.genetic_code)
        log.info("Found %d genes", len(genes))


class CountFrameshifts(Step):
    """Count the frameshifts that the network sees, by which the report judges an assembly."""

    name = "count-frameshifts"
    needs = ("genome", "model")
    gives = ("seen frameshifts",)

    def compute(self, run: Run) -> tuple[int, float]:
        if run.genome.novel is not None:  # Little of it has been read, and its carried genes tell.
            return 0, 0.0
        return seen_frameshifts(run.genome.nuclear, run.model, run.threads)

    def apply(self, run: Run, result: tuple[int, float]) -> None:
        run["seen frameshifts"] = result


class FillIn(Step):
    """Predict anew where a prediction is in the way of a curated gene."""

    name = "fill-in"
    needs = ("genome", "marks", "model", "curated", "genes")
    uses = ("cds only", "kept files", "vetting")
    gives = ("genes",)

    def is_idle(self, run: Run) -> bool:
        return "kept files" not in run

    def compute(self, run: Run) -> list[Gene]:
        evidence = vetted_marks(run)
        inputs = run.genome.searched, run.model, evidence, run.threads
        cds_only = run.get("cds only", False)
        return filled_in(run.genes, run["curated"], *inputs, cds_only=cds_only)

    def apply(self, run: Run, result: list[Gene]) -> None:
        before, after = ({gene.id for gene in genes} for genes in (run.genes, result))
        counts = {"displaced": len(before - after), "predicted_anew": len(after - before)}
        report_counts(run, "Kept genes", {"kept": len(run["curated"]), **counts})
        run.genes = replace(run.genes, genes=result)
