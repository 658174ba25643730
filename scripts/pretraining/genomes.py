"""The annotated genomes that the network learns from, as arrays of bases and labels."""

import gzip
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: Labels beside the three codon positions. OUTSIDE includes genes on the other strand.
INTRON, OUTSIDE, UNSURE = 3, 4, 5
#: In `Labelled.sites`, beside 1 + the kind of a true site: a site of a minor isoform.
ALTERNATIVE = 5


@dataclass(frozen=True)
class Species:
    #: How often it is drawn. Large genomes get more, and doubtful annotations less.
    share: float
    sequence: str = "train.fa.gz"
    genes: str = "train.gff3.gz"
    genetic_code: int = 1
    #: Where the annotation lacks genes, only this much beside each one is known to be intergenic.
    flank: int | None = None
    #: A pattern for the names of sequences that are left out.
    without: str = "^$"


_WHOLE = "genome.fa.gz", "genes.gff3.gz"
SPECIES = {
    "bathycoccus": Species(0.6, *_WHOLE),
    "candida": Species(0.4, *_WHOLE, genetic_code=12),
    "celegans": Species(2.0),
    "cerevisiae": Species(0.4, *_WHOLE, without="chr(XIII|XIV|XV|XVI|mt)$"),
    "chlamydomonas": Species(0.9, *_WHOLE),
    "cryptococcus": Species(0.6),
    "daphnia": Species(1.5, *_WHOLE),
    "human": Species(1.2, "chr1-pieces.fa.gz", "chr1-pieces.gtf.gz", flank=5000),
    "human20": Species(3.5),
    "paramecium": Species(0.15, *_WHOLE, genetic_code=6),
    "pombe": Species(0.8),
    "trypanosoma": Species(0.1, *_WHOLE),
    "verticillium": Species(0.5, *_WHOLE),
    "zymoseptoria": Species(0.15),
    "arabidopsis": Species(3.0),
    "brassica": Species(1.2, *_WHOLE),
    "fly": Species(2.5),
    "plasmodium": Species(1.0),
}
#: Left out of the first stage, so that accuracy on unseen clades can be measured.
UNSEEN = ("arabidopsis", "brassica", "fly", "plasmodium")


class Labelled(NamedTuple):
    """A genome's sequences end to end. Each has a row per strand, read from 5' to 3'."""

    bases: NDArray[np.uint8]
    labels: NDArray[np.uint8]
    sites: NDArray[np.uint8]


def read_species(data: Path, name: str):
    """Its sequences and their genes, less the open reading frames that are called dubious."""
    from marlow.formats.annotation.reading import read_genes
    from marlow.formats.fasta import read_genome

    species, folder = SPECIES[name], data / name
    genome = dict(read_genome(folder / species.sequence))
    genes = read_genes(folder / species.genes, genome, species.genetic_code)
    with gzip.open(folder / species.genes, "rt") as text:
        dubious = set(re.findall(r"\tgene\t.*\tID=([^;]+);.*=Dubious", text.read()))
    genome = {seqid: each for seqid, each in genome.items() if not re.match(species.without, seqid)}
    return genome, [gene for gene in genes if gene.seqid in genome and gene.id not in dubious]


def labelled(data: Path, name: str, cache: Path) -> Labelled:
    path = cache / f"{name}.npy"
    if not path.exists():
        np.save(path.with_suffix(".part.npy"), np.stack(_label(data, name)))
        path.with_suffix(".part.npy").rename(path)
    return Labelled(*np.load(path, mmap_mode="r").view(np.ndarray))


def _label(data: Path, name: str) -> Labelled:
    from marlow.data.sequences import coded

    genome, genes = read_species(data, name)
    gap = 200
    ends = np.cumsum([len(letters) + gap for letters in genome.values()])
    offsets = dict(zip(genome, [0, *ends.tolist()], strict=False))
    forward = coded((b"N" * gap).join(genome.values()))
    length = len(forward)
    bases = np.stack([forward, np.array([3, 2, 1, 0, 4], np.uint8)[forward[::-1]]])
    flank = SPECIES[name].flank
    labels = np.full((2, length), UNSURE if flank else OUTSIDE, np.uint8)
    sites = np.zeros((2, length + 1), np.uint8)

    def paint(seqid: str, start: int, end: int, label: int) -> None:
        span = slice(max(offsets[seqid] + start, 0), offsets[seqid] + end)
        labels[0, span] = labels[1, ::-1][span] = label

    for gene in genes if flank else ():
        paint(gene.seqid, gene.span[0] - flank, gene.span[1] + flank, OUTSIDE)
    if (missing := data / name / "missing_genes.bed").exists():
        for seqid, start, end, *_ in map(str.split, missing.read_text().splitlines()):
            paint(seqid, int(start) - 200, int(end) + 200, UNSURE)
    # Long genes first, so that those inside their introns are painted over them.
    for gene in sorted(genes, key=lambda gene: gene.span[0] - gene.span[1]):
        strand = int(gene.strand == "-")
        isoforms = sorted(gene.transcripts, key=lambda t: sum(b - a for a, b in t.cds))
        for isoform in isoforms:
            edges = np.ravel(isoform.cds) + offsets[gene.seqid]
            edges = length - edges[::-1] if strand else edges
            sites[strand, edges.clip(0, length)] = ALTERNATIVE
        if gene.flaw or isoform.partial5 or isoform.partial3:
            paint(gene.seqid, gene.span[0] - 300, gene.span[1] + 300, UNSURE)
            continue
        sites[strand, edges] = 1 + np.array([0, *[2, 3] * (len(edges) // 2 - 1), 1])
        labels[strand, edges[0] : edges[-1]] = INTRON
        coding = np.concatenate([np.arange(*exon) for exon in edges.reshape(-1, 2)])
        labels[strand, coding] = np.arange(len(coding)) % 3
    return Labelled(bases, labels, sites[:, :length])
