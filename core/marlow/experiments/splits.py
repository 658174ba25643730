"""Random splits of annotated sequence into a training set and a test set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from marlow.data.annotation import Gene
from marlow.genes.lattice.strand import Piece
from marlow.genes.training.training_set import TrainingSet

PADDING = 200


def whole_genes(piece: Piece, genes: Sequence[Gene]) -> list[Gene]:
    """Those that the ends of the piece do not cut. Only they are counted and judged."""
    return [gene for gene in genes if piece.start <= gene.span[0] and gene.span[1] <= piece.end]


def is_judged(predicted: Gene, piece: Piece, genes: Sequence[Gene]) -> bool:
    """Whether a prediction counts. Those that come of cutting the sequence into pieces do not."""
    start, end = predicted.span
    touched = [gene for gene in genes if gene.span[0] < end and start < gene.span[1]]
    if touched:
        return whole_genes(piece, touched) == touched
    return not (predicted.main.partial5 or predicted.main.partial3)


def count_genes(data: TrainingSet) -> int:
    return sum(len(whole_genes(*each)) for each in data.pieces)


def padded_genes(
    data: TrainingSet, genome: Mapping[str, bytes], annotated: Sequence[Gene]
) -> TrainingSet:
    """Each usable gene as a piece of its own. The padding stops short of any other gene.

    The pieces are closed: they hold no partial gene, so training could not learn to weigh one.
    """
    usable, spans = defaultdict(set), defaultdict(list)
    for piece, genes in data.pieces:
        usable[piece.seqid].update(genes)
    for gene in annotated:
        spans[gene.seqid].append(gene.span)
    pieces = []
    for seqid, of_sequence in sorted(usable.items()):
        letters = genome[seqid]
        starts = np.sort([*(start for start, _ in spans[seqid]), len(letters)])
        ends = np.sort([0, *(end for _, end in spans[seqid])])
        for gene in sorted(of_sequence, key=lambda gene: gene.span):
            first, last = gene.span
            start = max(first - PADDING, int(ends[np.searchsorted(ends, first, "right") - 1]))
            end = min(last + PADDING, int(starts[np.searchsorted(starts, last)]))
            pieces.append((Piece(seqid, start, letters[start:end], closed=True), [gene]))
    return replace(data, pieces=pieces)


def split(
    data: TrainingSet, size: int, rng: np.random.Generator
) -> tuple[TrainingSet, TrainingSet]:
    """The first pieces of a random order that hold `size` genes, and the rest."""
    pieces = [data.pieces[i] for i in rng.permutation(len(data.pieces))]
    enough = 1 + np.searchsorted(np.cumsum([len(whole_genes(*each)) for each in pieces]), size)
    return replace(data, pieces=pieces[:enough]), replace(data, pieces=pieces[enough:])
