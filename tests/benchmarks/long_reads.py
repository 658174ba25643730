"""What whole alignments add on `test`: isoforms, UTRs, long non-coding RNAs, and to kept genes."""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import marlow
from marlow.data.annotation import between
from marlow.data.genetic_code import genetic_code
from marlow.evidence.marks import TRANSCRIPT_CHAINS
from marlow.formats.fasta import read_genome
from marlow.genes.curation.extending import extended
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lnc_rnas import lnc_rnas
from marlow.genes.prediction.whole_transcripts import completed

#: The model, and the real transcripts if there are any.
CASES = {
    "arabidopsis": ("plants", None),
    "human20": ("vertebrates", None),
    "pombe": ("fungi", "transcripts.bam"),
}
SIMULATOR = Path(__file__).parents[2] / "scripts/simulated_reads.py"
NEAR = 50


def spliced_as(isoform):
    return isoform.cds, *between(isoform.exons)


def share(flags):
    flags = list(flags)
    return f"{sum(flags)} of {len(flags)}"


def isoform_cells(genes, known):
    theirs = {}
    for each in (each for gene in known.coding() for each in gene.transcripts):
        theirs.setdefault(each.cds, []).append(each)
    whole = {spliced_as(each) for some in theirs.values() for each in some}
    new, retaining, alike, near = [], [], [], []
    for gene in genes:
        for n, each in enumerate(gene.transcripts[1:], 1):
            if each.cds in [earlier.cds for earlier in gene.transcripts[:n]]:
                alike.append(spliced_as(each) in whole)
                continue
            new.append(each.cds in theirs)
            if any(a < c and d < b for c, d in gene.main.introns for a, b in each.exons):
                retaining.append(each.cds in theirs)
        if rivals := theirs.get(gene.main.cds):
            ends = np.array([each.extent for each in rivals])
            near += list(abs(ends - gene.main.extent).min(axis=0) <= NEAR)
    return *map(share, (new, retaining, alike)), f"{100 * np.mean(near):.1f}"


def lnc_cells(found, known):
    def overlaps(one, others):
        start, end = one.extent
        return any(
            x.strand == one.strand and x.extent[0] < end and start < x.extent[1] for x in others
        )

    rnas = [g for g in known if g.biotype != "pseudogene" and not any(t.cds for t in g.transcripts)]
    spliced = [g for g in rnas if len(g.main.exons) > 1 and g.biotype != "tRNA"]
    return share(overlaps(g, rnas) for g in found), share(overlaps(g, found) for g in spliced)


def measure(files, model, reads):
    fasta, known = files / "test.fa.gz", marlow.read_annotation(files / "test.gff3.gz")
    [(seqid, letters)] = (genome := dict(read_genome(fasta))).items()
    evidence = marlow.Evidence(transcripts=reads)
    plain = marlow.predict(fasta, model, evidence=evidence, cds_only=True, threads=1)
    marks = evidence.read(genome).marks
    cut = {name: each for name, each in marks[seqid].items() if name != TRANSCRIPT_CHAINS}
    for label, own in ("junctions and coverage", cut), ("whole", marks[seqid]):
        began = time.process_time()
        genes = completed(plain, letters, own, Grammar())
        found = lnc_rnas(genome, {seqid: own}, genes, genetic_code(1))
        cost = f"{(time.process_time() - began) / len(letters) * 1e6:.2f}"
        print(
            files.name,
            label,
            *isoform_cells(genes, known),
            *lnc_cells(found, known),
            cost,
            sep=" | ",
        )
    bare = [replace(g, transcripts=(replace(g.main, untranslated=()),)) for g in known.coding()]
    kept = extended(bare, [], genome, marks, Grammar(), ())
    assert [gene.main.cds for gene in kept] == [gene.main.cds for gene in bare]
    print(files.name, "kept", *isoform_cells(kept, known), sep=" | ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    print("New CDS | Retaining | Other UTRs | Ends near | lncRNAs right | found | CPU-s/Mb")
    for species, (model, real) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            files = data / species
            reads = files / real if real else Path(folder, "reads.bed")
            if not real:
                inputs = files / "test.fa.gz", files / "test.gff3.gz"
                subprocess.run([sys.executable, SIMULATOR, *inputs, reads], check=True)
            measure(files, model, reads)


if __name__ == "__main__":
    main()
