"""`annotate` on each species' test sequence alone, with no option."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import marlow

SEEN = ["human20", "brazil-nut", "rice", "arabidopsis", "fly", "celegans", "plasmodium"]
SEEN += ["cryptococcus", "pombe", "cerevisiae"]
UNSEEN = ["jujube", "sawfly", "babesia", "amniotes", "g3po"]
#: Each column's evaluator, measure and format.
COLUMNS = {
    "Gene F1": ("burset-guigo", "gene_f1", ".1f"),
    "Gene recall": ("burset-guigo", "gene_sensitivity", ".1f"),
    "Exon F1": ("burset-guigo", "exon_f1", ".1f"),
    "Missed": ("error-kinds", "missed", ".0f"),
    "Fused": ("error-kinds", "fused", ".0f"),
    "Calibration error": ("calibration", "gene_calibration_error", ".3f"),
}


#: Single genes of many species, whose neighbours are not annotated: only recall can be told.
SINGLE = {"amniotes": "animal-genes", "g3po": "animal-genes"}


def files_of(data, species):
    """The sequence and its genes. A species without a test part is taken whole."""
    folder = data / SINGLE.get(species, species)
    if species in SINGLE:
        return folder / f"{species}.fa.gz", folder / f"{species}.gff3.gz"
    if (folder / "test.fa.gz").exists():
        return folder / "test.fa.gz", folder / "test.gff3.gz"
    return folder / "genome.fa.gz", folder / "genes.gff3.gz"


def lost_verified(reference, genes):
    """How many of yeast's verified genes have no prediction that ends at their stop."""

    def stop(gene):
        return (
            gene.seqid,
            gene.strand,
            gene.main.cds[-1][1] if gene.strand == "+" else gene.main.cds[0][0],
        )

    found = set(map(stop, marlow.read_annotation(genes).coding()))
    known = marlow.read_annotation(reference).coding()
    known = [g for g in known if "Verified" in g.attributes.get("orf_classification", ())]
    lost = [gene for gene in known if stop(gene) not in found]
    short = sum(gene.main.coding_bases < 420 for gene in lost)
    return f"{len(lost)} of {len(known)} verified genes are lost, {short} of them under 420 bases"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", nargs="+", default=UNSEEN + SEEN)
    parser.add_argument("--start-from")
    parser.add_argument("--junctions", action="store_true", help="with the species' RNA-seq")
    parser.add_argument("--keep", type=Path, help="a folder for the runs")
    options = parser.parse_args()
    print(f"| Species | {' | '.join(COLUMNS)} | CPU-s | Model |")
    for species in options.species:
        folder = options.data / species
        genome, reference = files_of(options.data, species)
        evidence = marlow.Evidence(transcripts=[folder / "junctions.gff.gz"] * options.junctions)
        with tempfile.TemporaryDirectory() as scratch:
            out, began = Path(options.keep or scratch, species), time.process_time()
            marlow.annotate(
                genome, out, evidence=evidence, start_from=options.start_from, threads=1
            )
            seconds = time.process_time() - began
            verdicts = marlow.evaluate(reference, out / "genes.gff3")
            if species == "cerevisiae":
                print(lost_verified(reference, out / "genes.gff3"))
            model = json.loads((out / "report.json").read_text())["model"]
        cells = [format(verdicts[by].metrics[key], form) for by, key, form in COLUMNS.values()]
        print(f"| {species} | {' | '.join(cells)} | {seconds:.0f} | {model} |", flush=True)


if __name__ == "__main__":
    main()
