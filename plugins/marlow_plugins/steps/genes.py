"""The steps from evidence files and a model to the files of genes."""

from dataclasses import replace

from marlow.evidence.support import support_shares
from marlow.evidence.vetting import as_vetted
from marlow.formats.annotation.gene_files import in_file_order, write_gene_files
from marlow.formats.annotation.gene_table import write_gene_table
from marlow.formats.annotation.gff3_merging import merge_gff3
from marlow.formats.annotation.locus_tags import LocusTags
from marlow.genes.curation.earlier import names_of
from marlow.genes.curation.naming import forerunners
from marlow.pipeline.options import LocusTagOption
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.aligning import ALIGNED, aligned_evidence

GENES, GTF, MERGED = "genes.gff3", "genes.gtf", "merged.gff3"
TABLE = "genes.tsv"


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
        "earlier",
        "pseudogenes",
        "lifted others",
        "named others",
    )
    gives = ("gene file", "written genes", "kept rnas", "tagged pseudogenes")

    gtf: bool = False
    #: The prefix for a submission to NCBI.
    locus_tag: LocusTagOption | None = None

    def offers(self) -> dict[str, object]:
        return {"locus tag": self.locus_tag}

    def outputs(self, run: Run) -> list[str]:
        # An earlier GTF is rewritten, as it would give other genes the same IDs.
        gtf = [GTF] if self.gtf or run.had(GTF) else []
        return [GENES, "proteins.faa", "cds.fna", *gtf, TABLE]

    def apply(self, run: Run, result: None) -> None:
        *paths, table = (run.folder / name for name in self.outputs(run))
        genome = run.genome.sequences
        # Whatever a step has done to a kept gene, it is written as it was given.
        kept = run.get("kept genes", [])
        found = {gene.id: gene.attributes for gene in run.genes}
        names = {gene.id for gene in kept}
        every = [gene for gene in kept if gene.main.cds]
        every += [gene for gene in run.genes if gene.id not in names]
        used = run.get("used names", ())
        earlier = run.get("earlier")
        before = forerunners(kept, every, genome, earlier) if earlier and self.locus_tag else []
        tags = LocusTags(self.locus_tag, used, before)
        genes = list(map(tags.tagged, in_file_order(every, genome)))
        others = [gene for gene in kept if not gene.main.cds]
        others += run.get("named others", run.get("lifted others", ()))
        run["kept rnas"] = list(map(tags.tagged, others))
        run["tagged pseudogenes"] = list(map(tags.tagged, run.get("pseudogenes", ())))
        lengths = {name: len(letters) for name, letters in genome.items()}
        written = run["written genes"] = replace(run.genes, genes=genes, lengths=lengths)
        regions = run.genome.regions()
        write_gene_files(written, genome, *paths, locus_tag=self.locus_tag, regions=regions)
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
        run["gene file"] = paths[0]


class Merge(Step):
    """Write genes, pseudogenes, RNA genes and any loci of the screen in one sorted file."""

    name = "merge"
    needs = ("genome", "written genes", "kept rnas")
    uses = ("rna loci", "rnas", "lnc rnas", "tagged pseudogenes", "used names", "locus tag")

    def outputs(self, run: Run) -> list[str]:
        return [MERGED]

    def apply(self, run: Run, result: None) -> None:
        others = [*run["kept rnas"], *run.get("tagged pseudogenes", ())]
        genes = replace(run["written genes"], genes=[*run["written genes"], *others])
        merge_gff3(
            genes,
            run.folder / MERGED,
            run.get("locus tag"),
            regions=run.genome.regions(),
            found=[*run.get("rnas", ()), *run.get("lnc rnas", ())],
            loci=run.get("rna loci", ()),
            taken=names_of(genes),
            used=run.get("used names", ()),
        )
