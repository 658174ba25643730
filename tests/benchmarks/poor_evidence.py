"""Gene F1 with real evidence that is spoiled as users' is: it must not fall below that alone."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

import marlow
from marlow.evidence.marks import Marks
from marlow.evidence.pooling import pooled
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome
from marlow.genes.prediction.predicting import predict_genes

LIBRARIES = {
    "arabidopsis": ("transcripts", "junctions.gff.gz"),
    "fly": ("transcripts", "junctions.gff.gz"),
    "celegans": ("transcripts", "junctions.gff.gz"),
    "pombe": ("transcripts", "transcripts.bam"),
    "cryptococcus": ("proteins", "proteins.miniprot.gff.gz"),
}


def shallow(marks, length):
    """One read in fifty; where reads are unknown, one stretch of 2 kb in twenty."""
    if marks.value.mean() < 20:
        return marks[marks.start // 2000 % 20 == 0]
    counts = np.random.default_rng(0).binomial(marks.value.astype(int), 0.02)
    return Marks.of(marks.start, marks.end, marks.strand, counts)[counts > 0]


SPOILED = {
    "Whole": lambda marks, length: marks,
    "Shallow": shallow,
    "On a fifth": lambda marks, length: marks[marks.end < length // 5],
    "Misplaced": lambda marks, length: marks[marks.end < length - 100].shifted(100),
    "Other strand": lambda marks, length: replace(marks, strand=-marks.strand),
}


def spoil(evidence, genome, change):
    [source] = evidence.files
    marks = {
        seqid: {name: change(each, len(genome[seqid])) for name, each in channels.items()}
        for seqid, channels in source.marks.items()
    }
    files = (replace(source, marks=marks),)
    return replace(evidence, marks=pooled(files), files=files)


def gene_f1(genome, reference, model, evidence=None):
    owners = {(gene.strand, t.cds): gene.id for gene in reference for t in gene.transcripts}
    found = predict_genes(dict(genome), model, evidence or GenomeEvidence(), 1, cds_only=True)[0]
    right = {owners.get((gene.strand, gene.main.cds)) for gene in found} - {None}
    return f"{200 * len(right) / (len(reference) + len(found)):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", type=Path, required=True, help="keeps the trained models")
    parser.add_argument("--species", nargs="+", default=list(LIBRARIES))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"| Species | Trained | Alone | {' | '.join(SPOILED)} |\n|---|---|{'---:|' * 6}")
    for species in options.species:
        folder, (kind, name) = options.data / species, LIBRARIES[species]
        files, path = marlow.Evidence(**{kind: folder / name}), options.models / f"{species}.marlow"
        if not path.exists():
            known = folder / "train.fa.gz", folder / "train.gff3.gz"
            marlow.train(*known, evidence=files, threads=1).save(path)
        model = marlow.Model.load(path)
        genome = list(read_genome(folder / "test.fa.gz"))
        reference = read_genes(folder / "test.gff3.gz")
        evidence = files.read(dict(genome))
        alone = gene_f1(genome, reference, model)
        for label, each in ("without it", model.given(())), ("with it", model):
            spoiled = (spoil(evidence, dict(genome), change) for change in SPOILED.values())
            cells = [gene_f1(genome, reference, each, one) for one in spoiled]
            print(f"| {species} | {label} | {alone} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
