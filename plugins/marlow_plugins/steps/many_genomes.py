"""The steps for a genome that is one of many."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from marlow.data.annotation import length_of
from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Evaluation
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome
from marlow.genes.curation.prefixes import prefixed
from marlow.genes.matching.genome_words import novel_stretches
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.repeats import TRANSPOSONS

log = logging.getLogger("marlow")


class FindNovel(Step):
    """With `follow`, seek genes only in the sequence that the genome of `lift` lacks."""

    name = "find-novel"
    needs = ("genome", "evidence")
    uses = ("lifted files",)
    gives = ("genome",)

    follow: bool = False

    def is_idle(self, run: Run) -> bool:
        return not self.follow

    def reads(self, run: Run) -> list[Path]:
        return [genes.with_name(TRANSPOSONS) for genes in run.get("lifted files", ())[1:]]

    def check(self, run: Run) -> None:
        if "lifted files" not in run or run.evidence.kinds:
            raise MarlowError("`follow` needs `lift`, and does not go with evidence")

    def compute(self, run: Run) -> dict[str, list[tuple[int, int]]]:
        source = dict(read_genome(run["lifted files"][0]))
        # The genes of transposons are not carried over, so they are found anew.
        transposons = (
            source[gene.seqid][slice(*gene.extent)]
            for path in filter(Path.is_file, self.reads(run))
            for gene in read_genes(path)
        )
        return novel_stretches(run.genome.sequences, source.values(), transposons)

    def apply(self, run: Run, result: dict[str, list[tuple[int, int]]]) -> None:
        searched = replace(run.genome.searched, piecemeal=True)
        run.genome = replace(run.genome, novel=result, searched=searched)
        bases = sum(map(length_of, result.values()))
        summary = (
            f"Genes were sought in {bases:,} bases: those that {run['lifted files'][0].name} "
            "lacks, has fewer copies of, or has in transposons. The others were carried over."
        )
        run.sections["Novel sequence"] = Evaluation({"novel_bases": bases}, [], summary=summary)
        log.info("Seeking genes in %s novel bases", f"{bases:,}")


class PrefixIds(Step):
    """Put `id_prefix` and a dot before the IDs that Marlow gives to genes."""

    name = "prefix-ids"
    needs = ("genes",)
    gives = ("genes",)

    id_prefix: Annotated[str, Field(pattern=r"^\w[\w.+-]*$")] | None = None

    def offers(self) -> dict[str, object]:
        return {"id prefix": self.id_prefix}

    def is_idle(self, run: Run) -> bool:
        return not self.id_prefix

    def apply(self, run: Run, result: None) -> None:
        run.genes = replace(run.genes, genes=prefixed(run.genes, self.id_prefix))
