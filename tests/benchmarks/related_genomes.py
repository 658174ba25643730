"""What related genomes add under typical weights, on sequence that those were not fitted to."""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import marlow
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.fasta import read_genome
from marlow.genes.model.shipped import load_model
from marlow.genes.prediction.predicting import predict_genes

HUMAN = "chr1_57999000", "chr1_91999000", "chr1_105999000", "chr1_157999000", "chr1_233999000"
MOUSE = ["chr1-pieces.mouse"]
YEAST = "chrXIII", "chrXIV", "chrXV", "chrXVI"
#: The folder, its files of sequence and genes, how the sequences' names begin, the alignments,
#: and the models.
CASES = [
    ("human", "chr1-pieces", "chr1-pieces.gtf", HUMAN, MOUSE, ["eukaryote", "vertebrates"]),
    ("cerevisiae", "genome", "genes.gff3", YEAST, ["Spar", "Sarb", "Seub"], ["eukaryote", "pombe"]),
    ("zymoseptoria", "test", "test.gff3", "", ["test"], ["eukaryote", "fungi"]),
]  # fmt: skip


def scored(genome, known, model, evidence):
    """Gene F1, the genes that are right and predicted, and CPU-s per Mb."""
    began = time.process_time()
    genes, _ = predict_genes(genome, model, evidence, 1)
    seconds = time.process_time() - began
    true = {(gene.seqid, each.cds) for gene in known for each in gene.transcripts}
    right = sum((gene.seqid, gene.main.cds) in true for gene in genes)
    megabases = sum(map(len, genome.values())) / 1e6
    return 200 * right / (len(genes) + len(known)), right, len(genes), seconds / megabases


def measure(files, sequence, annotation, prefixes, alignments, models):
    whole = dict(read_genome(files / f"{sequence}.fa.gz"))
    genome = {name: letters for name, letters in whole.items() if name.startswith(prefixes)}
    known = marlow.read_annotation(files / f"{annotation}.gz", whole).coding()
    known = [gene for gene in known if gene.seqid in genome]
    read = marlow.Evidence([files / f"{name}.maf.gz" for name in alignments]).read(whole)
    for name in models:
        model = replace(load_model(name), experts=())
        before, after = (scored(genome, known, model, each) for each in (GenomeEvidence(), read))
        cells = ("{:.1f} ({} of {}; {:.2f} s/Mb)".format(*each) for each in (before, after))
        fewer = f"{(after[0] - before[0]) / (100 - before[0]):.0%}"
        print(files.name, len(known), name, *cells, fewer, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    print("Species | Genes | Model | Alone | With alignments | Fewer errors")
    for folder, *rest in CASES:
        measure(data / folder, *rest)


if __name__ == "__main__":
    main()
