"""The step that writes the files of coding genes."""

from dataclasses import replace

from pydantic import Field

from marlow.evidence.support import support_shares
from marlow.formats.annotation.details import detail_comments
from marlow.formats.annotation.gene_files import (
    MAIN_PROTEINS,
    PROTEINS,
    in_file_order,
    write_gene_files,
    write_main_proteins,
)
from marlow.formats.annotation.gene_table import gene_flags, write_gene_table
from marlow.formats.annotation.locus_tags import LocusTags
from marlow.pipeline.options import LocusTagOption, SubmissionOption
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import vetted_marks

GENES, GTF, TABLE = "genes.gff3", "genes.gtf", "genes.tsv"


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
        comments = detail_comments(self.submission)
        written = replace(run.genes, genes=genes, lengths=run.genome.lengths, comments=comments)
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
        marks = vetted_marks(run) if "marks" in run else None
        support = support_shares(listed, marks) if marks else [{}] * len(listed)
        write_gene_table(table, listed, support)
        run["gene flags"] = {
            gene.id: gene_flags(gene, shares.get("support"))
            for gene, shares in zip(listed, support, strict=True)
        }
        run["gene file"] = paths[0]
