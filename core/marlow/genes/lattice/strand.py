"""Sequence as features see it: one strand at a time, always 5' to 3'."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import base_sets, coded, one_reading, other_strand
from marlow.evidence.local import NO_EVIDENCE, LocalEvidence, laid_out
from marlow.evidence.marks import Marks
from marlow.genes.lattice.grammar import Grammar, agreed_table, word_table
from marlow.genes.lattice.states import Site
from marlow_kernels.genes import scanning

Value = TypeVar("Value")

#: Unknown bases before, between and after the pieces of a chunk.
SPACER = 32

# From a site's position to the last base of its motif.
_MOTIF_END = {Site.START: 2, Site.STOP: -1, Site.DONOR: 1, Site.ACCEPTOR: -1}
_OPPOSITE_SETS = base_sets(b"-TGKCYSBAWRDMHVN")


def with_reverse_strand(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the count of each word of some length on one strand, its count on both."""
    return counts + counts[::-1].reshape((4,) * (len(counts).bit_length() // 2)).T.ravel()


class Piece(NamedTuple):
    """A stretch of one sequence that is parsed on its own."""

    seqid: str
    start: int
    letters: bytes
    evidence: LocalEvidence = NO_EVIDENCE
    #: Whether it is known to begin and end between genes, so that none may run off it.
    closed: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.letters)


@dataclass(frozen=True, eq=False)
class Strand:
    """One strand of some pieces laid end to end, with 32 unknown bases around each.

    A feature may read that far from any position. To look further, it goes through `clip`, so
    that no piece's genes depend on its neighbours.
    """

    #: 0 to 3 for A, C, G and T, and 4 for anything else. An IUPAC code of two bases has one.
    bases: NDArray[np.uint8]
    #: Whether each base is soft-masked, that is, in lower case.
    masked: NDArray[np.bool_]
    #: Shape (pieces, 2): where each piece starts and ends.
    pieces: NDArray[np.intp]
    grammar: Grammar
    #: Whether this is the genome's minus strand.
    reverse: bool
    #: In this strand's coordinates. Any of it may be missing, and a feature must then give zeros.
    evidence: LocalEvidence
    #: The `base_sets` of its letters, if any of `bases` is only one reading of two.
    sets: NDArray[np.uint8] | None = None
    _cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _both: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.bases)

    def cached(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute something once for this strand. Start `key` with your feature."""
        if (value := self._cache.get(key, self)) is self:  # One look, as a thread may `forget`.
            value = self._cache[key] = compute()
        return cast(Value, value)

    def for_both(self, key: Hashable, compute: Callable[[Sequence["Strand"]], Value]) -> Value:
        """Compute something from the plus and the minus strand together, once for all passes.

        Training keeps it for the whole genome, so it suits what is costly and small.
        """
        if key not in self._both:
            self._both[key] = compute(self._with_opposite())
        return cast(Value, self._both[key])

    def _with_opposite(self) -> tuple["Strand", "Strand"]:
        """The opposite is made anew: a reference to it would keep both from being freed."""
        other = _opposite(self, NO_EVIDENCE)
        return (other, self) if self.reverse else (self, other)

    def forget(self) -> None:
        """Free what `cached` holds."""
        self._cache.clear()

    def marks(self, channel: str) -> Marks:
        """One channel of the evidence, sorted by start."""
        return self.evidence.marks.get(channel) or Marks.of()

    def kmers(self, k: int) -> NDArray[np.int32]:
        """The word of `k` bases ending at each base, in base 4; `4**k` if it has an unknown."""
        return self.cached(("kmers", k), lambda: scanning.kmers(self.bases, k))

    def clip(self, position: NDArray[np.intp], offset: int | NDArray[np.intp]) -> NDArray[np.intp]:
        """`position + offset`, kept between the ends of the piece that holds `position`."""
        start, end = self.bounds(position)
        return cast(NDArray[np.intp], np.clip(position + offset, start, end))

    def bounds(self, position: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where the piece that holds each position starts and ends."""
        piece = self.piece_at(position)
        return self.pieces[:, 0].take(piece), self.pieces[:, 1].take(piece)

    def signals(self, kind: Site) -> NDArray[np.intp]:
        """The position of every start, stop, donor or acceptor motif, however unlikely."""
        return self.cached(kind, lambda: self._ends(self.grammar.motifs(kind)) - _MOTIF_END[kind])

    def _ends(self, motifs: tuple[str, ...]) -> NDArray[np.intp]:
        """The last base of each word that is one of these, however its IUPAC codes are read."""
        ends = scanning.find_words(self.kmers(len(motifs[0])), word_table(motifs))
        if self.sets is None:
            return ends
        letters = self.sets[np.arange(1 - len(motifs[0]), 1)[:, None] + ends]
        return ends.compress(agreed_table(motifs)[tuple(letters)])

    def reading_frames(self, shortest: int) -> NDArray[np.intp]:
        """Shape (frames, 2): from the end of one stop codon to that of the next in its frame."""
        stops = self.signals(Site.STOP)
        ends = (stops[stops % 3 == frame] for frame in range(3))
        spans = np.vstack([np.column_stack([each[:-1], each[1:]]) for each in ends])
        return spans.compress(spans[:, 1] - spans[:, 0] >= shortest, axis=0)

    def forward(self, spans: NDArray[np.intp]) -> NDArray[np.intp]:
        """Spans of shape (spans, 2) in the forward strand's coordinates."""
        return len(self) - spans[:, ::-1] if self.reverse else spans

    def piece_at(self, position: NDArray[np.intp]) -> NDArray[np.intp]:
        """The row of `pieces` for each position."""
        return np.searchsorted(self.pieces[:, 0], position, side="right") - 1


def _opposite(strand: Strand, evidence: LocalEvidence) -> Strand:
    bases = other_strand(strand.bases)
    masked, pieces = strand.masked[::-1], len(strand) - strand.pieces[::-1, ::-1]
    reverse = not strand.reverse
    sets = None if strand.sets is None else _OPPOSITE_SETS[strand.sets[::-1]]
    return Strand(bases, masked, pieces, strand.grammar, reverse, evidence, sets, {}, strand._both)


class Chunk:
    """Pieces that are scored together, so that many short ones cost no more than one long one.

    `kept` collects what `Strand.for_both` computes, and may come from a chunk of the same letters.
    """

    def __init__(
        self, pieces: Sequence[Piece], grammar: Grammar, kept: dict[Hashable, Any] | None = None
    ) -> None:
        self.kept = dict(kept or {})
        self.pieces = pieces
        self.grammar = grammar
        letters = (b"N" * SPACER).join([b"", *(piece.letters for piece in pieces), b""])
        lengths = np.array([len(piece.letters) for piece in pieces], np.intp)
        ends = np.cumsum(lengths + SPACER)
        bounds = np.column_stack([ends - lengths, ends])
        masked = np.frombuffer(letters, np.uint8) >= ord("a")
        length = len(letters)
        evidence = laid_out([piece.evidence for piece in pieces], bounds[:, 0].tolist(), length)
        sets = base_sets(letters) if letters.translate(None, b"ACGTNacgtn") else None
        bases = coded(letters if sets is None else one_reading(letters))
        forward = Strand(bases, masked, bounds, grammar, False, evidence, sets, {}, self.kept)
        self.strands = forward, _opposite(forward, evidence.mirrored(length))

    def __len__(self) -> int:
        return len(self.strands[0])

    def forget(self) -> None:
        """Free what features have cached."""
        for strand in self.strands:
            strand.forget()
