"""`marlow.predict`: from a genome and a model to genes."""

from collections.abc import Iterable
from pathlib import Path

from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.evidence.sources import Evidence
from marlow.formats.annotation.gene_files import write_genes
from marlow.formats.annotation.submission import check_prefix
from marlow.formats.fasta import read_entries
from marlow.formats.files import FilePath
from marlow.formats.overwriting import check_outputs
from marlow.formats.staging import together
from marlow.genes.assembly.preparation import Assembly, for_gene_finding
from marlow.genes.model.shipped import load_model, model_path
from marlow.genes.model.trained import Model
from marlow.genes.prediction.windows import find_genes


@together()
def predict(
    genome: FilePath,
    model: Model | FilePath,
    output: FilePath,
    *,
    evidence: Evidence | None = None,
    proteins: FilePath | None = None,
    cds: FilePath | None = None,
    gtf: bool = False,
    gtf_copy: FilePath | None = None,
    locus_tag: str | None = None,
    genetic_code: int | None = None,
    threads: int | None = None,
    force: bool = False,
) -> int:
    """Write a genome's genes as GFF3, and their proteins and CDS as FASTA. Returns their number.

    `model` may be a shipped model's name. `genetic_code` overrides the model's. `gtf`, or an
    output named `.gtf`, chooses GTF, and `gtf_copy` is a file for GTF besides the output.
    `locus_tag` is the prefix for a submission to NCBI. `force` replaces anyone's files.
    """
    check_prefix(locus_tag)
    gtf = gtf or Path(output).name.lower().endswith((".gtf", ".gtf.gz"))
    if gtf and locus_tag:
        raise MarlowError("--locus-tag needs GFF3 output, not GTF")
    evidence = evidence or Evidence()
    inputs = [genome, None if isinstance(model, Model) else model_path(model), *evidence.paths]
    check_outputs([output, proteins, cds, gtf_copy], inputs, force)
    model = load_model(model)
    if genetic_code is not None:
        model = model.with_genetic_code(genetic_code)
    model.given(evidence.kinds)  # Evidence that it cannot use is refused before it is read.
    records: Iterable[Record] = for_gene_finding(read_entries(genome))
    read = None
    if evidence.kinds:  # It is checked against the whole genome before any work.
        assembly = Assembly.of(read_entries(genome))
        records = map(Record._make, assembly.searched.items())
        read = evidence.read(assembly.sequences)
    found = find_genes(records, model, evidence=read, threads=threads)
    return write_genes(
        found,
        model.genetic_code,
        output,
        proteins,
        cds,
        gtf=gtf,
        gtf_copy=gtf_copy,
        locus_tag=locus_tag,
    )
