"""The step that chooses among predictions."""

import logging
from dataclasses import replace

from marlow.errors import MarlowError
from marlow.evidence.support import SUPPORTING, support_shares
from marlow.formats.annotation.gene_files import write_gene_files
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import Share, open_to_filters, report_counts, vetted_marks

REJECTED = "rejected.gff3"


log = logging.getLogger("marlow")


class Choose(Step):
    """Move the predictions under `min_probability` or `min_support` to rejected.gff3.

    The genes that stay deleted join them.
    """

    name = "choose"
    needs = ("genome", "evidence", "marks", "genes")
    uses = ("curated", "vetting", "deleting", "deleted genes")
    gives = ("genes",)

    min_probability: Share = 0
    min_support: Share = 0

    def is_idle(self, run: Run) -> bool:
        return not (self.min_probability or self.min_support or "deleting" in run)

    def outputs(self, run: Run) -> list[str]:
        return [REJECTED]

    def check(self, run: Run) -> None:
        if self.min_support and run.evidence.kinds.isdisjoint(SUPPORTING):
            raise MarlowError("--min-support needs --transcripts, --proteins or --genes")

    def apply(self, run: Run, result: None) -> None:
        judged = open_to_filters(run)
        improbable = {
            gene.id
            for gene in judged
            if (probability := gene.main.probability) is not None
            if round(probability, 3) < self.min_probability
        }
        marks = vetted_marks(run)
        shares = support_shares(judged, marks) if self.min_support else []
        pairs = zip(judged, shares, strict=False)
        unsupported = {g.id for g, each in pairs if round(each["support"], 3) < self.min_support}
        failed = improbable | unsupported
        deleted = run.get("deleted genes", [])
        rejected = replace(run.genes, genes=[*(g for g in judged if g.id in failed), *deleted])
        write_gene_files(rejected, run.genome.sequences, run.folder / REJECTED)
        run.genes = replace(run.genes, genes=[g for g in run.genes if g.id not in failed])
        counts = {"improbable": len(improbable), "unsupported": len(unsupported)}
        counts |= {"deleted": len(deleted)} if deleted else {}
        report_counts(run, "Rejected genes", {"rejected": len(rejected), **counts})
        log.info("Moved %d genes to %s", len(rejected), REJECTED)
