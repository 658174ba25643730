"""Compare the tRNAs that `annotate` finds in S. cerevisiae with SGD's, and list the other RNAs."""

import argparse
import gzip
import re
import time
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from Bio.SeqUtils import seq3

from marlow.formats.fasta import read_genome
from marlow.rna.homology.families import read_families
from marlow.rna.homology.genes import find_rna_genes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with genome.fa.gz and SGD's genes.gff3.gz")
    folder = parser.parse_args().folder
    genome, began = dict(read_genome(folder / "genome.fa.gz")), time.process_time()
    genes = find_rna_genes(genome, read_families(), 1, {"chrmt": 3}, threads=1)
    print(f"{time.process_time() - began:.1f} CPU-s")
    with gzip.open(folder / "genes.gff3.gz", "rt") as stream:
        rows = [row for line in stream if len(row := line.split("\t")) == 9]
    introns = {(row[0], int(row[3]) - 1, int(row[4])) for row in rows if row[2] == "intron"}
    trnas = [gene for gene in genes if gene.biotype == "tRNA"]
    counts = Counter((gene.seqid == "chrmt", "called") for gene in trnas)
    for seqid, _, kind, first, last, _, strand, _, tags in rows:
        if kind != "tRNA_gene":
            continue
        start, end = int(first) - 1, int(last)
        own = [each[1:] for each in introns if each[0] == seqid and start < each[1] < end]
        facts = {"annotated": True, "annotated with an intron": bool(own)}
        residue, anticodon = re.findall(r"t(.)\((...)", unquote(tags))[0]
        for gene in (each for each in trnas if (each.seqid, each.strand) == (seqid, strand)):
            if gene.extent[0] < end and start < gene.extent[1]:
                exons, name = gene.main.exons, gene.attributes["Name"][0]
                facts |= {
                    "found": True,
                    "same ends": gene.extent == (start, end),
                    "same name": name == f"tRNA-{seq3(residue)}-{anticodon.replace('U', 'T')}",
                    "called with an intron": len(exons) > 1,
                    "same intron": own == [(exons[0][1], exons[-1][0])],
                }
        counts.update((seqid == "chrmt", fact) for fact, holds in facts.items() if holds)
    for (in_organelle, fact), total in sorted(counts.items()):
        print("mitochondrial" if in_organelle else "nuclear", fact, total, sep="\t")
    for gene in genes:
        if gene.biotype != "tRNA":
            print(gene.biotype, *gene.attributes["Name"], gene.seqid, *gene.extent, sep="\t")


if __name__ == "__main__":
    main()
