"""Annotating a genome that has no known genes: learn a model, predict, screen, and report."""

import hashlib
import logging
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from marlow.data import genetic_code as codes
from marlow.data.sequences import Record
from marlow.errors import MarlowError, file_error
from marlow.evidence.sources import Evidence, GenomeEvidence
from marlow.formats.annotation.gene_files import write_genes
from marlow.formats.annotation.gff3_merging import merge_gff3
from marlow.formats.annotation.submission import check_prefix
from marlow.formats.fasta import read_entries
from marlow.formats.files import FilePath, is_dash
from marlow.formats.overwriting import refuse_overwrite, require_writable
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.model.shipped import load_model, model_path
from marlow.genes.model.trained import Model
from marlow.genes.prediction.windows import find_genes, vetted
from marlow.genes.training.self_training import DEFAULT_START, self_train
from marlow.journal import Owner, checksum, holding
from marlow.pipeline.screening import plan_screens, screen, screen_outputs
from marlow.report.gene_summary import summarise
from marlow.report.locus_choice import choose_loci, parse_locus
from marlow.report.locus_drawing import draw_locus
from marlow.report.results import AnnotationReport
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report
from marlow.rna.scan.scanning import LOCI_FILE

GENES, PROTEINS, CDS, MODEL = "genes.gff3", "proteins.faa", "cds.fna", "model.marlow"
GTF, MERGED = "genes.gtf", "merged.gff3"

log = logging.getLogger(__name__)


def annotate(
    genome: FilePath,
    output: FilePath,
    *,
    evidence: Evidence | None = None,
    genetic_code: int | None = None,
    start_from: FilePath | None = None,
    model: Model | FilePath | None = None,
    draw: str | Sequence[str] = (),
    rna: bool = True,
    gtf: bool = False,
    locus_tag: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> AnnotationReport:
    """Write a genome's genes, its RNA screen and a report into the folder `output`.

    A model is learned from the genome, beginning with `start_from` if that is given; with `model`,
    nothing is learned. Both take a shipped model's name or a path. `draw` holds the loci that the
    report shows, as gene IDs or SEQ:START-END. The evidence's alignments are screened if `rna`.
    `gtf` also writes the genes as GTF. `locus_tag` is the prefix for a submission to NCBI.
    `force` replaces the results of another genome, and files that are not Marlow's.
    """
    check_prefix(locus_tag)
    if is_dash(output):
        raise MarlowError("annotate writes a folder; for standard output, use `predict -o -`")
    evidence, folder = evidence or Evidence(), Path(output)
    alignments = evidence.alignments if rna else ()
    if model and start_from:
        raise MarlowError("--model skips self-training, so --start-from has no use: give only one")
    if genetic_code is not None:
        codes.genetic_code(genetic_code)
    named = None if isinstance(model, Model) else model or start_from
    inputs = [Path(path) for path in (genome, *evidence.paths)]
    names = [GENES, PROTEINS, CDS, *([GTF] if gtf else []), *([] if model else [MODEL])]
    paths = [folder / name for name in (*names, MERGED, JSON_REPORT, HTML_REPORT)]
    paths += screen_outputs(folder, len(alignments))
    sources = [*inputs, Path(model_path(named))] if named else [*inputs]
    refuse_overwrite(paths, sources)
    for path in paths:
        require_writable(path)
    trained = load_model(model) if model else None
    if trained and genetic_code is not None:
        trained = trained.with_genetic_code(genetic_code)
    if trained:
        trained.given(evidence.kinds - {"alignments"})  # These can still be screened and drawn.
    start = load_model(start_from or DEFAULT_START)
    assembly = Assembly.of(read_entries(genome))
    sequences = assembly.sequences
    if not any(sequences.values()):
        raise file_error(genome, None, "holds no bases")
    wanted = [parse_locus(text, sequences) for text in ([draw] if isinstance(draw, str) else draw)]
    screens = plan_screens(alignments, sequences)
    read = evidence.read(sequences)

    if isinstance(model, Model) and _is_saved_as(model, folder / MODEL):
        sources.append(folder / MODEL)

    owner = Owner("annotate", Path(genome), _content(sequences))
    with holding(folder, owner, paths, force) as journal, journal.publishing(owner, sources):
        if not gtf and journal.wrote(folder / GTF):  # It would give other genes the same IDs.
            names.append(GTF)
        if trained:
            origin = str(named or "given from Python")
        else:
            trained = self_train(
                assembly.nuclear,
                evidence=read,
                start=start,
                genetic_code=genetic_code,
                seed=seed,
                threads=threads,
            )
            trained.save(folder / MODEL)
            origin = "self-trained" + (f" from {start_from}" if start_from else "")
            if kept := trained.learned is start.learned:
                origin = f"{start_from or DEFAULT_START}, on which self-training did not improve"
        records = map(Record._make, assembly.searched.items())
        usable = vetted(_for_genes(read, trained), assembly.searched, trained, threads)
        found = list(find_genes(records, trained, evidence=usable, threads=threads))
        read = replace(read, vetting=usable.vetting)
        files = folder / GENES, folder / PROTEINS, folder / CDS
        gtf_copy = folder / GTF if GTF in names else None
        write_genes(found, trained.genetic_code, *files, gtf_copy=gtf_copy, locus_tag=locus_tag)
        genes = [gene for _, some in found for gene in some]
        log.info("Found %d genes", len(genes))

        loci, missing = choose_loci(wanted, genes, sequences)
        report = AnnotationReport(
            title=f"Genes of {Path(genome).name}",
            version=version("marlow"),
            seed=seed,
            inputs=inputs,
            folder=folder,
            outputs=names,
            model=origin,
            self_trained=not model and not kept,
            genetic_code=trained.genetic_code,
            genes=len(genes),
            evaluations=summarise(genes, sequences, read),
            loci=[draw_locus(locus, genes, sequences, read) for locus in loci],
            not_drawn=missing,
            foreign=dict(assembly.foreign),
        )
        if screens:
            results = screen(screens, folder, folder / GENES, genes, sequences, seed, threads)
            report = replace(report, outputs=[*names, LOCI_FILE], rna=results)
        merge_gff3(
            folder / GENES, folder / LOCI_FILE if screens else None, folder / MERGED, locus_tag
        )
        report = replace(report, outputs=[*report.outputs, MERGED])
        write_report(report)
    log.info("The report is %s", folder / HTML_REPORT)
    return report


def _content(sequences: Mapping[str, bytes]) -> str:
    """A genome's checksum, however its file is wrapped, ordered, masked or compressed."""
    digest = hashlib.sha256()
    for name in sorted(sequences):
        digest.update(f">{name}\n".encode())
        digest.update(sequences[name].upper())
    return digest.hexdigest()


def _is_saved_as(model: Model, path: Path) -> bool:
    if not path.is_file():
        return False
    with tempfile.TemporaryDirectory() as scratch:
        model.save(copy := Path(scratch, MODEL))
        return checksum(copy) == checksum(path)


def _for_genes(evidence: GenomeEvidence, model: Model) -> GenomeEvidence:
    """Alignments have no default weights, so a model that never saw any goes without them."""
    if "alignments" in model.evidence or "alignments" not in evidence.kinds:
        return evidence
    log.warning("The model was trained without alignments, so they have no part in finding genes")
    return replace(evidence, kinds=evidence.kinds - {"alignments"}, projection=None)
