"""What self-training can tell from the genome alone: long open reading frames, and repeats."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Transcript
from marlow.genes.assembly.copies import Copies
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import SPACER, Chunk, Piece

SHORTEST_FRAME = 900
#: A word is repeated if it has this many times the copies of a typical word.
COPIES = 5


def open_frames(seqid: str, letters: bytes, grammar: Grammar, known: Sequence[Gene]) -> list[Gene]:
    """Long frames from start to stop that touch no known gene; of two that overlap, the longer."""
    frames = []
    for strand in Chunk([Piece(seqid, 0, letters)], grammar).strands:
        spans, starts = strand.reading_frames(SHORTEST_FRAME), strand.signals(Site.START)
        for frame in range(3):
            own = np.append(starts[starts % 3 == frame], len(strand))
            rows = spans[:, 0] % 3 == frame
            spans[rows, 0] = own[np.searchsorted(own, spans[rows, 0])]
        forward = strand.forward(spans[spans[:, 1] - spans[:, 0] >= SHORTEST_FRAME]) - SPACER
        frames += [(start, end, strand.reverse) for start, end in forward.tolist()]
    taken = np.zeros(len(letters) + 1, bool)
    for gene in known:
        taken[gene.span[0] : gene.span[1] + 1] = True
    found = []
    for start, end, reverse in sorted(frames, key=lambda each: each[0] - each[1]):
        if not taken[start : end + 1].any():
            taken[start : end + 1] = True
            found.append(
                Gene("", seqid, "-" if reverse else "+", (Transcript("", ((start, end),)),))
            )
    return found


class Repeats:
    """Tells transposons, masked or not, by words of 24 bases that the genome has many times."""

    def __init__(self, genome: Mapping[str, bytes], threads: int | None = 1) -> None:
        # Tandem copies count too: an array of one gene would swamp the training set.
        self._copies = Copies(genome.values(), word=24, apart=0, threads=threads)

    def positions(self, letters: bytes) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """A sample of places along a sequence, and whether each lies in a repeat."""
        at, repeated = self._copies.repeated(letters, COPIES)
        return at, repeated | (np.frombuffer(letters, np.uint8)[at] >= ord("a"))
