"""Write simulated reads of an annotation's transcripts: as FASTA, or as aligned already in BED12.

whole: five error-free copies of each transcript.
long: cDNA reads with 3% errors, often cut short at the 5' end, a tenth with a retained intron.
short: reads of 100 bases with 0.5% errors, from such molecules.

A gene's expression is log-normal over four orders of magnitude, and a tenth are silent. Its
isoforms share it unequally. A twentieth of the molecules are unspliced pieces of its locus, as many
skip an exon, and one in fifty runs on into a later gene. In BED12, the errors are junctions of long
reads that are misplaced, and short overhangs that are not spliced.
"""

import argparse
from pathlib import Path

import numpy as np

import marlow
from marlow.data.annotation import along, joined, part_of, spans_of
from marlow.data.genetic_code import bases_along
from marlow.data.sequences import reverse_complement
from marlow.formats.fasta import read_genome

#: The molecules of the median gene.
MEDIAN = {"long": 12, "short": 25}
ERRORS = {"whole": 0, "long": 0.03, "short": 0.005}
SPREAD, MOST, SILENT = 1.7, 30, 0.1
RETAINED, UNSPLICED, SKIPPED, READ_THROUGH = 0.1, 0.05, 0.05, 0.02
#: The mean length to which reverse transcription gets.
REACH = 3000
SHORT, SHORT_PER_KB = 100, 3
MISPLACED, OVERHANG = 0.03, 8


def molecules(gene, later, kind, rng):
    """Each as its exons. `later` are the next genes on its strand."""
    if kind == "whole":
        yield from 5 * [each.exons for each in gene.transcripts]
        return
    level = min(rng.lognormal(0, SPREAD), MOST) * (rng.random() > SILENT)
    shares = rng.dirichlet([0.5] * len(gene.transcripts))
    for isoform in rng.choice(len(shares), rng.poisson(MEDIAN[kind] * level), p=shares):
        exons, chance = list(gene.transcripts[isoform].exons), rng.random()
        if chance < UNSPLICED:
            start = int(rng.integers(*gene.extent))
            exons = [(start, min(start + 1500, gene.extent[1]))]
        elif chance < UNSPLICED + RETAINED and len(exons) > 1:
            k = rng.integers(len(exons) - 1)
            exons = joined([*exons, (exons[k][1], exons[k + 1][0])])
        elif chance < UNSPLICED + RETAINED + SKIPPED and len(exons) > 2:
            del exons[rng.integers(1, len(exons) - 1)]
        elif chance > 1 - READ_THROUGH and later and len(exons) > 1:
            onward = later[rng.integers(len(later))].main.exons
            exons = [*exons[:-1], *onward[rng.integers(1, len(onward)) :]]
        reached = int(300 + rng.exponential(REACH * (1 if kind == "long" else 3)))
        yield part(exons, gene.strand, length(exons) - reached, length(exons))


def length(exons):
    return sum(end - start for start, end in exons)


def part(exons, strand, first, last):
    return spans_of(part_of(along(exons, strand), first, last))


def reads_of(gene, later, kind, rng):
    for exons in molecules(gene, later, kind, rng):
        if kind != "short":
            yield exons
            continue
        pieces = rng.poisson(SHORT_PER_KB * length(exons) / 1000)
        for start in rng.integers(max(length(exons) - SHORT, 1), size=pieces).tolist():
            yield part(exons, "+", start, start + SHORT)


def bed_row(seqid, exons, kind, rng):
    ends = np.array(exons)
    if kind == "long":
        moved = np.flatnonzero(rng.random(len(ends) - 1) < MISPLACED)
        ends[moved, 1] -= np.minimum(rng.integers(1, 9, len(moved)), np.diff(ends)[moved, 0] - 1)
    if kind == "short":
        anchors = np.flatnonzero(np.diff(ends)[:, 0] >= min(OVERHANG, np.diff(ends).max()))
        ends = ends[anchors[0] : anchors[-1] + 1]
    first, blocks = ends[0, 0], (np.diff(ends)[:, 0], ends[:, 0] - ends[0, 0])
    cells = seqid, first, ends[-1, 1], "read", 0, ".", first, first, 0, len(ends)
    return "\t".join([*map(str, cells), *(",".join(map(str, each)) for each in blocks)]) + "\n"


def with_errors(read, rate, rng):
    """Substitutions, and in long reads as many insertions and as many deletions."""
    bases = np.frombuffer(read, np.uint8).copy()
    wrong = np.flatnonzero(rng.random(len(bases)) < rate)
    kinds = rng.integers(3 if len(read) > SHORT else 1, size=len(wrong))
    bases[wrong[kinds == 0]] = rng.choice(list(b"ACGT"), np.count_nonzero(kinds == 0))
    copies = np.ones(len(bases), int)
    copies[wrong[kinds == 1]], copies[wrong[kinds == 2]] = 0, 2
    return bases.repeat(copies).tobytes()


def write_reads(path, genes, genome, kind, seed=0):
    rng, count = np.random.default_rng(seed), 0
    genes = [g for g in genes if g.biotype != "pseudogene" and g.main.is_in_line(g.strand)]
    genes.sort(key=lambda gene: (gene.seqid, gene.extent))
    with Path(path).open("wb") as file:
        for n, gene in enumerate(genes):
            later = [
                each
                for each in genes[n + 1 : n + 5]
                if (each.seqid, each.strand) == (gene.seqid, gene.strand)
                if each.extent[0] > gene.extent[1] and len(each.main.exons) > 1
            ]
            for exons in reads_of(gene, later, kind, rng):
                count += 1
                if Path(path).suffix == ".bed":
                    file.write(bed_row(gene.seqid, exons, kind, rng).encode())
                    continue
                read = bases_along(genome[gene.seqid], along(exons, gene.strand))
                read = reverse_complement(read) if kind != "whole" and count % 2 else read
                file.write(b">read%d\n%s\n" % (count, with_errors(read, ERRORS[kind], rng)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "genome", "annotation", "output":
        parser.add_argument(name, type=Path)
    parser.add_argument("--kind", choices=ERRORS, default="long")
    options = parser.parse_args()
    genes = marlow.read_annotation(options.annotation)
    write_reads(options.output, genes, dict(read_genome(options.genome)), options.kind)


if __name__ == "__main__":
    main()
