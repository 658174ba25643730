"""The step that writes all kinds of gene in one file, and what has changed in it."""

from dataclasses import replace
from pathlib import Path

from marlow.evaluation.evaluator import Evaluation
from marlow.evaluation.versions import counts_of
from marlow.formats.annotation.gff3_merging import merge_gff3
from marlow.formats.annotation.reading import read_annotation
from marlow.genes.curation.earlier import files_beside, names_of, read_earlier
from marlow.genes.curation.naming import lasting_tags
from marlow.genes.lifting.products import with_found_products
from marlow.genes.matching.changes import changes_of, write_changes
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import Version, every_gene
from marlow.pipeline.options import InputPath
from marlow.pipeline.step import Run, Step
from marlow.rna.scan.classes import as_its_class
from marlow_plugins.steps.common import code_so_far

MERGED, CHANGES = "merged.gff3", "changes.tsv"


class Merge(Step):
    """Write genes, pseudogenes, RNA genes and any loci of the screen in one sorted file."""

    name = "merge"
    needs = ("genome", "written genes", "kept rnas")
    uses = (
        "rna loci",
        "rnas",
        "lnc rnas",
        "tagged pseudogenes",
        "used names",
        "locus tag",
        "earlier file",
        "earlier",
        "kept genes",
        "stated code",
        "lifted files",
    )
    gives = ("merged file",)

    #: An older annotation or run, against which the changes are listed. By default `ids_from`.
    diff: InputPath | None = None

    def outputs(self, run: Run) -> list[str]:
        return [MERGED, *[CHANGES] * bool(self.diff or "earlier file" in run)]

    def reads(self, run: Run) -> list[Path]:
        return files_beside(self.diff) if self.diff else []

    def check(self, run: Run) -> Version | None:
        if not self.diff:
            return None
        inputs = self.diff, run.genome.sequences, code_so_far(run)
        return read_earlier(*inputs, is_lifted="lifted files" in run).written

    def apply(self, run: Run, result: None) -> None:
        rnas = with_found_products(run["kept rnas"], run.get("rnas", ()))
        others = [*rnas, *run.get("tagged pseudogenes", ())]
        genes = replace(run["written genes"], genes=[*run["written genes"], *others])
        found = [*run.get("rnas", ()), *run.get("lnc rnas", ())]
        loci = list(map(as_its_class, run.get("rna loci", ())))
        earlier, prefix, tags = run.get("earlier"), run.get("locus tag"), {}
        if earlier and prefix and loci:  # Their IDs are ranks, so only their tags last.
            own, taken = [each.gene for each in loci], names_of([*genes, *found])
            tags = lasting_tags(own, run["written genes"], earlier, prefix, taken)
        merge_gff3(
            genes,
            run.folder / MERGED,
            prefix,
            regions=run.genome.regions(),
            found=found,
            loci=loci,
            taken=names_of(genes),
            used=run.get("used names", ()),
            earlier_tags=tags,
        )
        run["merged file"] = run.folder / MERGED
        if self.diff or earlier:
            old = run.checked if self.diff else earlier.written
            _list_changes(run, old, gave_ids=bool(earlier) and old == earlier.written)


def _list_changes(run: Run, old: Version, *, gave_ids: bool) -> None:
    """As `marlow diff` would, from the file; but a gene that `old` gave an ID is that gene."""
    new = Version.on(every_gene(read_annotation(run.file(MERGED))), run.genome.sequences)
    unnamed = [*run.get("kept genes", ()), *(each.gene for each in run.get("rna loci", ()))]
    rows = {gene.id: row for row, gene in enumerate(old.genes) if gave_ids}
    for gene in unnamed:
        rows.pop(gene.id, None)
    known = [(rows[gene.id], row) for row, gene in enumerate(new.genes) if gene.id in rows]
    changes = changes_of(Lineage(old, new, known, across_kinds=True))
    write_changes(run.folder / CHANGES, changes)
    summary = f"Since the earlier annotation. {CHANGES} lists them."
    run.sections["Changes"] = Evaluation({}, [counts_of(changes)], summary=summary)
