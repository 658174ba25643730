"""The step that writes all kinds of gene in one file, and what has changed in it."""

from dataclasses import replace
from pathlib import Path

from marlow.errors import file_error
from marlow.evaluation.evaluator import Evaluation
from marlow.evaluation.versions import counts_of
from marlow.formats.annotation.gff3_merging import merge_gff3
from marlow.formats.annotation.reading import read_annotation
from marlow.genes.curation.earlier import OTHER_ASSEMBLY, files_beside, names_of, read_earlier
from marlow.genes.curation.naming import lasting_tags
from marlow.genes.lifting.products import with_found_products
from marlow.genes.matching.changes import changes_of, write_changes
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import Version, every_gene
from marlow.journal import checksum
from marlow.pipeline.options import InputPath
from marlow.pipeline.step import Run, Step
from marlow.rna.scan.classes import as_its_class
from marlow_plugins.steps.common import code_so_far
from marlow_plugins.steps.genes import GENES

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
            _list_changes(run, old, self.diff, gave_ids=bool(earlier) and old == earlier.written)


def is_lifted_from(run: Run, earlier: Path | None) -> bool:
    """Whether `lift` has the same annotation, as a file or as one of a folder's."""
    if not (earlier and "lifted files" in run):
        return False
    own = earlier, earlier / GENES, earlier / MERGED
    return checksum(run["lifted files"][1]) in set(map(checksum, own)) - {None}


def refuse_stranger(run: Run, earlier: Path | None, lineage: Lineage) -> None:
    """With `lift` an earlier annotation is read without its bases, so carried genes must fit it."""
    codes = any(gene.main.cds for gene in lineage.old.genes)
    is_linked = any(map(any, lineage.old.sequences)) or lineage.carried
    if earlier and "lifted files" in run and codes and not is_linked:
        cause = f"is neither of this assembly nor the source of --lift; {OTHER_ASSEMBLY}"
        raise file_error(earlier, None, cause)


def _list_changes(run: Run, old: Version, diff: Path | None, *, gave_ids: bool) -> None:
    """As `marlow diff` would, from the file; but a gene that `old` gave an ID is that gene."""
    new = Version.on(every_gene(read_annotation(run.file(MERGED))), run.genome.sequences)
    unnamed = [*run.get("kept genes", ()), *(each.gene for each in run.get("rna loci", ()))]
    rows = {gene.id: row for row, gene in enumerate(old.genes) if gave_ids}
    for gene in unnamed:
        rows.pop(gene.id, None)
    known = [(rows[gene.id], row) for row, gene in enumerate(new.genes) if gene.id in rows]
    lineage = Lineage(old, new, known, across_kinds=True, is_source=is_lifted_from(run, diff))
    refuse_stranger(run, diff, lineage)
    changes = changes_of(lineage)
    write_changes(run.folder / CHANGES, changes)
    summary = f"Since the earlier annotation. {CHANGES} lists them."
    run.sections["Changes"] = Evaluation({}, [counts_of(changes)], summary=summary)
