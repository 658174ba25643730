"""Fit the score of pseudogenes on training sequence, and measure the shipped one on all sets.

usage: fit_pseudogene_weights.py DATA WORK

DATA is the folder of real data. WORK keeps alignments and predictions between runs.
"""

import pickle
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import marlow
from marlow.data.annotation import Annotation, Gene
from marlow.evidence.aligning.job import AlignmentJob
from marlow.evidence.aligning.proteins import align_proteins
from marlow.evidence.marks import Marks
from marlow.formats.fasta import fasta_entry, read_genome
from marlow.formats.files import read_lines
from marlow.formats.gff_row import row_of
from marlow.genes.pseudogenes.calling import calls_of
from marlow.genes.pseudogenes.likeness import shared_bases
from marlow.genes.pseudogenes.signs import Signs, suspects_among


class Stretch(NamedTuple):
    stem: str
    model: str
    proteins: str = ""
    junctions: str = ""
    #: All, if none are named.
    sequences: tuple[str, ...] = ()
    start: int = 0


BRASSICA, DOLPHIN = "arabidopsis/brassica.faa.gz", "human20/dolphin.faa.gz"
FALCIPARUM = tuple(f"Pf3D7_0{number}_v3" for number in (1, 2, 4, 7, 8))
TRAINING = {
    "at-train": Stretch("arabidopsis/train", "plants", BRASSICA, "arabidopsis/junctions.gff.gz"),
    "hs-train": Stretch("human16/genome", "vertebrates", DOLPHIN, start=46_000_000),
    "ce-train": Stretch("celegans/train", "invertebrates", "", "celegans/junctions.gff.gz", ("V",)),
    "pf-train": Stretch("plasmodium/train", "eukaryote", sequences=FALCIPARUM),
    "cn-train": Stretch("cryptococcus/train", "fungi"),
}
TESTS = {
    "at-test": Stretch("arabidopsis/test", "plants", BRASSICA),
    "hs-test": Stretch("human20/test", "vertebrates", DOLPHIN),
    "pf-test": Stretch("plasmodium/test", "eukaryote"),
    "tb-test": Stretch("trypanosoma/genome", "eukaryote"),
}
LABELS = "pseudogene", "unannotated", "inexact", "right"
RIDGE = 0.3


def predictions(
    name: str, stretch: Stretch, genome: dict[str, bytes], data: Path, work: Path
) -> Iterator[tuple[str, list[Gene], marlow.Evidence]]:
    """Junctions are laid beside the genes that were found without them."""
    fasta, aligned = work / f"{name}.fa", work / f"{name}.aligned"
    fasta.write_text("".join(fasta_entry(seqid, each.decode()) for seqid, each in genome.items()))
    given = {"none": marlow.Evidence()}
    if stretch.proteins:
        if not aligned.exists():
            align_proteins(AlignmentJob(data / stretch.proteins, genome, aligned, None))
        given["proteins"] = marlow.Evidence(proteins=[aligned])
    for kind, evidence in given.items():
        if not (saved := work / f"{name}.{kind}.pickle").exists():
            found = marlow.predict(fasta, stretch.model, evidence=evidence, genetic_code=1)
            saved.write_bytes(pickle.dumps(list(found)))
        yield kind, (genes := pickle.loads(saved.read_bytes())), evidence
        if stretch.junctions and kind == "none":
            yield "junctions", genes, marlow.Evidence(transcripts=[data / stretch.junctions])


class Reference:
    def __init__(self, stretch: Stretch, data: Path) -> None:
        isoforms: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        spans: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for line in read_lines(data / f"{stretch.stem.replace('genome', 'genes')}.gff3.gz"):
            if "\tpseudogene\t" in line or ("\tCDS\t" in line and "pseudo" not in line):
                row = row_of(line)
                span = row.span[0] - stretch.start, row.span[1] - stretch.start
                spans.setdefault((row.seqid, "" if row.type == "cds" else row.strand), []).append(
                    span
                )
                if row.type == "cds":
                    isoforms.setdefault((row.seqid, *row.parents), []).append(span)
        self.right = {(key[0], tuple(sorted(cds))) for key, cds in isoforms.items()}
        self.marks = {key: Marks.of(*np.transpose(sorted({*v}))) for key, v in spans.items()}

    def label(self, gene: Gene) -> str:
        if (gene.seqid, gene.main.cds) in self.right:
            return "right"
        coding, dead = (self._share(gene, strand) for strand in ("", gene.strand))
        return "pseudogene" if dead >= 0.5 > coding else "inexact" if coding else "unannotated"

    def _share(self, gene: Gene, strand: str) -> float:
        near = (self.marks.get((gene.seqid, strand)) or Marks.of()).overlapping(*gene.span)
        spans = list(zip(near.start.tolist(), near.end.tolist(), strict=True))
        return shared_bases(gene.main.cds, spans) / gene.main.coding_bases


def fitted(signs: list[Signs], truth: list[bool]) -> Signs:
    """Newton's method."""
    terms, weights = np.array(signs), np.zeros(len(Signs._fields))
    for _ in range(20):
        chances = 1 / (1 + np.exp(-terms @ weights))
        curvature = (terms.T * chances * (1 - chances)) @ terms + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, terms.T @ (truth - chances) - RIDGE * weights)
    return Signs(*weights.round(2).tolist())


def main(data: Path, work: Path) -> None:
    work.mkdir(exist_ok=True)
    signs, truth = [], []
    for name, stretch in (TRAINING | TESTS).items():
        genome = {
            seqid: letters[stretch.start :]
            for seqid, letters in read_genome(data / f"{stretch.stem}.fa.gz")
            if seqid in (stretch.sequences or [seqid])
        }
        reference = Reference(stretch, data)
        for kind, genes, evidence in predictions(name, stretch, genome, data, work):
            read, began = evidence.read(genome), time.process_time()
            suspects = list(suspects_among(genes, Annotation(genes), genome, read, 1))
            speed = 1e6 * (time.process_time() - began) / sum(map(len, genome.values()))
            labels, calls = {gene.id: reference.label(gene) for gene in genes}, calls_of(suspects)
            every = Counter(labels.values())
            moved = Counter(labels[gene] for gene, call in calls.items() if call.kind)
            flagged = Counter(labels[gene] for gene, call in calls.items() if not call.kind)
            cells = (f"{each} {moved[each]}+{flagged[each]}/{every[each]}" for each in LABELS)
            print(name, kind, *cells, f"{speed:.2f} CPU-s per Mb", sep="\t")
            # The human reference lists no pseudogenes, so predictions on no gene stand in for them.
            dead = "unannotated" if name.startswith("hs") else "pseudogene"
            for each in suspects if name in TRAINING else ():
                if each.is_broken and labels[each.gene.id] in (dead, "inexact", "right"):
                    signs.append(each.signs)
                    truth.append(labels[each.gene.id] == dead)
    print("Cells are pseudogenes + flagged retrocopies / predictions.", fitted(signs, truth))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
