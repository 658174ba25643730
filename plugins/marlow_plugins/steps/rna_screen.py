"""The step that screens alignments for structured RNA."""

from marlow.api import RnaScreen, Run, Step, plan_screens, screen, screen_outputs


class ScreenRna(Step):
    """Scan each alignment for structured RNA, unless `rna` is false."""

    name = "rna-screen"
    needs = ("genome", "evidence", "genes", "gene file")
    gives = ("rna file",)

    rna: bool = True

    def is_idle(self, run: Run) -> bool:
        return not (self.rna and run.evidence.alignments)

    def outputs(self, run: Run) -> list[str]:
        return screen_outputs(len(run.evidence.alignments))

    def check(self, run: Run) -> object:
        return plan_screens(run.evidence.alignments, run.genome.sequences)

    def compute(self, run: Run) -> list[RnaScreen]:
        if not run.checked:
            return []
        genes, genome = (run["gene file"], run.genes), run.genome.sequences
        return screen(run.checked, run.folder, *genes, genome, run.seed, run.threads)

    def apply(self, run: Run, result: list[RnaScreen]) -> None:
        run.facts["rna"] = result
        run["rna file"] = run.folder / self.outputs(run)[0] if result else None
