"""Annotate each GenBank organelle without its own species' proteins, and compare.

python scripts/benchmark_organelles.py DATA/organelles [NAME...]
"""

import sys
import time
from pathlib import Path

from build_organelles import gene_name, named_genes, product
from marlow.genes.organelles.finding import organelle_genes

#: OatkDB's profiles were made from these species, among others.
CLADES = {"human": "mammalia", "fly": "insecta"}


def compare(path: Path) -> None:
    """A gene is found if one of its name and strand has half of its coding bases."""
    source, kind = path.name.removesuffix(".gb.gz").split("-")
    record, features = named_genes(path)
    began = time.process_time()
    organelle = "mitochondrion" if kind == "mito" else kind
    genes = organelle_genes("x", bytes(record.seq), organelle, (source, CLADES.get(source, "")))
    seconds = time.process_time() - began
    unmatched = {gene.id: gene for gene in genes}
    missed, inexact, total = [], [], 0
    for name, feature in features:
        parts = sorted((int(each.start), int(each.end)) for each in feature.location.parts)
        bases = {place for part in parts for place in range(*part)}
        same = [
            gene
            for gene in genes
            if gene.strand == "-+"[feature.location.parts[-1].strand > 0]
            if 2 * sum(len(bases.intersection(range(*c))) for c in gene.main.cds) >= len(bases)
        ]
        for gene in same:
            unmatched.pop(gene.id, None)
        if product(name):
            total += 1
            named = [gene for gene in same if gene_name(gene.attributes["gene"][0]) == name]
            if not named:
                missed.append(name)
            elif (cds := list(named[0].main.cds)) != parts:
                inexact.append(f"{name}({cds[0][0] - parts[0][0]},{cds[-1][1] - parts[-1][1]})")
    found = total - len(missed)
    print(
        f"{source} {organelle}: code {genes[0].genetic_code}, {found} of {total} named genes, "
        f"{found - len(inexact)} exact, {len(features)} CDS in all, {seconds:.1f} CPU-s"
    )
    print("  missed:", *missed, "\n  other ends:", *inexact)
    print("  not in the record:", *(gene.attributes["gene"][0] for gene in unmatched.values()))


if __name__ == "__main__":
    for each in sorted(Path(sys.argv[1]).glob("*.gb.gz")):
        if any(name in each.name for name in sys.argv[2:] or [""]):
            compare(each)
