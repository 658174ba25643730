"""Gene F1 of `predict --genes` with AUGUSTUS's and SNAP's genes, under a good and a poor model."""

import argparse
import tempfile
from pathlib import Path

from gene_finders import Augustus, Meter, Snap
from stretches import gene_f1, stretch, write_fasta

import marlow

#: Where the stretch starts, and Marlow's models.
CASES = {"pombe": (300_000, ["fungi", "cryptococcus"]), "arabidopsis": (0, ["eukaryote", "fungi"])}
BASES = 800_000
PEERS = Augustus(Path("/usr/share/augustus")), Snap("/usr/share/snap/HMM/A.thaliana.hmm")


def measure(stem, start, models, folder):
    genome, known = stretch(stem, start, start + BASES)
    fasta = write_fasta(folder / "genome.fa", {k: x.upper() for k, x in genome.items()})
    files = []
    for number, peer in enumerate(PEERS):
        peer.predict(Meter(folder), stem.parent.name, fasta, 1)
        files.append((folder / "genes.gff").rename(folder / f"peer{number}.gff"))
    theirs = [gene_f1(marlow.read_annotation(path), known) for path in files]
    for model in models:
        alone, both = (
            gene_f1(marlow.predict(fasta, model, evidence=each, threads=1), known)
            for each in (None, marlow.Evidence(genes=files))
        )
        print(stem.parent.name, model, alone, *theirs, both, sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    print("Species | Model | Marlow | AUGUSTUS | SNAP | Marlow with both")
    for species, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            measure(data / species / "test", *case, Path(folder))


if __name__ == "__main__":
    main()
