"""The steps from evidence files and a model to the files of genes."""

from dataclasses import replace

from pydantic import Field

from marlow.evaluation.evaluator import Evaluation
from marlow.evaluation.versions import counts_of
from marlow.evidence.support import support_shares
from marlow.evidence.vetting import as_vetted
from marlow.formats.annotation.details import detail_comments
from marlow.formats.annotation.gene_files import (
    MAIN_PROTEINS,
    PROTEINS,
    in_file_order,
    write_gene_files,
    write_main_proteins,
)
from marlow.formats.annotation.gene_table import gene_flags, write_gene_table
from marlow.formats.annotation.gff3_merging import merge_gff3
from marlow.formats.annotation.locus_tags import LocusTags
from marlow.formats.annotation.reading import read_annotation
from marlow.genes.curation.earlier import names_of
from marlow.genes.curation.naming import lasting_tags
from marlow.genes.lifting.products import with_found_products
from marlow.genes.matching.changes import changes_of, write_changes
from marlow.genes.matching.lineage import Lineage
from marlow.genes.matching.versions import Version, every_gene
from marlow.pipeline.options import LocusTagOption, SubmissionOption
from marlow.pipeline.step import Run, Step
from marlow.rna.scan.classes import as_its_class
from marlow_plugins.steps.aligning import ALIGNED, aligned_evidence

GENES, GTF, MERGED = "genes.gff3", "genes.gtf", "merged.gff3"
TABLE, CHANGES = "genes.tsv", "changes.tsv"


class ReadEvidence(Step):
    """Read the evidence files, and lay them along the genome."""

    name = "read-evidence"
    needs = ("genome", "evidence")
    uses = (*ALIGNED, "genetic code")
    gives = ("marks",)

    def apply(self, run: Run, result: None) -> None:
        table = run.get("genetic code", 1)
        run.marks = aligned_evidence(run).read(run.genome.sequences, run.threads, table)


class WriteGenes(Step):
    """Write the genes as GFF3 and as a table, and their proteins and coding sequences as FASTA."""

    name = "write-genes"
    needs = ("genome", "genes")
    uses = (
        "marks",
        "vetting",
        "kept genes",
        "used names",
        "forerunners",
        "pseudogenes",
        "lifted others",
        "named others",
    )
    gives = ("gene file", "written genes", "kept rnas", "tagged pseudogenes", "gene flags")

    gtf: bool = False
    #: The prefix for a submission to NCBI.
    locus_tag: LocusTagOption | None = None
    #: The organism, strain, project and so on, which the files hand on to `convert`.
    submission: SubmissionOption = Field(default={})

    def offers(self) -> dict[str, object]:
        return {"locus tag": self.locus_tag}

    def outputs(self, run: Run) -> list[str]:
        # An earlier GTF is rewritten, as it would give other genes the same IDs.
        gtf = [GTF] if self.gtf or run.had(GTF) else []
        return [GENES, PROTEINS, "cds.fna", *gtf, MAIN_PROTEINS, TABLE]

    def apply(self, run: Run, result: None) -> None:
        *paths, main, table = (run.folder / name for name in self.outputs(run))
        genome = run.genome.sequences
        # Whatever a step has done to a kept gene, it is written as it was given.
        kept = run.get("kept genes", [])
        found = {gene.id: gene.attributes for gene in run.genes}
        names = {gene.id for gene in kept}
        every = [gene for gene in kept if gene.main.cds]
        every += [gene for gene in run.genes if gene.id not in names]
        used = run.get("used names", ())
        tags = LocusTags(self.locus_tag, used, run.get("forerunners", ()))
        genes = list(map(tags.tagged, in_file_order(every, genome)))
        others = [gene for gene in kept if not gene.main.cds]
        others += run.get("named others", run.get("lifted others", ()))
        run["kept rnas"] = list(map(tags.tagged, others))
        run["tagged pseudogenes"] = list(map(tags.tagged, run.get("pseudogenes", ())))
        lengths = {name: len(letters) for name, letters in genome.items()}
        comments = detail_comments(self.submission)
        written = replace(run.genes, genes=genes, lengths=lengths, comments=comments)
        run["written genes"] = written
        regions = run.genome.regions()
        write_gene_files(written, genome, *paths, locus_tag=self.locus_tag, regions=regions)
        write_main_proteins(written, genome, main)
        listed = [
            replace(
                gene, attributes={**found.get(gene.id, {}), **gene.attributes, "flags": ["kept"]}
            )
            if gene.id in names
            else gene
            for gene in written.coding()
        ]
        marks = as_vetted(run.marks, run.get("vetting")) if "marks" in run else None
        support = support_shares(listed, marks) if marks else [{}] * len(listed)
        write_gene_table(table, listed, support)
        run["gene flags"] = {
            gene.id: gene_flags(gene, shares.get("support"))
            for gene, shares in zip(listed, support, strict=True)
        }
        run["gene file"] = paths[0]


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
    )
    gives = ("merged file",)

    def outputs(self, run: Run) -> list[str]:
        return [MERGED, *[CHANGES] * ("earlier file" in run)]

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
        if earlier:
            _list_changes(run, earlier.written)


def _list_changes(run: Run, old: Version) -> None:
    """As `marlow diff` would, from the file; but a gene that was given an ID is that gene."""
    new = Version.on(every_gene(read_annotation(run.file(MERGED))), run.genome.sequences)
    unnamed = [*run.get("kept genes", ()), *(each.gene for each in run.get("rna loci", ()))]
    rows = {gene.id: row for row, gene in enumerate(old.genes)}
    for gene in unnamed:
        rows.pop(gene.id, None)
    known = [(rows[gene.id], row) for row, gene in enumerate(new.genes) if gene.id in rows]
    changes = changes_of(Lineage(old, new, known, across_kinds=True))
    write_changes(run.folder / CHANGES, changes)
    summary = f"Since the earlier annotation. {CHANGES} lists them."
    run.sections["Changes"] = Evaluation({}, [counts_of(changes)], summary=summary)
