"""The steps that mask repeats, and that set the genes of transposons apart."""

import logging
from dataclasses import replace

from marlow.data.annotation import Annotation, Gene, length_of
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.genes.assembly.copies import Copies
from marlow.genes.lifting.source import is_carried
from marlow.pipeline.options import GeneticCodeOption
from marlow.pipeline.step import Run, Step
from marlow.repeats.masking import repeats_to_mask
from marlow.repeats.transposons import (
    as_transposon,
    repeat_rows,
    transposon_genes,
    transposon_profiles,
)

TRANSPOSONS = "transposons.gff3"

log = logging.getLogger("marlow")


class MaskRepeats(Step):
    """Soft-mask the repeats for gene finding, besides any that are masked already."""

    name = "mask-repeats"
    needs = ("genome",)
    uses = ("final model", "initial model")
    gives = ("genome",)

    genetic_code: GeneticCodeOption | None = None

    def compute(self, run: Run) -> dict[str, list[tuple[int, int]]]:
        table = self.genetic_code or run.genome.genetic_code
        given = run.get("final model") or run.get("initial model")
        model = given.trained if given else None
        inputs = run.genome.nuclear, table, run.threads
        return repeats_to_mask(*inputs, model=model, key=run.key, within=run.genome.novel)

    def apply(self, run: Run, result: dict[str, list[tuple[int, int]]]) -> None:
        # Only gene finding sees the mask: what is written keeps the case of the user's file.
        run.genome = replace(run.genome, searched=run.genome.searched.masked(result))
        if bases := sum(map(length_of, result.values())):
            log.info("Masked %s bases of repeats", f"{bases:,}")


class Transposons(Step):
    """Move the genes of transposons to a file of their own, with the repeats."""

    name = "transposons"
    needs = ("genome", "genes")
    gives = ("genes",)

    def outputs(self, run: Run) -> list[str]:
        return [TRANSPOSONS]

    def check(self, run: Run) -> None:
        transposon_profiles()

    def compute(self, run: Run) -> tuple[list[str], list[str], int]:
        """The IDs of the genes that go, and of those that are flagged; and the bases in repeats."""
        genes, genome = run.genes, run.genome.nuclear
        judged = replace(genes, genes=[gene for gene in genes if not is_carried(gene)])
        copies = Copies(genome.values(), threads=run.threads)
        found, suspects = transposon_genes(judged, genome, copies, run.threads)
        moved = [as_transposon(gene, found[gene.id]) for gene in genes if gene.id in found]
        rows, bases = repeat_rows(genome, copies)
        annotation = Annotation(moved, genes.lengths, genes.genetic_code, rows)
        annotation.write(run.folder / TRANSPOSONS, force=True)  # The engine has guarded it.
        return list(found), suspects, bases

    def apply(self, run: Run, result: tuple[list[str], list[str], int]) -> None:
        moved, suspects, bases = set(result[0]), set(result[1]), result[2]
        kept = (gene for gene in run.genes if gene.id not in moved)
        genes = [_flagged(gene) if gene.id in suspects else gene for gene in kept]
        run.genes = replace(run.genes, genes=genes)
        share = bases / max(run.genome.nuclear.bases, 1)
        metrics = {"repeat_bases": bases, "repeat_share": share, "transposon_genes": len(moved)}
        columns = ["Bases in repeats", "Share of the nuclear genome", "Transposon genes"]
        table = Table(f"In {TRANSPOSONS}", columns, [[bases, f"{share:.1%}", len(moved)]])
        run.sections["Repeats"] = Evaluation(metrics, [table])
        if moved:
            log.info("Moved %d genes of transposons to %s", len(moved), TRANSPOSONS)


def _flagged(gene: Gene) -> Gene:
    flags = [*gene.attributes.get("flags", ()), "transposon-domain"]
    return replace(gene, attributes={**gene.attributes, "flags": flags})
