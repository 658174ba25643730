"""Accuracy and CPU time from the genome alone, beside Debian's SNAP and AUGUSTUS, in one run."""

import argparse
import gzip
import sys
import tempfile
from pathlib import Path

from gene_finders import Augustus, Meter, Snap
from self_training import files_of

import marlow
from marlow.formats.fasta import read_genome

#: SNAP's own model for the species or its nearest relative. It has none for a protist or a fungus.
SNAP_MODELS = {
    "jujube": "A.thaliana",
    "babesia": None,
    "sawfly": "Nasonia",
    "human20": "mam54",
    "arabidopsis": "A.thaliana",
    "cryptococcus": None,
}
TOOLS = "annotate", "predict", "AUGUSTUS", "SNAP"


def run(tool, meter, species, genome):
    """Returns its file of genes."""
    command = Path(sys.executable).with_name("marlow"), tool, genome, "--threads", 1, "-o"
    if tool == "annotate":
        meter.run(*command, "out")
        return meter.folder / "out/genes.gff3"
    if tool == "predict":
        meter.run(*command, "genes.gff")
    elif tool == "SNAP":
        Snap(f"/usr/share/snap/HMM/{SNAP_MODELS[species]}.hmm").predict(meter, species, genome, 1)
    else:
        Augustus(Path("/usr/share/augustus")).predict(meter, species, genome, 1)
    return meter.folder / "genes.gff"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", nargs="+", choices=SNAP_MODELS, default=list(SNAP_MODELS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    options = parser.parse_args()
    print("| Species | Tool | Gene F1 | CPU-s/Mb | Peak MB |")
    for species in options.species:
        packed, reference = files_of(options.data, species)
        megabases = sum(len(letters) for _, letters in read_genome(packed)) / 1e6
        for tool in (each for each in options.tools if each != "SNAP" or SNAP_MODELS[species]):
            with tempfile.TemporaryDirectory() as folder:
                meter = Meter(Path(folder))
                (genome := meter.folder / "genome.fa").write_bytes(
                    gzip.decompress(packed.read_bytes())
                )
                genes = run(tool, meter, species, genome)
                f1 = marlow.evaluate(reference, genes)["burset-guigo"].metrics["gene_f1"]
            cost = f"{meter.cpu_seconds / megabases:.2f} | {meter.peak_mb:.0f}"
            print(f"| {species} | {tool} | {f1:.1f} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
