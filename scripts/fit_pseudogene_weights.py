"""Fit the score of pseudogenes on training sequence, and measure the shipped one on all sets.

usage: fit_pseudogene_weights.py DATA WORK

DATA is the folder of real data. WORK keeps models, alignments and predictions between runs.
"""

import pickle
import sys
import time
from collections import ChainMap, Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import marlow
from marlow.data.annotation import Annotation, Gene, between, shared_bases
from marlow.evidence.aligning.job import AlignmentJob
from marlow.evidence.aligning.proteins import align_proteins
from marlow.evidence.marks import Marks
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import fasta_entry, read_genome
from marlow.formats.files import read_lines
from marlow.formats.gff_row import row_of
from marlow.genes.assembly.copies import Copies
from marlow.genes.model.shipped import load_model
from marlow.genes.pseudogenes.calling import WEIGHTS, calls_of
from marlow.genes.pseudogenes.signs import Signs, suspects_among
from marlow.genes.training.self_training import self_train
from marlow.repeats.transposons import transposon_genes


class Stretch(NamedTuple):
    stem: str
    #: Where self-training starts.
    model: str
    proteins: str = ""
    junctions: str = ""
    #: All, if none are named.
    sequences: tuple[str, ...] = ()
    start: int = 0
    #: Other stretches of its genome, whose genes are tried as parents too. For a stem that is
    #: named here, the reference's genes stand in for predictions.
    others: tuple[str, ...] = ()


BRASSICA, DOLPHIN = "arabidopsis/brassica.faa.gz", "human20/dolphin.faa.gz"
PLANT_READS, WORM_READS = "arabidopsis/junctions.gff.gz", "celegans/junctions.gff.gz"
FALCIPARUM = tuple(f"Pf3D7_0{number}_v3" for number in (1, 2, 4, 7, 8))
HUMAN = "human15/genome", "human16/genome", "human19/genome", "human20/train"
TRAINING = {
    "at-train": Stretch("arabidopsis/train", "plants", BRASSICA, PLANT_READS),
    "hs-train": Stretch("human16/genome", "vertebrates", start=46_000_000),
    "ce-train": Stretch("celegans/train", "invertebrates", "", WORM_READS, ("V",)),
    "ce1-train": Stretch("celegans/train", "invertebrates", "", WORM_READS, ("I",)),
    "pf-train": Stretch("plasmodium/train", "eukaryote", sequences=FALCIPARUM),
    "cn-train": Stretch("cryptococcus/train", "fungi"),
}
TESTS = {
    "at-test": Stretch("arabidopsis/test", "plants", BRASSICA, PLANT_READS, others=("at-train",)),
    "hs-test": Stretch("human20/test", "vertebrates", DOLPHIN, others=HUMAN),
    "ce-test": Stretch(
        "celegans/test", "invertebrates", "", WORM_READS, others=("ce-train", "ce1-train")
    ),
    "pf-test": Stretch("plasmodium/test", "eukaryote", others=("pf-train",)),
    "tb-test": Stretch("trypanosoma/genome", "eukaryote"),
}
LABELS = "pseudogene", "unannotated", "unconfirmed", "inexact", "right"
RIDGE = 0.3


def self_trained(saved: Path, genome: dict[str, bytes], start: str) -> Path:
    """The step reads probabilities, which self-training and its temperature change."""
    if not saved.exists():
        self_train(genome, start=load_model(start), genetic_code=1).save(saved)
    return saved


def genes_of(
    saved: Path, genome: dict[str, bytes], model: Path, evidence: marlow.Evidence | None = None
) -> list[Gene]:
    """As the step gets them: without those of transposons."""
    if not saved.exists():
        fasta = saved.with_suffix(".fa")
        fasta.write_text("".join(fasta_entry(name, each.decode()) for name, each in genome.items()))
        found = marlow.predict(fasta, model, evidence=evidence, genetic_code=1)
        gone, _ = transposon_genes(found, genome, Copies(genome.values(), threads=None), None)
        saved.write_bytes(pickle.dumps([gene for gene in found if gene.id not in gone]))
    return list(pickle.loads(saved.read_bytes()))


def predictions(
    name: str, stretch: Stretch, genome: dict[str, bytes], data: Path, work: Path
) -> Iterator[tuple[str, list[Gene], marlow.Evidence]]:
    """Junctions are laid beside the genes that were found without them."""
    model = self_trained(work / f"{name}.marlow", genome, stretch.model)
    genes = genes_of(work / f"{name}.none.genes", genome, model)
    yield "none", genes, marlow.Evidence()
    if stretch.others:
        yield "more parents", genes, marlow.Evidence()
    if stretch.junctions:
        yield "junctions", genes, marlow.Evidence(transcripts=[data / stretch.junctions])
    if stretch.proteins:
        if not (aligned := work / f"{name}.aligned").exists():
            align_proteins(AlignmentJob(data / stretch.proteins, genome, aligned, None))
        given = marlow.Evidence(proteins=[aligned])
        saved = work / f"{name}.proteins.genes"
        yield "proteins", genes_of(saved, genome, model, given), given


def reference_file(stem: str, data: Path) -> Path:
    return data / f"{stem.replace('genome', 'genes')}.gff3.gz"


def annotated(stem: str, data: Path) -> tuple[dict[str, bytes], list[Gene]]:
    genes = read_annotation(reference_file(stem, data)).coding()
    return dict(read_genome(data / f"{stem}.fa.gz")), list(genes)


class Reference:
    def __init__(self, stretch: Stretch, data: Path) -> None:
        isoforms: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        spans: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for line in read_lines(reference_file(stretch.stem, data)):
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
        rows = map(row_of, read_lines(data / stretch.junctions) if stretch.junctions else ())
        seen = {(row.seqid, row.span) for row in rows}
        #: The isoforms whose introns reads have all shown. Without reads, all are taken on trust.
        confirmed: dict[str, list[tuple[int, int]]] = {}
        for seqid, cds in self.right:
            if not seen or all((seqid, intron) in seen for intron in between(cds)):
                confirmed.setdefault(seqid, []).extend(cds)
        for seqid, exons in confirmed.items():
            self.marks[seqid, "confirmed"] = Marks.of(*np.transpose(sorted({*exons})))

    def label(self, gene: Gene) -> str:
        if (gene.seqid, gene.main.cds) in self.right:
            return "right"
        coding, dead = (self._share(gene, strand) for strand in ("", gene.strand))
        if dead >= 0.5 > coding:
            return "pseudogene"
        if not coding:
            return "unannotated"
        return "inexact" if self._share(gene, "confirmed") else "unconfirmed"

    def _near(self, gene: Gene, kind: str) -> list[tuple[int, int]]:
        near = (self.marks.get((gene.seqid, kind)) or Marks.of()).overlapping(*gene.span)
        return list(zip(near.start.tolist(), near.end.tolist(), strict=True))

    def _share(self, gene: Gene, kind: str) -> float:
        return shared_bases(gene.main.cds, self._near(gene, kind)) / gene.main.coding_bases


def fitted(signs: list[Signs], truth: list[bool]) -> Signs:
    """Newton's method."""
    terms, weights = np.array(signs), np.zeros(len(Signs._fields))
    for _ in range(20):
        chances = 1 / (1 + np.exp(-terms @ weights))
        curvature = (terms.T * chances * (1 - chances)) @ terms + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, terms.T @ (truth - chances) - RIDGE * weights)
    return Signs(*weights.round(2).tolist())


def cross_validate(signs: list[Signs], truth: list[bool], origins: list[str]) -> None:
    """Each stretch is scored under weights that were fitted to the others."""
    terms, dead, scores = np.array(signs), np.array(truth), np.zeros(len(signs))
    for name in set(origins):
        own = np.array(origins) == name
        scores[own] = terms[own] @ fitted(terms[~own].tolist(), dead[~own].tolist())
    for label, each in ("shipped", terms @ WEIGHTS), ("refitted, cross-validated", scores):
        loss = np.logaddexp(0, np.where(dead, -each, each)).mean()
        right, wrong = (f"{(each[of] >= 0).sum()} of {of.sum()}" for of in (dead, ~dead))
        print(f"{label}: log loss {loss:.3f}; calls {right} pseudogenes and {wrong} others")


def main(data: Path, work: Path) -> None:
    work.mkdir(exist_ok=True)
    signs, truth, origins = [], [], []
    done: dict[str, tuple[dict[str, bytes], list[Gene]]] = {}
    for name, stretch in (TRAINING | TESTS).items():
        genome = {
            seqid: letters[stretch.start :]
            for seqid, letters in read_genome(data / f"{stretch.stem}.fa.gz")
            if seqid in (stretch.sequences or [seqid])
        }
        reference = Reference(stretch, data)
        for kind, genes, evidence in predictions(name, stretch, genome, data, work):
            done.setdefault(name, (genome, genes))
            others = [
                done.get(o) or annotated(o, data) for o in stretch.others if kind == "more parents"
            ]
            whole = dict(ChainMap(genome, *(letters for letters, _ in others)))
            parents = Annotation([*genes, *(gene for _, some in others for gene in some)])
            read, began = evidence.read(genome), time.process_time()
            suspects = list(suspects_among(genes, parents, whole, read, 1))
            speed = 1e6 * (time.process_time() - began) / sum(map(len, genome.values()))
            labels, calls = {gene.id: reference.label(gene) for gene in genes}, calls_of(suspects)
            gone = {gene for gene, call in calls.items() if call.kind}
            every, moved = Counter(labels.values()), Counter(labels[gene] for gene in gone)
            flagged = Counter(labels[gene] for gene in calls.keys() - gone)
            cells = (f"{each} {moved[each]}+{flagged[each]}/{every[each]}" for each in LABELS)
            print(name, kind, *cells, f"{speed:.2f} CPU-s per Mb", sep="\t")
            # The human reference lists no pseudogenes, so predictions on no gene stand in for them.
            dead = "unannotated" if name.startswith("hs") else "pseudogene"
            # References often pass a break by an intron that no read has, so an unconfirmed
            # gene is no example of a working one.
            for each in suspects if name in TRAINING else ():
                if each.is_broken and labels[each.gene.id] in (dead, "inexact", "right"):
                    signs.append(each.signs)
                    truth.append(labels[each.gene.id] == dead)
                    origins.append(name)
    print("Cells are pseudogenes + flagged genes / predictions.", fitted(signs, truth))
    cross_validate(signs, truth, origins)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
