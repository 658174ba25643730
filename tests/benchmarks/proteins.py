"""Gene F1 with protein FASTA, which the model was not trained with, and the search's CPU time."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from stretches import write_fasta

import marlow
from marlow.evidence.aligning.job import AlignmentJob
from marlow.evidence.aligning.proteins import align_proteins
from marlow.formats.fasta import read_genome

YEAST = ("chrXIII", "chrXIV", "chrXV", "chrXVI")
#: The genome, its genes, the proteins, and the sequences and bases to score.
CASES = {
    "arabidopsis": ("test.fa.gz", "test.gff3.gz", "brassica.faa.gz", None, None),
    "cerevisiae": ("genome.fa.gz", "genes.gff3.gz", "Klac.faa.gz", YEAST, None),
    "human20": ("test.fa.gz", "test.gff3.gz", "dolphin.faa.gz", None, 5_000_000),
}


def measure(files, case, model, folder):
    fasta, genes, proteins, seqids, bases = case
    whole = dict(read_genome(files / fasta))
    scored = {name: whole[name][:bases] for name in seqids or whole}
    genome, aligned = write_fasta(folder / "genome.fa", scored), folder / "aligned.gff.gz"
    known = marlow.read_annotation(files / genes)
    inside = [gene for gene in known.genes if gene.span[1] <= len(scored.get(gene.seqid, ""))]
    began = time.process_time()
    align_proteins(AlignmentJob(files / proteins, scored, aligned, 1))
    seconds = time.process_time() - began

    def f1(*alignments):
        evidence = marlow.Evidence(proteins=alignments)
        found = marlow.predict(genome, model, evidence=evidence, threads=1)
        verdict = marlow.evaluate(replace(known, genes=inside), found, genome=genome)
        return f"{verdict['burset-guigo'].metrics['gene_f1']:.1f}"

    miniprot = files / "test.miniprot.gff.gz"
    return f1(), f1(aligned), f1(miniprot) if miniprot.exists() else "-", f"{seconds:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", nargs="+", default=list(CASES))
    parser.add_argument("--model", help="[default: trained on Arabidopsis, and else eukaryote]")
    options = parser.parse_args()
    print("| Species | Alone | With FASTA | With miniprot's GFF | Search, CPU-s |")
    print("|---|---:|---:|---:|---:|")
    for name in options.species:
        files, model = options.data / name, options.model or "eukaryote"
        if name == "arabidopsis" and not options.model:
            model = marlow.train(files / "train.fa.gz", files / "train.gff3.gz")
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(files, CASES[name], model, Path(folder))
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
