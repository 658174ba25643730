"""The step that sets pseudogenes apart."""

import logging
from collections import Counter
from dataclasses import replace

from marlow.evaluation.evaluator import Evaluation, Table
from marlow.genes.pseudogenes.calling import THRESHOLD, Call, as_called, calls_of
from marlow.genes.pseudogenes.signs import suspects_among
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import Share, open_to_filters, vetted_marks

_KINDS = "processed", "unprocessed", "unknown"

log = logging.getLogger("marlow")


class Pseudogenes(Step):
    """Move the predictions that are broken copies to merged.gff3, and flag the doubtful."""

    name = "pseudogenes"
    needs = ("genome", "marks", "genes")
    uses = ("curated", "vetting")
    gives = ("genes", "pseudogenes")

    #: The chance from which a broken copy is called a pseudogene.
    pseudogene_threshold: Share = THRESHOLD

    def compute(self, run: Run) -> dict[str, Call]:
        judged = open_to_filters(run)
        evidence = vetted_marks(run)
        suspects = suspects_among(judged, run.genes, run.genome.sequences, evidence, run.threads)
        return calls_of(suspects, self.pseudogene_threshold)

    def apply(self, run: Run, result: dict[str, Call]) -> None:
        genes = [as_called(g, result[g.id]) if g.id in result else g for g in run.genes]
        moved = {name for name, call in result.items() if call.kind}
        run["pseudogenes"] = [gene for gene in genes if gene.id in moved]
        run.genes = replace(run.genes, genes=[gene for gene in genes if gene.id not in moved])
        kinds = Counter(call.kind or call.flag for call in result.values())
        counts = {kind: kinds[kind] for kind in _KINDS}
        flagged = {"retrocopies": kinds["retrocopy"], "broken_copies": kinds["broken_copy"]}
        run.sections["Pseudogenes"] = Evaluation(
            {"pseudogenes": len(moved), **counts, **flagged},
            [Table("In merged.gff3", ["Kind", "Pseudogenes"], list(counts.items()))],
            summary=f"Predictions that are broken copies of a gene or of a given protein: "
            f"{len(moved):,}. Others stay genes, with a flag: unbroken retrocopies "
            f"({kinds['retrocopy']:,}), and broken copies that may well work "
            f"({kinds['broken_copy']:,}).",
        )
        if moved:
            log.info("Moved %d pseudogenes to merged.gff3", len(moved))
