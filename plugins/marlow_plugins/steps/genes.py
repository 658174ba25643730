"""The steps from evidence files and a model to the files of genes."""

import logging

from marlow.api import (
    Annotation,
    Gene,
    LocusTagOption,
    Run,
    Step,
    Vetting,
    merge_gff3,
    predict_genes,
    write_gene_files,
)
from marlow_plugins.steps.aligning import ALIGNED, aligned_evidence

GENES, GTF, MERGED = "genes.gff3", "genes.gtf", "merged.gff3"

log = logging.getLogger("marlow")


class ReadEvidence(Step):
    """Read the evidence files, and lay them along the genome."""

    name = "read-evidence"
    needs = ("genome", "evidence")
    uses = ALIGNED
    gives = ("marks",)

    def apply(self, run: Run, result: None) -> None:
        run.marks = aligned_evidence(run).read(run.genome.sequences, run.threads)


class Predict(Step):
    """Predict protein-coding genes."""

    name = "predict"
    needs = ("genome", "marks", "model")
    gives = ("genes", "vetting")

    #: Leave out what transcripts add: UTRs, further isoforms and overlapping genes.
    cds_only: bool = False

    def compute(self, run: Run) -> tuple[list[Gene], Vetting | None]:
        return predict_genes(
            run.genome.searched, run.model, run.marks, run.threads, cds_only=self.cds_only
        )

    def apply(self, run: Run, result: tuple[list[Gene], Vetting | None]) -> None:
        genes, run["vetting"] = result
        lengths = {name: len(letters) for name, letters in run.genome.sequences.items()}
        run.genes = Annotation(genes, lengths, run.model.genetic_code)
        log.info("Found %d genes", len(genes))


class WriteGenes(Step):
    """Write the genes as GFF3, and their proteins and coding sequences as FASTA."""

    name = "write-genes"
    needs = ("genome", "genes")
    gives = ("gene file",)

    gtf: bool = False
    #: The prefix for a submission to NCBI.
    locus_tag: LocusTagOption | None = None

    def outputs(self, run: Run) -> list[str]:
        # An earlier GTF is rewritten, as it would give other genes the same IDs.
        return [GENES, "proteins.faa", "cds.fna", *([GTF] if self.gtf or run.had(GTF) else [])]

    def apply(self, run: Run, result: None) -> None:
        paths = [run.folder / name for name in self.outputs(run)]
        write_gene_files(run.genes, run.genome.sequences, *paths, locus_tag=self.locus_tag)
        run["gene file"] = paths[0]


class Merge(Step):
    """Write the genes and any RNA loci in one sorted file."""

    name = "merge"
    needs = ("gene file",)
    uses = ("rna file",)

    def outputs(self, run: Run) -> list[str]:
        return [MERGED]

    def apply(self, run: Run, result: None) -> None:
        rna = run["rna file"] if "rna file" in run else None  # noqa: SIM401
        merge_gff3(run["gene file"], rna, run.folder / MERGED, run.option("locus_tag"))
