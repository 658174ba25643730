"""The step that annotates mitochondria and plastids."""

import logging
from dataclasses import replace

from marlow.data.annotation import Gene
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.genes.assembly.foreign import Origin
from marlow.genes.assembly.headers import Header
from marlow.pipeline.step import Run, Step

log = logging.getLogger("marlow")


class Organelles(Step):
    """Find the protein-coding genes of mitochondria and plastids, under their own codes."""

    name = "organelles"
    needs = ("genome", "genes")
    uses = ("placements",)
    gives = ("genes",)

    def is_idle(self, run: Run) -> bool:
        return not run.genome.organelles

    def compute(self, run: Run) -> list[Gene]:
        if not (sought := _sought(run)):
            return []
        # Late, so that other runs need not load HMMER.
        from marlow.genes.organelles.codes import organelle_codes
        from marlow.genes.organelles.finding import organelle_genes

        genome, codes = run.genome, organelle_codes(run.genome, run.threads)
        return [
            gene
            for seqid, organelle in sought.items()
            for gene in organelle_genes(
                seqid,
                genome.sequences[seqid],
                organelle,
                threads=run.threads,
                table=codes[seqid],
                circular=genome.headers.get(seqid, Header()).circular,
            )
        ]

    def apply(self, run: Run, result: list[Gene]) -> None:
        if not (sought := _sought(run)):
            return
        run.genes = replace(run.genes, genes=[*run.genes, *result])
        rows: list[list[str | int | float]] = []
        for seqid, organelle in sought.items():
            own = [gene for gene in result if gene.seqid == seqid]
            names = " ".join(sorted({gene.attributes["gene"][0] for gene in own}))
            code = str(own[0].genetic_code) if own else ""
            rows.append([seqid, organelle, len(run.genome.sequences[seqid]), code, len(own), names])
        columns = ["Sequence", "Organelle", "Bases", "Genetic code", "Genes", "Names"]
        run.sections["Organelles"] = Evaluation(
            {"sequences": len(rows), "genes": len(result)},
            [Table("Protein-coding genes", columns, rows)],
            summary="Found by their likeness to known proteins. Genes with group I introns, "
            "trans-spliced genes and unknown reading frames are left out.",
        )
        log.info("Found %d genes of organelles", len(result))


def _sought(run: Run) -> dict[str, Origin]:
    """All, but in a follower only those with novel sequence or with a damaged gene."""
    organelles, novel = run.genome.organelles, run.genome.novel
    if novel is None:
        return organelles
    placed = (each.found for each in run.get("placements", ()) if each.found)
    damaged = {each.place.seqid for each in placed if any(x.faults for x in each.projections)}
    return {name: kind for name, kind in organelles.items() if name in novel or name in damaged}
