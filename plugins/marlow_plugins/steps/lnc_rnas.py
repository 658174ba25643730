"""The step that finds long non-coding RNAs."""

import logging

from marlow.data.annotation import Annotation, Gene
from marlow.data.genetic_code import genetic_code
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.genes.curation.naming import rnas_with_lasting_ids
from marlow.genes.curation.prefixes import prefixed
from marlow.genes.lnc_rnas import lnc_rnas
from marlow.genes.prediction.whole_transcripts import shown_marks
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import vetted_marks

log = logging.getLogger("marlow")


class LncRnas(Step):
    """Find the long non-coding RNAs that long reads or assembled transcripts show."""

    name = "lnc-rnas"
    needs = ("genome", "evidence", "marks", "genes")
    uses = (
        "vetting",
        "rnas",
        "kept genes",
        "pseudogenes",
        "cds only",
        "earlier",
        "earlier prefix",
        "id prefix",
    )
    gives = ("lnc rnas",)

    def is_idle(self, run: Run) -> bool:
        return "transcripts" not in run.evidence.kinds

    def compute(self, run: Run) -> list[Gene]:
        if run.get("cds only"):
            return []
        marks = shown_marks(vetted_marks(run))
        nuclear = {k: v for k, v in run.genome.sequences.items() if k not in run.genome.foreign}
        others = [*run.genes, *run.get("rnas", ()), *run.get("kept genes", ())]
        others += run.get("pseudogenes", ())
        return lnc_rnas(nuclear, marks, others, genetic_code(run.genes.genetic_code))

    def apply(self, run: Run, result: list[Gene]) -> None:
        result = prefixed(result, run.get("id prefix"))
        if earlier := run.get("earlier"):
            result = rnas_with_lasting_ids(result, run.genes, earlier, run.get("earlier prefix"))
        run["lnc rnas"] = Annotation(result, run.genes.lengths)
        if result:
            isoforms = sum(len(gene.transcripts) for gene in result)
            table = Table("In merged.gff3", ["Genes", "Isoforms"], [[len(result), isoforms]])
            run.sections["Long non-coding RNAs"] = Evaluation({"lnc_rnas": len(result)}, [table])
            log.info("Found %d long non-coding RNAs", len(result))
