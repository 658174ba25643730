"""The steps that carry the annotation of another assembly, or of a relative, over."""

import logging
from collections import Counter
from dataclasses import replace
from typing import get_args

from marlow.data.annotation import Gene
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.evidence.assembly_errors import polishing_advice
from marlow.genes.curation.claims import is_same_gene
from marlow.genes.curation.filling import filled_in
from marlow.genes.curation.prefixes import prefixed
from marlow.genes.lifting.carrying import Fate, Outcome, carried, indel_rate, numbered
from marlow.genes.lifting.fates import write_fates
from marlow.genes.lifting.following import with_probabilities, without_old_copies
from marlow.genes.lifting.placing import (
    MAX_COPY_DIFFERENCE,
    MIN_COVERAGE,
    Placement,
    placements,
    without_nuclear_copies,
)
from marlow.genes.lifting.source import SourceFiles
from marlow.genes.prediction.predicting import readable_by
from marlow.pipeline.options import InputFile
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import Share, code_so_far, vetted_marks

LIFTED = "lifted.tsv"

log = logging.getLogger("marlow")


class PlaceLifted(Step):
    """Find where the genes of `lift`, a genome and its annotation, lie in this genome."""

    name = "place-lifted"
    needs = ("genome", "genetic code")
    uses = ("stated code",)
    gives = ("placements",)

    lift: tuple[InputFile, InputFile] | None = None
    #: A gene is lost unless this share of it aligns.
    min_lift_coverage: Share = MIN_COVERAGE
    #: A further copy's identity is lower than the first's by no more than this.
    max_copy_difference: Share = MAX_COPY_DIFFERENCE

    def offers(self) -> dict[str, object]:
        return {"lifted files": self.lift}

    def is_idle(self, run: Run) -> bool:
        return not self.lift

    def check(self, run: Run) -> SourceFiles:
        assert self.lift
        return SourceFiles(*self.lift, code_so_far(run))

    def compute(self, run: Run) -> list[Placement]:
        assembly, table = run.genome, run["genetic code"]
        contaminants = assembly.foreign.keys() - assembly.organelles.keys()
        genome = {name: x for name, x in assembly.sequences.items() if name not in contaminants}
        found = placements(
            run.checked.under(table),
            genome,
            table,
            run.threads,
            assembly.novel,
            min_coverage=self.min_lift_coverage,
            max_copy_difference=self.max_copy_difference,
        )
        found = without_nuclear_copies(found, assembly.organelles)
        return found if assembly.novel is None else without_old_copies(found, assembly.novel)

    def apply(self, run: Run, result: list[Placement]) -> None:
        run["placements"] = result


class Lift(Step):
    """Mend the placed genes, and put them in place of the predictions that they overlap."""

    name = "lift"
    needs = ("genome", "marks", "model", "placements", "genes")
    uses = ("lifted files", "vetting", "cds only", "id prefix")
    gives = ("genes", "lifted others", "outcomes")

    def is_idle(self, run: Run) -> bool:
        return "lifted files" not in run

    def compute(self, run: Run) -> tuple[list[Outcome], list[Gene]]:
        """And the predictions that stay."""
        assembly = run.genome
        evidence = readable_by(run.model, vetted_marks(run))
        inputs = run.model, evidence, run.threads
        outcomes = carried(run["placements"], assembly, *inputs)
        genes = [each.gene for each in outcomes if each.gene]
        nuclear = [gene for gene in run.genes if gene.seqid not in assembly.organelles]
        cds_only = run.get("cds only", False)
        staying = filled_in(nuclear, genes, assembly.searched, *inputs, cds_only=cds_only)
        rivals = [gene for gene in genes if gene.seqid in assembly.organelles]
        return outcomes, staying + [
            gene
            for gene in run.genes
            if gene.seqid in assembly.organelles and not any(is_same_gene(gene, r) for r in rivals)
        ]

    def apply(self, run: Run, result: tuple[list[Outcome], list[Gene]]) -> None:
        outcomes, predicted = result
        if run.genome.novel is not None:
            outcomes = list(map(with_probabilities, outcomes))
        every = [*predicted, *(each.gene for each in outcomes if each.gene)]
        coding, others = numbered(every, run.genome.sequences)
        run.genes = replace(run.genes, genes=coding)
        run["lifted others"] = prefixed(others, run.get("id prefix"))
        run["outcomes"] = outcomes
        if rate := indel_rate(run["placements"]):
            log.warning("%s %s", *polishing_advice(rate, carried=True))


class ListLifted(Step):
    """Write what became of each gene of `lift`."""

    name = "list-lifted"
    needs = ("outcomes", "written genes", "kept rnas")
    uses = ("lifted files", "tagged pseudogenes")

    def is_idle(self, run: Run) -> bool:
        return "lifted files" not in run

    def outputs(self, run: Run) -> list[str]:
        return [LIFTED]

    def apply(self, run: Run, result: None) -> None:
        genes = [*run["written genes"], *run["kept rnas"], *run.get("tagged pseudogenes", ())]
        outcomes = write_fates(run.folder / LIFTED, run["outcomes"], genes)
        fates = Counter(each.fate for each in outcomes)
        coding = Counter(each.fate for each in outcomes if each.placement.is_coding)
        rows = [(fate, coding[fate], fates[fate] - coding[fate]) for fate in get_args(Fate)]
        sources, placed = (
            len(outcomes) - fates["copy"],
            len(outcomes) - fates["copy"] - fates["lost"],
        )
        new = len(run["written genes"]) - coding.total() + coding["lost"] + coding["broken"]
        run.sections["Carried over"] = Evaluation(
            {"source_genes": sources, **{fate: fates[fate] for fate in get_args(Fate)}, "new": new},
            [Table("The source's genes", ["Fate", "Coding genes", "Others"], rows)],
            summary=f"{placed:,} of {sources:,} genes were carried over, and {new:,} coding genes "
            f"are new. {LIFTED} says what became of each, and why.",
        )
        log.info("Carried over %d of %d genes", placed, sources)
