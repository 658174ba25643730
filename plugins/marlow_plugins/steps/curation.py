"""The steps that keep curated genes and earlier IDs, and that choose among predictions."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from marlow.data.annotation import Gene
from marlow.errors import MarlowError
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.evidence.support import SUPPORTING, support_shares
from marlow.evidence.vetting import as_vetted
from marlow.formats.annotation.gene_files import write_gene_files
from marlow.formats.annotation.misfits import mostly_misfit
from marlow.genes.curation.curated import Claims, CuratedFiles, is_same_gene
from marlow.genes.curation.earlier import EARLIER_IDS, files_beside, names_of, read_earlier
from marlow.genes.curation.extending import extended
from marlow.genes.curation.naming import with_lasting_ids
from marlow.genes.lifting.source import is_carried
from marlow.genes.prediction.whole_transcripts import shown_marks
from marlow.pipeline.options import InputFile, InputPath, Several
from marlow.pipeline.step import Run, Step

REJECTED = "rejected.gff3"
Share = Annotated[float, Field(ge=0, le=1)]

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


class Ids(Step):
    """Give unchanged genes the IDs that they have in `ids_from`, and no gene an ID that is used."""

    name = "ids"
    needs = ("genome", "genes")
    uses = ("curated", "kept files", "stated code", "locus tag", "lifted others")
    gives = ("genes", "named others", "earlier", "earlier prefix", "used names")

    #: The folder of an earlier run, or an annotation.
    ids_from: InputPath | None = None

    def offers(self) -> dict[str, object]:
        return {"earlier file": self.ids_from}

    def is_idle(self, run: Run) -> bool:
        return not (self.ids_from or "kept files" in run)

    def outputs(self, run: Run) -> list[str]:
        return [EARLIER_IDS] if self.ids_from else []

    def reads(self, run: Run) -> list[Path]:
        return files_beside(self.ids_from) if self.ids_from else []

    def check(self, run: Run) -> object:
        table = code_so_far(run)
        return self.ids_from and read_earlier(self.ids_from, run.genome.sequences, table)

    def apply(self, run: Run, result: None) -> None:
        earlier, genome = run.checked, run.genome.sequences
        used = names_of(run.get("curated", ()))
        # The RNAs get it from here, so that a new prefix alone does not redo their search.
        prefix = run["earlier prefix"] = run.get("locus tag")
        every = [*run.genes, *run.get("lifted others", ())]
        every, same = with_lasting_ids(every, genome, used, earlier, prefix)
        genes, run["named others"] = every[: len(run.genes)], every[len(run.genes) :]
        run.genes = replace(run.genes, genes=genes)
        run["earlier"] = earlier
        run["used names"] = used | (earlier.names if earlier else set())
        if earlier:
            lines = "".join(f"{name}\n" for name in sorted(earlier.names))
            run.new_file(EARLIER_IDS).write_text(lines, "utf-8")
            counts = {"earlier_genes": len(earlier.genes), "same_id": same}
            report_counts(run, "IDs", {**counts, "new_id": len(genes) - same})
            log.info("%d of %d genes have their earlier ID", same, len(genes))


class Choose(Step):
    """Move the predictions under `min_probability` or `min_support` to rejected.gff3."""

    name = "choose"
    needs = ("genome", "evidence", "marks", "genes")
    uses = ("curated", "vetting")
    gives = ("genes",)

    min_probability: Share = 0
    min_support: Share = 0

    def is_idle(self, run: Run) -> bool:
        return not (self.min_probability or self.min_support)

    def outputs(self, run: Run) -> list[str]:
        return [REJECTED]

    def check(self, run: Run) -> None:
        if self.min_support and run.evidence.kinds.isdisjoint(SUPPORTING):
            raise MarlowError("--min-support needs --transcripts, --proteins or --genes")

    def apply(self, run: Run, result: None) -> None:
        spared = vouched_for(run)
        # Organelles' genes are found by homology, and have no probability.
        judged = [g for g in run.genes if g.id not in spared and g.seqid not in run.genome.foreign]
        improbable = {
            gene.id
            for gene in judged
            if (probability := gene.main.probability) is not None
            if round(probability, 3) < self.min_probability
        }
        marks = as_vetted(run.marks, run.get("vetting"))
        shares = support_shares(judged, marks) if self.min_support else []
        pairs = zip(judged, shares, strict=False)
        unsupported = {g.id for g, each in pairs if round(each["support"], 3) < self.min_support}
        failed = improbable | unsupported
        rejected = replace(run.genes, genes=[gene for gene in judged if gene.id in failed])
        write_gene_files(rejected, run.genome.sequences, run.folder / REJECTED)
        run.genes = replace(run.genes, genes=[g for g in run.genes if g.id not in failed])
        counts = {"improbable": len(improbable), "unsupported": len(unsupported)}
        report_counts(run, "Rejected genes", {"rejected": len(failed), **counts})
        log.info("Moved %d genes to %s", len(failed), REJECTED)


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
        claims, organelles = Claims(kept, run.genome.sequences), run.genome.organelles
        rivals = [gene for gene in kept if gene.seqid in organelles]
        nuclear = (claims.cleared(gene) for gene in run.genes if gene.seqid not in organelles)
        genes = list(filter(None, nuclear))
        genes += [
            gene
            for gene in run.genes
            if gene.seqid in organelles and not any(is_same_gene(gene, each) for each in rivals)
        ]
        if "extend kept" in run:
            kept = _extended(run, kept, genes)
        genes += [gene for gene in kept if gene.main.cds]
        ranks = {name: rank for rank, name in enumerate(run.genome.sequences)}
        genes.sort(key=lambda gene: (ranks[gene.seqid], gene.span))
        run.genes = replace(run.genes, genes=genes)
        run["kept genes"] = kept


def _extended(run: Run, kept: list[Gene], predicted: list[Gene]) -> list[Gene]:
    shown = shown_marks(as_vetted(run.marks, run.get("vetting")))
    nuclear = {name: marks for name, marks in shown.items() if name not in run.genome.foreign}
    inputs = run.genome.sequences, nuclear, run.model.config.grammar, run["used names"]
    genes = extended(kept, predicted, *inputs)
    changed = sum(new is not old for new, old in zip(genes, kept, strict=True))
    log.info("Gave %d of %d kept genes UTRs or isoforms", changed, len(kept))
    return genes


def vouched_for(run: Run) -> set[str]:
    """The IDs of the genes that no filter may drop: those that are kept, or carried over."""
    return {gene.id for gene in (*run.get("curated", ()), *filter(is_carried, run.genes))}


def code_so_far(run: Run) -> int:
    """Files are checked before the genetic code has been sought."""
    return run.get("stated code") or run.genome.genetic_code or 1


def report_counts(run: Run, title: str, counts: dict[str, int]) -> None:
    rows = [(name.replace("_id", " ID").replace("_", " "), n) for name, n in counts.items()]
    run.sections[title] = Evaluation(dict(counts), [Table(title, ["Genes", "Number"], rows)])
