"""The step that hands on the IDs of an earlier annotation."""

import logging
from dataclasses import replace
from pathlib import Path

from marlow.data.annotation import Gene
from marlow.errors import MarlowError
from marlow.genes.curation.deleted import as_deleted, deleted_fasta, found_again, with_deleted
from marlow.genes.curation.earlier import (
    DELETED,
    EARLIER_IDS,
    Earlier,
    files_beside,
    folder_of,
    names_of,
    read_earlier,
)
from marlow.genes.curation.naming import forerunners, handed_on, lineage_of
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import sequences_of
from marlow.pipeline.options import InputFile, InputPath
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import code_so_far, report_counts
from marlow_plugins.steps.curation import beside_kept
from marlow_plugins.steps.merging import is_lifted_from, refuse_stranger

log = logging.getLogger("marlow")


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
        genes = beside_kept(kept, run) if earlier and kept else run.genes
        every = [*genes, *others]
        inputs = [*every, *kept], run.genome.sequences, earlier
        is_source = is_lifted_from(run, self.ids_from)
        lineage = lineage_of(*inputs, is_source=is_source) if earlier else None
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
        refuse_stranger(run, self.ids_from, lineage)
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
