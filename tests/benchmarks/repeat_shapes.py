"""Measure the finders of tandem repeats and of LTR elements: `repeat_shapes.py DATA SET`."""

import argparse
import gzip
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from operator import ne
from pathlib import Path

import numpy as np

from marlow.data.repeats import SATELLITE, SIMPLE
from marlow.formats.fasta import read_genome
from marlow.repeats.ltr_elements import ltr_elements
from marlow.repeats.tandems import tandem_repeats

#: The folder, the genome and its genes.
SETS = {
    "yeast": ("cerevisiae", "genome", "genes"),
    "arabidopsis": ("arabidopsis", "train", "train"),
    "human16": ("human16", "genome", "genes"),
    "human19": ("human19", "genome", "genes"),
    "nut": ("brazil-nut", "test", "test"),
}
#: Two elements are the same if both ends are so close.
CLOSE = 20
Spans = dict[str, list[tuple[int, int]]]


def rows(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt") as lines:
        return [line.rstrip().split("\t") for line in lines if "\t" in line]


def spans(path: Path, kind: str) -> Spans:
    found = defaultdict(list)
    for row in rows(path):
        if row[2] == kind:
            found[row[0]].append((int(row[3]) - 1, int(row[4])))
    return found


def edta_elements(path: Path, genome: Mapping[str, bytes]) -> tuple[Spans, Spans]:
    """The whole elements, which lie between two target sites that are alike; and all LTR DNA."""
    whole, pieces = defaultdict(list), defaultdict(list)
    opened: dict[str, list[tuple[int, bytes]]] = defaultdict(list)
    for seqid, first, last, kind in rows(path):
        start, end = int(first) - 1, int(last)
        if kind.startswith("LTR"):
            pieces[seqid].append((start, end))
        elif kind == "target_site_duplication" and seqid in genome:
            site = genome[seqid][start:end].upper()
            for at, other in reversed(opened[seqid]):
                if start - at < 30_000 and sum(map(ne, site, other)) <= 1:
                    whole[seqid].append((at, start))
                    opened[seqid].remove((at, other))
                    break
            else:
                opened[seqid].append((end, site))
    return whole, pieces


def mask(length: int, intervals: list[tuple[int, int]]) -> np.ndarray:
    covered = np.zeros(length, bool)
    for start, end in intervals:
        covered[start:end] = True
    return covered


def measure_tandems(genome: Mapping[str, bytes], coding: Spans) -> None:
    size, began = sum(map(len, genome.values())), time.process_time()
    repeats = tandem_repeats(genome, 1)
    print(f"tandems: {(time.process_time() - began) / size * 1e6:.3f} CPU-s a Mb")
    bases, in_cds, cds = Counter[int](), Counter[str](), 0
    for seqid, letters in genome.items():
        is_cds = mask(len(letters), coding[seqid])
        cds += int(is_cds.sum())
        for start, end, _, family, *_ in np.array(repeats.copies.get(seqid, [])).tolist():
            bases[family] += end - start
            in_cds[repeats.families[family].kind] += int(is_cds[start:end].sum())
    for kind in (SIMPLE, SATELLITE):
        own = [(repeats.families[f], n) for f, n in bases.most_common()]
        own = [(family, n) for family, n in own if family.kind == kind]
        share = sum(n for _, n in own) / size
        print(f"  {kind}: {len(own)} families, {share:.2%} of all, {in_cds[kind] / cds:.2%} of CDS")
        print("   ", *(f"{f.name} of {len(f.consensus)}: {n:,};" for f, n in own[:8]))


def measure_elements(genome: Mapping[str, bytes], whole: Spans, pieces: Spans) -> None:
    size, began = sum(map(len, genome.values())), time.process_time()
    elements = ltr_elements(genome, 1)
    print(f"{len(elements)} elements: {(time.process_time() - began) / size * 1e6:.3f} CPU-s a Mb")
    known = sum(end <= len(genome[seqid]) for seqid in genome for _, end in whole.get(seqid, []))
    covered = {seqid: mask(len(genome[seqid]), pieces.get(seqid, [])) for seqid in genome}
    same = within = 0
    for seqid, left, right, *_ in elements:
        near = (max(abs(a - left[0]), abs(b - right[1])) for a, b in whole.get(seqid, []))
        same += min(near, default=size) <= CLOSE
        within += min(covered[seqid][a:b].mean() for a, b in (left, right)) >= 0.5
    if pieces:
        print(f"  {same} are among the {known} known; {within} have both repeats in known LTR DNA")


def known_elements(folder: Path, genome: Mapping[str, bytes]) -> tuple[Spans, Spans]:
    if folder.name == "brazil-nut":
        return edta_elements(folder / "transposons.bed.gz", genome)
    if folder.name == "cerevisiae":
        genes = folder / "genes.gff3.gz"
        return spans(genes, "LTR_retrotransposon"), spans(genes, "long_terminal_repeat")
    if folder.name == "arabidopsis":
        pieces = defaultdict(list)
        for row in rows(folder / "transposons.gff3.gz"):
            if "superfamily=LTR" in row[8]:
                pieces[row[0]].append((int(row[3]) - 1, int(row[4])))
        return {}, pieces
    return {}, {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=SETS)
    options = parser.parse_args()
    name, fasta, genes = SETS[options.set]
    folder = options.data / name
    genome = dict(read_genome(folder / f"{fasta}.fa.gz"))
    measure_tandems(genome, spans(folder / f"{genes}.gff3.gz", "CDS"))
    measure_elements(genome, *known_elements(folder, genome))


if __name__ == "__main__":
    main()
