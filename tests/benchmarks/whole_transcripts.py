"""What transcripts add beyond one CDS for each gene: isoforms, overlapping genes and UTRs."""

import argparse
import time
from pathlib import Path

import numpy as np
import pysam

import marlow
from marlow.formats.fasta import read_genome

CASES = [
    ("fly", "junctions.gff.gz"),
    ("arabidopsis", "junctions.gff.gz"),
    ("celegans", "junctions.gff.gz"),
    ("fly", "test.rnaseq.bam"),
    ("pombe", "transcripts.bam"),
]


def trained(files, folder):
    """On the known genes, and on assembled transcripts if the species has them."""
    path = folder / f"{files.name}.marlow"
    if not path.exists():
        evidence = marlow.Evidence(transcripts=list(files.glob("transcripts.bam")))
        marlow.train(files / "train.fa.gz", files / "train.gff3.gz", evidence=evidence).save(path)
    return path


def measure(files, transcripts, model):
    genome, reference = files / "test.fa.gz", files / "test.gff3.gz"
    megabases = sum(len(each.letters) for each in read_genome(genome)) / 1e6
    evidence = marlow.Evidence(transcripts=files / transcripts)
    plain = marlow.predict(genome, model, evidence=evidence, cds_only=True, threads=1)
    began = time.process_time()
    genes = marlow.predict(genome, model, evidence=evidence, threads=1)
    seconds = time.process_time() - began
    before, after = (marlow.evaluate(reference, each) for each in (plain, genes))
    whole = after["whole-transcripts"].metrics
    found = {gene.main.cds for gene in plain}
    known = marlow.read_annotation(reference).coding()
    right = {each.cds for gene in known for each in gene.transcripts}
    added = [cds in right for gene in genes if (cds := gene.main.cds) not in found]
    cells = [
        files.name,
        transcripts,
        *(f"{each['burset-guigo'].metrics['gene_f1']:.1f}" for each in (before, after)),
        f"{whole['further_right']} of {whole['further_predicted']}",
        f"{sum(added)} of {len(added)}",
        f"{seconds / megabases:.2f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    if "both_utrs" in whole:
        print({name: round(value, 1) for name, value in whole.items() if "utr" in name})
        utrs = [gene.main.utrs(gene.strand) for gene in genes]
        for end, each in zip("53", zip(*utrs, strict=True), strict=True):
            lengths = [sum(b - a for a, b in utr) for utr in each if utr]
            spliced = sum(len(utr) > 1 for utr in each)
            print(f"{end}': {np.percentile(lengths, [5, 50, 95])} bases; {spliced} spliced")
    if files.name == "pombe":
        print_distances(genes, known, files / transcripts)


def print_distances(genes, known, bam):
    """From the reference's ends: of ours, and of the alignment that holds most of the gene."""
    theirs = {each.cds: each for gene in known for each in gene.transcripts}
    with pysam.AlignmentFile(bam) as alignments:
        own = (each for each in alignments if each.reference_name == genes[0].seqid)
        spans = np.array([(each.reference_start, each.reference_end) for each in own])
    distances = {"5'": [], "3'": []}
    for gene in genes:
        ours, (start, end) = gene.main, gene.span
        aligned = spans[(spans[:, 1].clip(max=end) - spans[:, 0].clip(start)).argmax()]
        for side, edge in enumerate((ours.cds[0][0], ours.cds[-1][1])):
            true = theirs[ours.cds].extent[side] if ours.cds in theirs else edge
            if edge not in (true, ours.extent[side]):
                name = "5'" if side == (gene.strand == "-") else "3'"
                distances[name].append([abs(x[side] - true) for x in (ours.extent, aligned)])
    for name, pairs in distances.items():
        print(f"{name} of {len(pairs)}: median {np.median(pairs, 0)}, mean {np.mean(pairs, 0)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--models", type=Path, required=True, help="a folder to keep them in")
    parser.add_argument("--species", nargs="+")
    options = parser.parse_args()
    print(
        "| Species | Transcripts | F1, CDS only | F1 | Further isoforms | Overlapping | CPU-s/Mb |"
    )
    print("|---|---|---:|---:|---:|---:|---:|")
    for species, transcripts in CASES:
        if species in (options.species or [species]):
            files = options.data / species
            measure(files, transcripts, trained(files, options.models))


if __name__ == "__main__":
    main()
