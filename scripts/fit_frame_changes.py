"""Fit the odds that a place in the network's reading is a frameshift: fit_frame_changes.py DATA

It puts indels in the known genes of training sequence, and writes frame_changes.json. Run it
again for a new network. It takes half a CPU-minute.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.special import expit

import marlow
from marlow.data.annotation import Gene
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.shipped import load_model
from marlow.genes.network import store
from marlow.genes.network.definition import Network
from marlow.genes.network.reading import read
from marlow.genes.network.scores import laid_along
from marlow.genes.prediction.frame_changes import WEIGHTS, changes_of_frame

#: The folder, the model, and a stretch of the first sequence of `train`.
STRETCHES = [
    ("arabidopsis", "plants", 5_000_000, 10_000_000),
    ("fly", "eukaryote", 5_000_000, 9_000_000),
    ("human20", "vertebrates", 6_000_000, 22_000_000),
    ("cryptococcus", "eukaryote", 1_200_000, 2_200_000),
]
#: The coding bases between indels.
SPACING = 3000
#: The right change of frame is a hit if it is this near to an indel, and a miss if it is this far.
NEAR, FAR = 18, 90


def with_indels(letters: bytes, genes: list[Gene]) -> tuple[bytes, np.ndarray]:
    """And for each: where the gap in its gene begins, its length, and the strand."""
    rng, rows = np.random.default_rng(0), []
    copies = np.ones(len(letters), np.int8)
    for gene in genes:
        bases = np.concatenate([np.arange(*exon) for exon in gene.main.cds])
        for n in range(rng.integers(SPACING), len(bases), SPACING):
            gap = rng.choice([1, 2])
            copies[bases[n]] = 2 * (gap == 1)
            rows.append((bases[n] - n % 3, gap, gene.strand == "-"))
    table = np.array(sorted(rows))
    table[:, 0] = (np.cumsum(copies) - copies)[table[:, 0]]
    return np.frombuffer(letters, np.uint8).repeat(copies).tobytes(), table


def examples(folder: Path, name: str, start: int, end: int):
    """The traits of the places on each strand, and whether each is a frameshift."""
    seqid, letters = next(iter(read_genome(folder / "train.fa.gz")))
    known = marlow.read_annotation(folder / "train.gff3.gz").coding()
    known = [g for g in known if g.seqid == seqid and start < g.span[0] and g.span[1] < end]
    rough, indels = with_indels(letters[:end], known)
    model = load_model(name)
    chunk = Chunk([Piece(seqid, start, rough[start:])], model.config.grammar)
    network = Network(store.parameters_of(model.learned["pretrained"]))
    forward = chunk.strands[0]
    reading = read(network, forward.grammar, forward.bases[slice(*forward.pieces[0])])
    for strand, scores in zip(chunk.strands, laid_along(forward, [reading]), strict=True):
        at, gap, _ = indels[indels[:, 2] == strand.reverse][:: -1 if strand.reverse else 1].T
        at = strand.pieces[0, 0] + (len(rough) - at - gap if strand.reverse else at - start)
        changes = changes_of_frame(strand, scores, 0)
        nearest = ((at[1:] + at[:-1]) / 2).searchsorted(changes.start)
        distance = abs(changes.start - at[nearest])
        same = (distance % 3 == 0) & (gap[nearest] == changes.gap) & (distance < FAR)
        kept = ~same | (distance <= NEAR)
        yield {trait: values[kept] for trait, values in changes.traits.items()}, same[kept]


def fitted(rows: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Logistic regression with a ridge, by Newton's method."""
    weights = np.zeros(rows.shape[1])
    for _ in range(15):
        chance = expit(rows @ weights)
        curvature = (rows.T * chance * (1 - chance)) @ rows + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (chance - truth) + weights)
    return weights


def main(data: Path) -> None:
    found = [each for folder, *rest in STRETCHES for each in examples(data / folder, *rest)]
    traits, truth = zip(*found, strict=True)
    rows = np.vstack([np.column_stack(list(each.values())) for each in traits])
    weights = dict(zip(traits[0], fitted(rows, np.concatenate(truth)).round(2), strict=True))
    Path(str(WEIGHTS)).write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
