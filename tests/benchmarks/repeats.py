"""Measure masking and the transposon step: `repeats.py DATA yeast|arabidopsis|human`.

The default model predicts each genome, in upper case, without either step and with both.
"""

import argparse
import gzip
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from marlow.data.annotation import Annotation, Gene
from marlow.data.sequences import Record
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import read_genome
from marlow.genes.assembly.copies import Copies
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.prediction.predicting import predict_genes
from marlow.repeats.masking import repeats_to_mask, soft_masked
from marlow.repeats.transposons import transposon_genes

#: The genome, its genes, its transposons and their type, and the stretch that is predicted.
SETS = {
    "yeast": ("cerevisiae", "genome", "genes", "genes", "LTR_retrotransposon", slice(0, None)),
    "arabidopsis": (
        "arabidopsis",
        "train",
        "train",
        "transposons",
        "transposable_element",
        slice(11_000_000, 17_000_000),
    ),
    "human": ("human20", "train", "train", "train", "", slice(0, 5_000_000)),
}


def rows_of(path: Path, kind: str) -> Iterator[list[str]]:
    with gzip.open(path, "rt") as lines:
        yield from (row for line in lines if (row := line.split("\t"))[2:3] == [kind])


def chains(genes: Iterable[Gene]) -> dict[object, str]:
    return {(gene.seqid, each.cds): gene.id for gene in genes for each in gene.transcripts}


def predicted(genome: dict[str, bytes], part: slice) -> list[Gene]:
    records = (Record(name, b"N" * part.start + each[part]) for name, each in genome.items())
    return predict_genes(dict(records), load_model(DEFAULT_MODEL), GenomeEvidence(), 1)[0]


def covered(spans: list[tuple[int, int]], length: int) -> np.ndarray:
    return np.frombuffer(soft_masked(b"A" * length, spans), np.uint8) == ord("a")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("name", choices=SETS)
    given = parser.parse_args()
    species, fasta, genes, elements, kind, part = SETS[given.name]
    folder = given.data / species
    whole = {name: each.upper() for name, each in read_genome(folder / f"{fasta}.fa.gz")}
    known = read_annotation(folder / f"{genes}.gff3.gz", whole).coding()
    if given.name == "human":
        whole = {"chr20": whole["chr20"][part]}
    genome = Assembly.of((Record(*each), "") for each in whole.items()).nuclear
    tys = list(rows_of(folder / f"{genes}.gff3.gz", "transposable_element_gene"))
    not_host = {row[8].split(";")[0].removeprefix("ID=") for row in tys}
    known = [
        gene
        for gene in known
        if gene.seqid in genome and not_host.isdisjoint({gene.id, gene.main.id})
        if part.start <= gene.span[0] and gene.span[1] <= (part.stop or len(genome[gene.seqid]))
    ]

    clock = time.process_time()
    mask = repeats_to_mask(genome, threads=1)
    masked = {name: soft_masked(each, mask.get(name, [])) for name, each in genome.items()}
    bases = sum(end - start for spans in mask.values() for start, end in spans)
    print(f"masked {bases:,} bases in {time.process_time() - clock:.1f} CPU-s")
    before, found = predicted(genome, part), predicted(masked, part)
    clock = time.process_time()
    moved, _ = transposon_genes(Annotation(found), masked, Copies(masked.values()), threads=1)
    print(f"moved {len(moved)} genes in {time.process_time() - clock:.1f} CPU-s")
    after = [gene for gene in found if gene.id not in moved]

    truth, right = chains(known), []
    spans = {name: [] for name in genome}
    for row in rows_of(folder / f"{elements}.gff3.gz", kind):
        spans.get(row[0], []).append((int(row[3]) - 1, int(row[4])))
    mobile = {name: covered(each, len(genome[name])) for name, each in spans.items()}

    def in_elements(some: list[Gene]) -> int:
        shares = (np.concatenate([mobile[g.seqid][a:b] for a, b in g.main.cds]) for g in some)
        return sum(each.mean() > 0.5 for each in shares)

    gone = [gene for gene in found if gene.id in moved]
    for title, some in ("neither", before), ("masked", found), ("both", after), ("moved", gone):
        right.append({truth[each] for each in chains(some) if each in truth})
        f1 = 200 * len(right[-1]) / (len(some) + len(known))
        print(
            f"{title}: {len(some)} genes, {len(right[-1])} of {len(known)} right, F1 {f1:.2f}, "
            f"{in_elements(some)} in transposons"
        )
    print("right before, and lost:", sorted(right[0] - right[2]))
    if tys:
        coding = {
            name: covered([p for g in gone if g.seqid == name for p in g.main.cds], len(each))
            for name, each in genome.items()
        }
        caught = sum(coding[row[0]][int(row[3]) : int(row[4])].mean() > 0.5 for row in tys)
        print(f"{caught} of {len(tys)} transposon genes are mostly covered by moved genes")


if __name__ == "__main__":
    main()
