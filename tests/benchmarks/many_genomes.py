"""Many accessions of yeast as one project (docs/results/annotation.md).

All come from S. cerevisiae R64, so the place of each gene in that ancestor says which is which.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from bisect import bisect
from collections import Counter, defaultdict
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
from distributed import LocalCluster

import marlow
from marlow.data.genetic_code import genetic_code, spliced
from marlow.formats.fasta import read_genome

#: For each base outside genes. Genes have half of the substitutions, and few indels or new stops.
SUBSTITUTIONS, INDELS, SPARED = 0.007, 0.0005, 0.015
#: In each Mb: genes that an accession has lost, and stretches that a third of them have.
LOST, ACCESSORY = 1, 3
STOPS = [b"TAA", b"TAG", b"TGA", b"TTA", b"CTA", b"TCA"]
BASES = np.frombuffer(b"ACGT", np.uint8)


class Accession:
    """The first has no accessory stretch. The odd one has indels in genes too, and lacks chrI."""

    def __init__(self, ancestor, genes, accessory, number, odd):
        rng, self.genome, self._starts = np.random.default_rng(number), {}, {}
        for name, letters in list(ancestor.items())[odd:]:
            size, own = len(letters), [gene for gene in genes if gene.seqid == name]
            coding = np.zeros(size, bool)
            for start, end in (exon for gene in own for exon in gene.main.cds):
                coding[start:end] = True
            letters = substituted(letters, coding, rng)
            at = rng.integers(0, size, rng.poisson(INDELS * size))
            at = at[~coding[at] | (rng.random(len(at)) < (0.2 if odd else SPARED))].tolist()
            changes = [(x, x + n * gone, n * (not gone)) for x in at for n, gone in [draw(rng)]]
            lost = rng.permutation(len(own))[: rng.poisson(LOST * size / 1e6)]
            changes += [(*own[n].span, 0) for n in lost]
            changes += [(*x, 0) for x in accessory[name] if not number or rng.random() > 1 / 3]
            parts, done, length, self._starts[name] = [], 0, 0, []
            for start, end, added in [*sorted(changes), (size, size, 0)]:
                if start > done:
                    self._starts[name].append((length, done))
                    parts += [letters[done:start] + rng.choice(BASES, added).tobytes()]
                    length += len(parts[-1])
                done = max(done, end)
            self.genome[name] = b"".join(parts)

    def old(self, name, at):
        new, old = self._starts[name][bisect(self._starts[name], (at, np.inf)) - 1]
        return at - new + old

    def new(self, name, at):
        new, old = self._starts[name][bisect(self._starts[name], at, key=lambda x: x[1]) - 1]
        return at - old + new


def draw(rng):
    return int(rng.geometric(0.4)), rng.random() < 0.5


def substituted(letters, coding, rng):
    old = np.frombuffer(letters.upper(), np.uint8)
    at = rng.integers(2, len(old) - 2, rng.poisson(SUBSTITUTIONS * len(old)))
    at = at[~coding[at] | (rng.random(len(at)) < 0.7)]
    new = old.copy()
    new[at] = BASES[(BASES.searchsorted(old[at]) + rng.integers(1, 4, len(at))) % 4]
    codons = new[at[:, None, None] - np.arange(3)[:, None] + np.arange(3)].copy().view("S3")
    at = at[coding[at] & np.isin(codons, STOPS).any(axis=(1, 2)) & (rng.random(len(at)) > SPARED)]
    new[at] = old[at]
    return new.tobytes()


def signals(letters, gene, cds):
    """Its start, its splice sites, and the places of its stops."""
    bases = spliced(letters, cds, gene.strand)
    sites = [span for a, b in pairwise(cds) for span in ((a[1], a[1] + 2), (b[0] - 2, b[0]))]
    residues = genetic_code(gene.genetic_code or 1).translate(bases[gene.main.phase :])
    return bases[:3], spliced(letters, sites, "+"), residues.find("*"), len(bases)


class Runs:
    """`marlow annotate`, with the CPU time and the memory of its processes and the cluster's."""

    def __init__(self, cluster, folder):
        self._folder = folder
        self._options = ["--cluster", cluster.scheduler_address] if cluster else []
        self._workers = [psutil.Process(x.pid) for x in cluster.workers.values()] if cluster else []

    def __call__(self, names):
        command = [Path(sys.executable).with_name("marlow"), "annotate", "--threads", "1"]
        command += [*(self._folder / f"{name}.fa" for name in names), "-o", self._folder / "out"]
        command += self._options
        if len(names) == 1:  # A project of one genome.
            (plan := self._folder / "run.yaml").write_text(
                f"genomes: {{{names[0]}: {{sequence: {names[0]}.fa}}}}"
            )
            command[1], command[4] = "run", plan
        before, largest, own = self._cpu(), 0, 0
        with (self._folder / "log.txt").open("a") as log:
            process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT)
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                largest = max([largest, *(each.memory_info().rss for each in self._workers)])
                time.sleep(0.5)
        assert not ended[1], f"see {log.name}"
        own = ended[2].ru_maxrss / 1e3
        print(
            f"{len(names)} genomes: {self._cpu() - before:.1f} CPU-s more; "
            f"{own:.0f} MB in the command, {largest / 1e6:.0f} MB in a worker",
            flush=True,
        )

    def _cpu(self):
        return sum(os.times()[:4]) + sum(sum(each.cpu_times()[:2]) for each in self._workers)


def judge(folder, accessions, accessory, odd):
    counts, places, first = Counter(), {}, None
    for name, own in accessions():
        genes = marlow.read_annotation(folder / name / "genes.gff3").coding()
        for gene in genes:
            span = [own.old(gene.seqid, at) for at in gene.span]
            places[gene.id] = (gene.seqid, gene.strand, *span)
        if not first:
            first = own, [(g, signals(own.genome[g.seqid], g, g.main.cds)) for g in genes]
        elif name != odd:
            found = {(gene.seqid, gene.strand, gene.main.cds) for gene in genes}
            for gene, expected in first[1]:
                seqid, old = gene.seqid, first[0].old
                cds = tuple(
                    (own.new(seqid, old(seqid, a)), own.new(seqid, old(seqid, b - 1)) + 1)
                    for a, b in gene.main.cds
                )
                if signals(own.genome[seqid], gene, cds) == expected:
                    counts["intact genes of the first"] += 1
                    counts["of those, not exact"] += (seqid, gene.strand, cds) not in found
            for gene in (gene for gene in genes if "lifted_from" not in gene.attributes):
                seqid, _, start, end = places[gene.id]
                gained = any(a < end and start < b for a, b in accessory[seqid])
                counts[f"new genes {'in' if gained else 'outside'} accessory stretches"] += 1
    with (folder / "orthologues.tsv").open() as table:
        rows = [",".join(row[1:]).split(",") for row in csv.reader(table, delimiter="\t")][1:]
    rows = [[places[name] for name in row if name] for row in rows]
    holders = defaultdict(set)
    for n, row in enumerate(rows):
        for seqid, strand, start, end in row:
            holders[seqid, strand, end if strand == "+" else start].add(n)
    split = {n for each in holders.values() if len(each) > 1 for n in each}
    mixed = {
        n
        for n, (head, *rest) in enumerate(rows)
        if any(x[:2] != head[:2] or x[2] >= head[3] or x[3] <= head[2] for x in rest)
    }
    counts |= Counter({"rows": len(rows), "rows with another locus": len(mixed)})
    counts["rows that share a stop codon with another"] = len(split)
    counts["right rows"] = len(rows) - len(split | mixed)
    for label, count in counts.items():
        print(f"{label}: {count:,}")
    report = json.loads((folder / "report.json").read_text())
    seconds = {
        k: x["seconds"]["cpu"] for k, each in report["genomes"].items() for x in each.values()
    }
    print("CPU-s of each:", {name: round(each, 1) for name, each in seconds.items()})
    for each in report["project"]["odd"]:
        print("odd:", each["topic"], each["fact"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--genomes", type=int, default=50)
    parser.add_argument("--sequences", nargs="+", help="only these chromosomes")
    parser.add_argument("--workers", type=int, default=0, help="of a local Dask cluster")
    given = parser.parse_args()
    ancestor = dict(read_genome(given.data / "cerevisiae/genome.fa.gz"))
    ancestor = {name: ancestor[name] for name in given.sequences or ancestor}
    genes = marlow.read_annotation(given.data / "cerevisiae/genes.gff3.gz").coding()
    rng, accessory = np.random.default_rng(0), {}
    for name, letters in ancestor.items():
        starts = rng.integers(0, len(letters) - 6000, round(ACCESSORY * len(letters) / 1e6))
        accessory[name] = [(at, at + 6000) for at in starts.tolist()]
    names = [f"y{number:02}" for number in range(1, given.genomes + 1)]
    odd = names[len(names) // 2]

    def accessions():
        for number, name in enumerate(names):
            yield name, Accession(ancestor, genes, accessory, number, name == odd)

    given.output.mkdir(parents=True)
    for name, own in accessions():
        entries = (b">%s\n%s\n" % (seqid.encode(), x) for seqid, x in own.genome.items())
        (given.output / f"{name}.fa").write_bytes(b"".join(entries))
    settings = {"threads_per_worker": 1, "dashboard_address": None, "memory_limit": 0}
    with (
        LocalCluster(n_workers=given.workers, **settings)
        if given.workers
        else nullcontext() as cluster
    ):
        run = Runs(cluster, given.output)
        run(names[:1])
        run(names[:-1])
        times = {x: x.stat().st_mtime_ns for x in given.output.glob("out/y*/*")}
        run([names[-1], *names[:-1]])
    print("earlier files touched:", sum(x.stat().st_mtime_ns != times[x] for x in times))
    judge(given.output / "out", accessions, accessory, odd)


if __name__ == "__main__":
    main()
