"""Reading a run's inputs before any work, so that a bad one does not cost a training."""

from collections import deque
from pathlib import Path

from marlow.evaluation.accuracy import evaluate
from marlow.experiments.rna_scan import require_annotated
from marlow.formats.annotation.reading import read_some_genes
from marlow.formats.annotation.regions import read_regions
from marlow.formats.fasta import read_genome
from marlow.pipeline.run_file import Genome, RnaBenchmark, RnaScan, RunFile, Sequenced
from marlow.rna.alignment.blocks import reference_first
from marlow.rna.alignment.selection import blocks_within
from marlow.rna.benchmark.labels import labelled


def check_training(plan: RunFile) -> None:
    assert plan.training, "the run file's checks guarantee it"
    _check_sequenced(plan, plan.training, plan.training.annotation)


def check_genome(plan: RunFile, genome: Genome) -> None:
    _check_sequenced(plan, genome, genome.reference)


def check_alignment(alignment: Path) -> None:
    deque(reference_first(alignment, None), maxlen=0)


def check_benchmark(entry: RnaBenchmark) -> None:
    deque(labelled(reference_first(entry.alignment, entry.reference), entry.classes), maxlen=0)
    if entry.extract:
        read_regions(entry.extract.annotation, entry.extract.types)


def check_scan(scan: RnaScan, genome: Genome | None) -> None:
    deque(blocks_within(scan.alignment, scan.reference, scan.within), maxlen=0)
    if scan.annotation:
        names = (each.seqid for each in read_some_genes(scan.annotation))
        require_annotated(scan.alignment, scan.reference, str(scan.annotation), names)
    elif genome:
        names = (name for name, _ in read_genome(genome.sequence))
        require_annotated(scan.alignment, scan.reference, str(genome.sequence), names)


def _check_sequenced(plan: RunFile, part: Sequenced, genes: Path | None) -> None:
    if genes:
        code = plan.genetic_code(plan.gene_models[0])
        evaluate(genes, genes, genome=part.sequence, evaluators=[], genetic_code=code)
    else:
        deque(read_genome(part.sequence), maxlen=0)
    if (evidence := part.evidence()).kinds:
        evidence.read(dict(read_genome(part.sequence)))
