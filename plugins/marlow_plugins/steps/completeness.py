"""The step that says how many of the expected proteins are there."""

import logging
from collections import Counter

from marlow.evaluation.evaluator import Evaluation, Table
from marlow.formats.annotation.gene_files import main_proteins
from marlow.formats.tables import write_table
from marlow.homology.completeness import MarkerResult, find_markers
from marlow.homology.lineages import read_lineage
from marlow.pipeline.options import InputPath
from marlow.pipeline.step import Run, Step

BUSCO = "busco.tsv"

log = logging.getLogger("marlow")


class Busco(Step):
    """Report how many genes of the BUSCO lineage `busco` are complete."""

    name = "busco"
    needs = ("genome", "genes")
    gives = ("completeness",)

    #: The lineage's folder, or its archive.
    busco: InputPath | None = None

    def is_idle(self, run: Run) -> bool:
        return not self.busco

    def outputs(self, run: Run) -> list[str]:
        return [BUSCO]

    def check(self, run: Run) -> object:
        return self.busco and read_lineage(self.busco)

    def compute(self, run: Run) -> tuple[str, list[MarkerResult]]:
        proteins = main_proteins(run.genes, run.genome.sequences)
        return run.checked.name, find_markers(run.checked, proteins, run.threads)

    def apply(self, run: Run, result: tuple[str, list[MarkerResult]]) -> None:
        lineage, markers = result
        rows = [
            (each.marker, each.status, gene, each.description)
            for each in markers
            for gene in each.proteins or [""]
        ]
        write_table(run.folder / BUSCO, ["marker", "status", "gene", "description"], rows)
        found = Counter(each.status for each in markers)
        counts = {
            "complete": found["Complete"] + found["Duplicated"],
            "single": found["Complete"],
            "duplicated": found["Duplicated"],
            "fragmented": found["Fragmented"],
            "missing": found["Missing"],
        }
        shares = {name: 100 * count / len(markers) for name, count in counts.items()}
        line = "C:{:.1f}%[S:{:.1f}%,D:{:.1f}%],F:{:.1f}%,M:{:.1f}%".format(*shares.values())
        line += f",n:{len(markers)}"
        table = [(name, count, shares[name]) for name, count in counts.items()]
        run["completeness"] = shares["complete"]
        run.sections["Completeness"] = Evaluation(
            {**shares, "markers": len(markers)},
            [Table(lineage, ["Status", "Markers", "Percent"], table)],
            summary=f"{line}. This is a re-implementation of BUSCO's protein mode, not BUSCO "
            f"itself. {BUSCO} lists the markers.",
        )
        log.info("Completeness, by a re-implementation of BUSCO: %s", line)
