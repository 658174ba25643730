"""What self-training can tell from the genome alone: long open reading frames, and repeats."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Transcript
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import SPACER, Chunk, Piece, Strand

SHORTEST_FRAME = 900
#: A word is repeated if it has this many times the copies of a typical word.
COPIES = 5
_HALF_WORD = 12
_WINDOW = 1_000_000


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

    def __init__(self, genome: Mapping[str, bytes], grammar: Grammar) -> None:
        self._grammar = grammar
        words = [np.zeros(0, np.int64)]
        for chunk in self._chunks(genome.values()):
            words += [_sampled_words(strand)[1] for strand in chunk.strands]
        distinct, copies = np.unique(np.concatenate(words), return_counts=True)
        self._repeated = distinct[copies >= COPIES * np.median(copies)] if len(copies) else distinct

    def positions(self, letters: bytes) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """A sample of places along a sequence, and whether each lies in a repeat."""
        strand = Chunk([Piece("", 0, letters)], self._grammar).strands[0]
        at, words = _sampled_words(strand)
        return at - SPACER, np.isin(words, self._repeated) | strand.masked[at]

    def _chunks(self, sequences: Iterable[bytes]) -> Iterator[Chunk]:
        pieces, bases = [], 0
        for letters in sequences:
            for start in range(0, len(letters), _WINDOW):
                pieces.append(Piece("", 0, letters[start : start + _WINDOW]))
                if (bases := bases + len(pieces[-1].letters) + SPACER) >= _WINDOW:
                    yield Chunk(pieces, self._grammar)
                    pieces, bases = [], 0
        if pieces:
            yield Chunk(pieces, self._grammar)


def _sampled_words(strand: Strand) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """One word in 31, chosen by its letters so that every copy of it is chosen; and its middle."""
    halves, unknown = strand.kmers(_HALF_WORD), 4**_HALF_WORD
    at = np.flatnonzero(halves[:-_HALF_WORD] % 31 == 7)
    at = at[(halves[at] < unknown) & (halves[at + _HALF_WORD] < unknown)]
    return at, halves[at].astype(np.int64) * unknown + halves[at + _HALF_WORD]
