"""The steps that keep curated genes."""

import logging
from dataclasses import replace

from pydantic import Field

from marlow.data.annotation import Gene
from marlow.errors import MarlowError
from marlow.formats.annotation.misfits import mostly_misfit
from marlow.genes.curation.claims import Claims, is_same_gene
from marlow.genes.curation.curated import CuratedFiles
from marlow.genes.curation.extending import extended
from marlow.genes.prediction.whole_transcripts import shown_marks
from marlow.pipeline.options import InputFile, Several
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import code_so_far, vetted_marks

log = logging.getLogger("marlow")


class ReadKept(Step):
    """Read the curated genes in `keep`."""

    name = "read-kept"
    needs = ("genome", "genetic code")
    uses = ("stated code",)
    gives = ("curated",)

    keep: Several[InputFile] = Field(default=[])
    #: Give them the UTRs and isoforms that transcripts show.
    extend_kept: bool = False

    def offers(self) -> dict[str, object]:
        return {"kept files": self.keep or None, "extend kept": self.extend_kept or None}

    def is_idle(self, run: Run) -> bool:
        return not (self.keep or self.extend_kept)

    def check(self, run: Run) -> CuratedFiles:
        if not self.keep:
            raise MarlowError("--extend-kept needs --keep")
        files = CuratedFiles(self.keep, run.genome)
        files.genes(code_so_far(run), quiet=True)
        return files

    def apply(self, run: Run, result: None) -> None:
        curated = run.checked.genes(table := run["genetic code"])
        if mostly_misfit(gene for gene in curated if gene.seqid not in run.genome.foreign):
            raise MarlowError(
                f"most genes of {', '.join(map(str, self.keep))} do not translate under genetic "
                f"code {table}; are they of another version of the assembly?"
            )
        run["curated"] = curated


class Keep(Step):
    """Put the curated protein-coding genes among the predictions."""

    name = "keep"
    # Without `ids`, which gives the used names, a prediction could have a kept gene's ID.
    needs = ("genome", "curated", "genes", "used names")
    uses = ("kept files", "extend kept", "evidence", "marks", "vetting", "model")
    gives = ("genes", "kept genes")

    def is_idle(self, run: Run) -> bool:
        return "kept files" not in run

    def check(self, run: Run) -> None:
        if "extend kept" in run and "transcripts" not in run.evidence.kinds:
            raise MarlowError("--extend-kept needs --transcripts")

    def apply(self, run: Run, result: None) -> None:
        kept = list(run["curated"])
        genes = beside_kept(kept, run)
        if "extend kept" in run:
            kept = _extended(run, kept, genes)
        genes += [gene for gene in kept if gene.main.cds]
        ranks = {name: rank for rank, name in enumerate(run.genome.sequences)}
        genes.sort(key=lambda gene: (ranks[gene.seqid], gene.span))
        run.genes = replace(run.genes, genes=genes)
        run["kept genes"] = kept


def beside_kept(kept: list[Gene], run: Run) -> list[Gene]:
    """The run's genes, as far as the kept ones leave them room."""
    claims, organelles = Claims(kept, run.genome.sequences), run.genome.organelles
    rivals = [gene for gene in kept if gene.seqid in organelles]

    def cleared(gene: Gene) -> Gene | None:
        if gene.seqid not in organelles:
            return claims.cleared(gene)
        return None if any(is_same_gene(gene, each) for each in rivals) else gene

    return list(filter(None, map(cleared, run.genes)))


def _extended(run: Run, kept: list[Gene], predicted: list[Gene]) -> list[Gene]:
    shown = shown_marks(vetted_marks(run))
    nuclear = {name: marks for name, marks in shown.items() if name not in run.genome.foreign}
    inputs = run.genome.sequences, nuclear, run.model.config.grammar, run["used names"]
    genes = extended(kept, predicted, *inputs)
    changed = sum(new is not old for new, old in zip(genes, kept, strict=True))
    log.info("Gave %d of %d kept genes UTRs or isoforms", changed, len(kept))
    return genes
