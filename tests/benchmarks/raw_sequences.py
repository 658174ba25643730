"""Gene F1 with evidence that Marlow aligns itself: transcripts, and a relative's genome."""

from dataclasses import replace

import numpy as np
from cases import run_cases
from stretches import gene_f1, stretch, write_fasta

import marlow

#: The share of a second haplotype's non-coding bases that are drawn anew.
REDRAWN = 0.015


def transcripts(data, folder):
    files = data / "pombe"
    _, known = stretch(files / "test")
    for name in "transcripts.fa.gz", "transcripts.bam":
        evidence = marlow.Evidence(transcripts=files / name)
        found = marlow.predict(files / "test.fa.gz", "pombe", evidence=evidence, threads=1)
        print(name, gene_f1(found, known))


def relative(data, folder):
    genome, known = stretch(data / "arabidopsis/test", end=2_000_000)
    fasta, skipped = write_fasta(folder / "genome.fa", genome), ["rna-genes", "transposons"]
    arenosa = marlow.Evidence(data / "arabidopsis/arenosa.fa.gz")
    for label, evidence in ("alone", None), ("with A. arenosa", arenosa):
        found = marlow.annotate(fasta, evidence=evidence, rna=False, skip=skipped, threads=1)
        print(label, gene_f1(found, known))


def haplotypes(data, folder):
    """Under a poor model, so that the genes depend on the transcripts."""
    genome, known = stretch(data / "pombe/train", end=1_500_000)
    [letters], rng = genome.values(), np.random.default_rng(0)
    other, redrawn = np.frombuffer(letters, np.uint8).copy(), rng.random(len(letters)) < REDRAWN
    for start, end in (exon for gene in known for exon in gene.main.cds):
        redrawn[start:end] = False
    other[redrawn] = rng.choice(np.frombuffer(b"ACGT", np.uint8), redrawn.sum())
    evidence = marlow.Evidence(transcripts=data / "pombe/transcripts.fa.gz")
    for given in genome, genome | {"second": other.tobytes()}:
        fasta = write_fasta(folder / "genome.fa", given)
        found = marlow.predict(fasta, "cryptococcus", evidence=evidence, threads=1)
        for seqid in given:
            own = [gene for gene in found if gene.seqid == seqid]
            f1 = gene_f1(own, [replace(gene, seqid=seqid) for gene in known])
            print(f"{seqid}, of {len(given)}", f1)


if __name__ == "__main__":
    run_cases(__doc__, transcripts, relative, haplotypes)
