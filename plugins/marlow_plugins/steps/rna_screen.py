"""The step that screens alignments for structured RNA."""

from typing import Any

from marlow.errors import MarlowError
from marlow.experiments.screening import SCREEN_OUTPUTS, plan_screen, screen
from marlow.formats.annotation.gff3_merging import Element, beside
from marlow.pipeline.step import Run, Step
from marlow.report.results import RnaScreen
from marlow_plugins.steps.aligning import ALIGNED, aligned_evidence


class ScreenRna(Step):
    """Scan the alignments, as one, for structured RNA, unless `rna` is false."""

    name = "rna-screen"
    needs = ("genome", "evidence", "gene file", "written genes")
    uses = ("raw alignments", "rnas", "kept rnas", *ALIGNED)
    gives = ("rna file", "rna loci")

    rna: bool = True

    def is_idle(self, run: Run) -> bool:
        return not (self.rna and run.evidence.alignments)

    def outputs(self, run: Run) -> list[str]:
        return list(SCREEN_OUTPUTS)

    def check(self, run: Run) -> object:
        if "raw alignments" not in run:
            return self._plan(run)
        # The plan must wait for the relatives to be aligned, but a refusal need not.
        given = [path for path in run.evidence.alignments if path not in run["raw alignments"]]
        plan_screen(given, run.genome.sequences, quietly=True)
        return None

    def compute(self, run: Run) -> tuple[list[RnaScreen], list[Element]]:
        if not (plan := run.checked or self._plan(run)).windows:
            return [], []
        genes, genome = (run["gene file"], run["written genes"]), run.genome.sequences
        kept = run.get("kept rnas", ())
        rnas = [*kept, *beside(run.get("rnas", ()), kept)]
        summary, loci = screen(plan, run.folder, *genes, genome, run.seed, run.threads, rnas)
        return [summary], loci

    def apply(self, run: Run, result: tuple[list[RnaScreen], list[Element]]) -> None:
        run.facts["rna"], run["rna loci"] = result
        run["rna file"] = run.folder / self.outputs(run)[0] if result[0] else None

    def _plan(self, run: Run) -> Any:
        if "raw alignments" in run and "aligned alignments" not in run:
            raise MarlowError("the RNA screen of a relative's FASTA needs the step align-relatives")
        return plan_screen(aligned_evidence(run).alignments, run.genome.sequences)
