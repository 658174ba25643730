"""`marlow.predict`: from a genome and a model to genes."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Annotation, Gene
from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.evidence.sources import Evidence, GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.formats.annotation.gene_files import write_genes
from marlow.formats.annotation.gff3_output import region_rows
from marlow.formats.annotation.submission import check_prefix
from marlow.formats.files import FilePath
from marlow.formats.genomes import GenomeSource, genome_entries, path_of
from marlow.formats.overwriting import check_outputs
from marlow.formats.staging import together
from marlow.genes.assembly.preparation import Assembly, spooled
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model, model_path
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.evidence_sample import vetted
from marlow.genes.prediction.experts import fitted_to
from marlow.genes.prediction.weighing import typical_kinds
from marlow.genes.prediction.whole_transcripts import whole_genes
from marlow.parallel import bundled

#: Sequences are finished so many bases at a time, which bounds the temporary readings.
SECTION = 100_000_000

log = logging.getLogger(__name__)


@overload
def predict(
    genome: GenomeSource, model: Model | FilePath, output: FilePath, **options: Any
) -> int: ...
@overload
def predict(genome: GenomeSource, *, output: FilePath, **options: Any) -> int: ...
@overload
def predict(
    genome: GenomeSource, model: Model | FilePath = ..., output: None = None, **options: Any
) -> Annotation: ...
@together()  # type: ignore[misc]
@checkpoints()
def predict(
    genome: GenomeSource,
    model: Model | FilePath = DEFAULT_MODEL,
    output: FilePath | None = None,
    *,
    evidence: Evidence | None = None,
    proteins: FilePath | None = None,
    cds: FilePath | None = None,
    gtf: bool = False,
    gtf_copy: FilePath | None = None,
    locus_tag: str | None = None,
    cds_only: bool = False,
    genetic_code: int | None = None,
    threads: int | None = None,
    force: bool = False,
) -> int | Annotation:
    """Write a genome's genes as GFF3, and their proteins and CDS as FASTA. Returns their number.

    Without `output`, return the genes. `genome` is a FASTA file or Biopython's records.
    `model` may be a shipped model's name. `genetic_code` overrides the model's, or the one
    that the default model finds. `gtf`, or an output named `.gtf`, chooses GTF, and
    `gtf_copy` is a file for GTF besides the output.
    `locus_tag` is the prefix for a submission to NCBI. `force` replaces anyone's files.
    `cds_only` leaves out what transcripts add: UTRs, further isoforms and overlapping genes.
    """
    check_prefix(locus_tag)
    if output is None and (proteins or cds or gtf or gtf_copy or locus_tag):
        raise MarlowError("proteins, cds, gtf and locus_tag are for files: give `output` too")
    gtf = gtf or Path(output or "").name.lower().endswith((".gtf", ".gtf.gz"))
    evidence = evidence or Evidence()
    inputs = [
        path_of(genome),
        None if isinstance(model, Model) else model_path(model),
        *evidence.paths,
    ]
    check_outputs([output, proteins, cds, gtf_copy], inputs, force)
    model = load_model(model)
    if genetic_code is not None:
        model = model.with_genetic_code(genetic_code)
    if evidence.kinds:
        from marlow.evidence.aligning.raw_files import raw_files

        raw_files(evidence)  # A file of the wrong kind is the likelier mistake.
    model.given(evidence.kinds)  # Evidence that it cannot use is refused before it is read.
    # Evidence is checked against the whole genome before any work.
    assembly = (Assembly.of if evidence.kinds else spooled)(genome_entries(genome))
    if genetic_code is None and assembly.genetic_code:
        model = model.with_genetic_code(assembly.genetic_code)
    searched, regions, read = assembly.searched, assembly.regions(), GenomeEvidence()
    model = fitted_to(assembly.nuclear, model, threads)
    if isinstance(assembly, Assembly):
        read = evidence.read(assembly.sequences, threads, model.genetic_code)
    decoder = Decoder(searched, model, vetted(read, searched, model, threads), threads)
    found = genes_by_sequence(decoder, cds_only=cds_only)
    if output is None:
        genes = [gene for _, some in found for gene in some]
        lengths = {seqid: searched.length(seqid) for seqid in searched}
        rows = [row for x in regions for row in region_rows(x, lengths.get(x, 0), [], regions[x])]
        return Annotation(genes, lengths, model.genetic_code, rows)._on(dict(searched))
    return write_genes(
        ((Record(seqid, searched[seqid]), genes) for seqid, genes in found),
        model.genetic_code,
        output,
        proteins,
        cds,
        gtf=gtf,
        gtf_copy=gtf_copy,
        locus_tag=locus_tag,
        regions=regions,
    )


def readable_by(model: Model, evidence: GenomeEvidence) -> GenomeEvidence:
    """Without alignments, unless the model has trained or typical weights for them."""
    if "alignments" in {*model.evidence, *typical_kinds(model)}:
        return evidence
    return replace(evidence, kinds=evidence.kinds - {"alignments"}, projection=None)


@checkpoints()
def predict_genes(
    genome: Mapping[str, bytes],
    model: Model,
    evidence: GenomeEvidence,
    threads: int | None,
    *,
    cds_only: bool = False,
    key: str = "",
) -> tuple[list[Gene], Vetting | None]:
    """The genes of prepared sequences, and how far the evidence was trusted.

    With a step's `run.key`, it goes on from the last chunk that a killed run had done.
    """
    if (readable := readable_by(model, evidence)).kinds != evidence.kinds:
        log.warning(
            "The model was trained without alignments, so they have no part in finding genes"
        )
    usable = vetted(readable, genome, model, threads)
    found = genes_by_sequence(Decoder(genome, model, usable, threads, key=key), cds_only=cds_only)
    return [gene for _, some in found for gene in some], usable.vetting


def genes_by_sequence(decoder: Decoder, *, cds_only: bool) -> Iterator[tuple[str, list[Gene]]]:
    """Every sequence's genes, with their names."""
    sections = list(bundled(map(decoder.whole, decoder.genome), lambda each: each.bases, SECTION))
    for number, section in enumerate(sections, 1):
        if len(sections) > 1:
            log.info("Part %d of %d of the genome", number, len(sections))
        genes = dict(zip((each.seqid for each in section), decoder.genes(section), strict=True))
        genes = genes if cds_only else whole_genes(decoder, genes)
        decoder.release(section)
        yield from ((seqid, named(some, 0)) for seqid, some in genes.items())


def named(genes: list[Gene], before: int) -> list[Gene]:
    """Numbered along their own sequence, so that other sequences cannot change their IDs."""
    return [
        replace(
            gene,
            id=name,
            transcripts=tuple(
                replace(each, id=f"{name}.t{n}") for n, each in enumerate(gene.transcripts, 1)
            ),
        )
        for number, gene in enumerate(genes, before + 1)
        for name in [f"{gene.seqid}.g{number}"]
    ]
