"""The steps that keep curated genes and earlier IDs, and that choose among predictions."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from marlow.data.annotation import Gene
from marlow.errors import MarlowError, file_error
from marlow.evaluation.evaluator import Evaluation, Table
from marlow.evidence.support import SUPPORTING, support_shares
from marlow.evidence.vetting import as_vetted
from marlow.formats.annotation.gene_files import write_gene_files
from marlow.formats.annotation.misfits import mostly_misfit
from marlow.genes.curation.curated import Claims, CuratedFiles, is_same_gene
from marlow.genes.curation.deleted import as_deleted, deleted_fasta, found_again, with_deleted
from marlow.genes.curation.earlier import (
    DELETED,
    EARLIER_IDS,
    OTHER_ASSEMBLY,
    Earlier,
    files_beside,
    folder_of,
    names_of,
    read_earlier,
)
from marlow.genes.curation.extending import extended
from marlow.genes.curation.naming import forerunners, handed_on, lineage_of
from marlow.genes.lifting.source import is_carried
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import sequences_of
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
    """Give genes the IDs that they have in `ids_from`, and no gene an ID that is used."""

    name = "ids"
    needs = ("genome", "genes")
    uses = ("curated", "kept files", "stated code", "locus tag", "lifted files", "lifted others")
    gives = (
        "genes",
        "named others",
        "earlier",
        "earlier prefix",
        "used names",
        "forerunners",
        "deleted genes",
    )

    #: The folder of an earlier run, or an annotation.
    ids_from: InputPath | None = None
    #: The IDs of its genes that are to stay deleted, one a line.
    delete: InputFile | None = None

    def offers(self) -> dict[str, object]:
        return {"earlier file": self.ids_from, "deleting": self._deletes() or None}

    def _deletes(self) -> bool:
        return bool(
            self.delete or (self.ids_from and (folder_of(self.ids_from) / DELETED).exists())
        )

    def is_idle(self, run: Run) -> bool:
        return not (self.ids_from or self.delete or "kept files" in run)

    def outputs(self, run: Run) -> list[str]:
        return [EARLIER_IDS, *[DELETED] * self._deletes()] if self.ids_from else []

    def reads(self, run: Run) -> list[Path]:
        return files_beside(self.ids_from) if self.ids_from else []

    def check(self, run: Run) -> Earlier | None:
        if not self.ids_from:
            if self.delete:
                raise MarlowError("--delete needs --ids-from, whose genes it names")
            return None
        inputs = self.ids_from, run.genome.sequences, code_so_far(run)
        earlier = read_earlier(*inputs, is_lifted="lifted files" in run)
        return with_deleted(earlier, self.delete) if self.delete else earlier

    def apply(self, run: Run, result: None) -> None:
        earlier, kept = run.checked, list(run.get("curated", ()))
        used, others = names_of(kept), run.get("lifted others", ())
        # The RNAs get it from here, so that a new prefix alone does not redo their search.
        prefix = run["earlier prefix"] = run.get("locus tag")
        # A gene that a kept one will displace must not take that one's forerunner.
        genes = _beside(kept, run) if earlier and kept else run.genes
        every = [*genes, *others]
        lineage = lineage_of([*every, *kept], run.genome.sequences, earlier) if earlier else None
        every, same = handed_on(every, lineage, used, earlier, prefix)
        run["earlier"], run["used names"] = earlier, used | (earlier.names if earlier else set())
        run["forerunners"] = run["deleted genes"] = ()
        gone = self._handed_down(run, lineage, every, used) if lineage else set()
        genes, run["named others"] = (
            [every[row] for row in rows if row not in gone]
            for rows in (range(len(genes)), range(len(genes), len(every)))
        )
        run.genes = replace(run.genes, genes=genes)
        if earlier:
            counts = {"earlier_genes": len(earlier.genes), "same_id": same}
            report_counts(run, "IDs", {**counts, "new_id": len(every) - same})
            log.info("%d of %d genes have their earlier ID", same, len(every))

    def _handed_down(
        self, run: Run, lineage: Lineage, named: list[Gene], used: set[str]
    ) -> set[int]:
        """Leave what later steps and runs need. Returns the rows of the deleted genes."""
        earlier: Earlier = run.checked
        has_bases = any(map(any, earlier.sequences))
        if "lifted files" in run and earlier.genes and not (has_bases or lineage.carried):
            cause = f"is neither of this assembly nor the source of --lift; {OTHER_ASSEMBLY}"
            raise file_error(str(self.ids_from), None, cause)
        lines = "".join(f"{name}\n" for name in sorted(earlier.names))
        run.new_file(EARLIER_IDS).write_text(lines, "utf-8")
        kept = range(len(named), len(lineage.new.genes))
        run["forerunners"] = forerunners(lineage, kept, used)
        free = enumerate(earlier.rnas, len(earlier.genes))
        run["earlier"] = earlier._replace(rnas=[g for n, g in free if n not in lineage.after])
        gone = found_again(lineage, earlier.deleted).difference(kept)
        run["deleted genes"] = genes = [as_deleted(named[row]) for row in sorted(gone)]
        if self._deletes():
            absent = [
                (gene, earlier.sequences[row])
                for row, gene in enumerate(earlier.genes)
                if gene.id in earlier.deleted and row not in lineage.after
            ]
            found = [(gene, sequences_of(gene, run.genome.sequences)) for gene in genes]
            run.new_file(DELETED).write_text(deleted_fasta([*absent, *found]), "utf-8")
        return gone


class Choose(Step):
    """Move the predictions under `min_probability` or `min_support` to rejected.gff3.

    The genes that stay deleted join them.
    """

    name = "choose"
    needs = ("genome", "evidence", "marks", "genes")
    uses = ("curated", "vetting", "deleting", "deleted genes")
    gives = ("genes",)

    min_probability: Share = 0
    min_support: Share = 0

    def is_idle(self, run: Run) -> bool:
        return not (self.min_probability or self.min_support or "deleting" in run)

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
        deleted = run.get("deleted genes", [])
        rejected = replace(run.genes, genes=[*(g for g in judged if g.id in failed), *deleted])
        write_gene_files(rejected, run.genome.sequences, run.folder / REJECTED)
        run.genes = replace(run.genes, genes=[g for g in run.genes if g.id not in failed])
        counts = {"improbable": len(improbable), "unsupported": len(unsupported)}
        counts |= {"deleted": len(deleted)} if deleted else {}
        report_counts(run, "Rejected genes", {"rejected": len(rejected), **counts})
        log.info("Moved %d genes to %s", len(rejected), REJECTED)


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
        genes = _beside(kept, run)
        if "extend kept" in run:
            kept = _extended(run, kept, genes)
        genes += [gene for gene in kept if gene.main.cds]
        ranks = {name: rank for rank, name in enumerate(run.genome.sequences)}
        genes.sort(key=lambda gene: (ranks[gene.seqid], gene.span))
        run.genes = replace(run.genes, genes=genes)
        run["kept genes"] = kept


def _beside(kept: list[Gene], run: Run) -> list[Gene]:
    """The run's genes, as far as the kept ones leave them room."""
    claims, organelles = Claims(kept, run.genome.sequences), run.genome.organelles
    rivals = [gene for gene in kept if gene.seqid in organelles]

    def cleared(gene: Gene) -> Gene | None:
        if gene.seqid not in organelles:
            return claims.cleared(gene)
        return None if any(is_same_gene(gene, each) for each in rivals) else gene

    return list(filter(None, map(cleared, run.genes)))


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
