"""`annotate` on test sequence with evidence and no option: gene F1 of main isoforms, and CPU."""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import marlow
from marlow.formats.fasta import read_genome

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from simulated_reads import ERRORS, write_reads

CASES = ["human20:whole", "human20:dolphin.faa.gz"]
CASES += [f"{each}:junctions.gff.gz" for each in ("arabidopsis", "fly", "celegans")]
CASES += [f"{each}:{kind}" for each in ("human20", "arabidopsis") for kind in ("long", "short")]


def evidence_of(folder, name, work, suffix):
    if ".faa" in name:
        return marlow.Evidence(proteins=folder / name)
    path = folder / name
    if name in ERRORS:
        genes = marlow.read_annotation(folder / "test.gff3.gz")
        path = work / f"{folder.name}-{name}.{suffix}"
        write_reads(path, genes, dict(read_genome(folder / "test.fa.gz")), name)
    return marlow.Evidence(transcripts=path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="for simulated reads and the runs")
    parser.add_argument("--cases", nargs="+", default=CASES, help="FOLDER:FILE, or a kind of reads")
    parser.add_argument("--reads", choices=["bed", "fa"], default="bed", help="aligned, or not yet")
    parser.add_argument("--model", help="use `predict` with this model, which is quicker")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    print("| Species | Evidence | Main isoform | Any isoform | Fused | CPU-s |")
    for species, name in (case.split(":") for case in options.cases):
        folder, out = options.data / species, options.work / f"{species}-{name}"
        evidence = evidence_of(folder, name, options.work, options.reads)
        began = time.process_time()
        if options.model:
            genes = marlow.predict(
                folder / "test.fa.gz", options.model, evidence=evidence, threads=1
            )
        else:
            marlow.annotate(folder / "test.fa.gz", out, evidence=evidence, threads=1)
            genes = marlow.read_annotation(out / "genes.gff3")
        seconds = time.process_time() - began
        mains = replace(genes, genes=[replace(each, transcripts=(each.main,)) for each in genes])
        verdicts = [marlow.evaluate(folder / "test.gff3.gz", each) for each in (mains, genes)]
        cells = [f"{each['burset-guigo'].metrics['gene_f1']:.1f}" for each in verdicts]
        cells += [f"{verdicts[0]['error-kinds'].metrics['fused']:.0f}", f"{seconds:.0f}"]
        print(f"| {species} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
