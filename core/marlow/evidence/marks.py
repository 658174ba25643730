"""Intervals with a strand and a value: the form of all evidence but alignments of genomes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from marlow.data.annotation import Interval

#: Aligned stretches of transcripts; the value is the depth.
TRANSCRIPT_EXONS = "transcripts.exon"
#: Each distinct splice junction of transcripts; the value is how many alignments have it.
TRANSCRIPT_INTRONS = "transcripts.intron"
#: Long alignments as chains, one for each set of introns; the value is how many there are.
TRANSCRIPT_CHAINS = "transcripts.chain"
#: The open frames of those, from a start codon to a stop, as chains.
TRANSCRIPT_FRAMES = "transcripts.frame"
#: Aligned stretches of proteins, with their phase; the value is the alignment's identity, 0 to 1.
PROTEIN_EXONS = "proteins.exon"
PROTEIN_INTRONS = "proteins.intron"
#: The first codon of an alignment that reaches its protein's first residue.
PROTEIN_STARTS = "proteins.start"
#: The stop codon that follows an alignment which reaches its protein's last residue.
PROTEIN_STOPS = "proteins.stop"
#: The bases between two codons that an alignment passes over: a frameshift, or a stop codon.
PROTEIN_BREAKS = "proteins.break"
#: Each alignment as a chain, parted at its introns and breaks.
PROTEIN_CHAINS = "proteins.chain"
#: Other tools' coding exons, with their phase. Once vetted, values are shares of the files' vote.
GENE_EXONS = "genes.exon"
GENE_INTRONS = "genes.intron"
#: From the first coding base to the last, of those that have a start codon, and a stop codon.
GENE_STARTS = "genes.start"
GENE_STOPS = "genes.stop"
#: Where a file has a say: in its genes, or everywhere if it is a whole annotation.
GENE_SCOPE = "genes.scope"
#: With a name after it, the intervals of a track that the user has named.
TRACK = "tracks."
#: The channels of exons and introns, for the kinds of evidence that have both.
SPLICED = {
    "transcripts": (TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS),
    "proteins": (PROTEIN_EXONS, PROTEIN_INTRONS),
}
#: The channels of whole alignments, which training does not see.
WHOLE = TRANSCRIPT_CHAINS, TRANSCRIPT_FRAMES, PROTEIN_CHAINS, PROTEIN_BREAKS


@dataclass(frozen=True, slots=True)
class Chain:
    """An alignment as a whole."""

    #: In ascending order.
    exons: tuple[Interval, ...]
    strand: int
    value: float
    #: A protein's.
    name: str = ""
    traits: Mapping[str, float] = field(default_factory=dict)

    @property
    def span(self) -> Interval:
        return self.exons[0][0], self.exons[-1][1]


@dataclass(frozen=True, eq=False)
class Marks:
    """Zero-based, half-open intervals. They may overlap."""

    start: NDArray[np.intp]
    end: NDArray[np.intp]
    #: 1 on this strand, -1 on the other, and 0 if unknown.
    strand: NDArray[np.int8]
    value: NDArray[np.float32]
    #: For a coding mark, the bases of a codon that lie before its own 5' end.
    phase: NDArray[np.int8]
    #: For the marks of chains, each one's `Chain` as it lies in the genome. See `chains`.
    whole: NDArray[np.object_] | None = None

    @classmethod
    def of(
        cls,
        start: ArrayLike = (),
        end: ArrayLike = (),
        strand: ArrayLike = 0,
        value: ArrayLike = 1,
        phase: ArrayLike = 0,
        whole: NDArray[np.object_] | None = None,
    ) -> "Marks":
        """From columns, or one number for all; sorted by start."""
        columns = np.broadcast_arrays(start, end, strand, value, phase)
        order = np.argsort(columns[0], kind="stable")
        types = np.intp, np.intp, np.int8, np.float32, np.int8
        typed: list[Any] = [c[order].astype(t) for c, t in zip(columns, types, strict=True)]
        return replace(cls(*typed), whole=None if whole is None else whole[order])

    @classmethod
    def of_chains(cls, chains: Iterable[Chain]) -> "Marks":
        """A mark for the span of each."""
        whole = sorted(chains, key=lambda each: (each.exons, each.strand, each.value, each.name))
        rows = np.reshape([(*each.span, each.strand, each.value) for each in whole], (-1, 4))
        return replace(cls.of(*rows.T), whole=np.array(whole, object))

    @classmethod
    def joined(cls, parts: Sequence["Marks"]) -> "Marks":
        return cls.of(*map(np.concatenate, zip(*(part._columns for part in parts), strict=True)))

    def chains(self) -> Iterator[Chain]:
        """Those that have not been cut, in the coordinates of these marks."""
        ends = self.start.tolist(), self.end.tolist(), self.strand.tolist()
        chains = () if self.whole is None else self.whole
        for chain, start, end, strand in zip(chains, *ends, strict=False):
            (first, last), exons = chain.span, chain.exons
            if end - start == last - first:
                if strand != chain.strand:
                    exons = [(first + last - b, first + last - a) for a, b in exons[::-1]]
                moved = tuple((a + start - first, b + start - first) for a, b in exons)
                yield replace(chain, exons=moved, strand=strand)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Marks":
        columns: list[Any] = [column[rows] for column in self._columns]
        return Marks(*columns)

    def depth(self, length: int) -> NDArray[np.float32]:
        """The sum of the values at each of `length` bases."""
        # By runs, as most bases are like the one before.
        starts, ends = self.start.clip(0, length), self.end.clip(0, length)
        edges = np.unique(np.concatenate([[0, length], starts, ends]))
        steps = np.bincount(edges.searchsorted(starts), self.value, len(edges))
        steps -= np.bincount(edges.searchsorted(ends), self.value, len(edges))
        return steps[:-1].cumsum().round(6).astype(np.float32).repeat(np.diff(edges))

    def overlapping(self, start: int, end: int) -> "Marks":
        """Those that overlap a stretch, as they are. The marks must be sorted by start."""
        near = self[np.searchsorted(self._reach, start, "right") : np.searchsorted(self.start, end)]
        return near[near.end > start]

    def within(self, start: int, end: int) -> "Marks":
        """Those that overlap a stretch, counted from its start and cut one base beyond its ends.

        So a cut end never falls on a site. The marks must be sorted by start.
        """
        near = self.overlapping(start, end)
        first, last = np.maximum(near.start, start - 1), np.minimum(near.end, end + 1)
        lost = np.where(near.strand < 0, near.end - last, first - near.start)
        phase = ((near.phase + lost) % 3).astype(np.int8)
        return replace(near, start=first - start, end=last - start, phase=phase)

    def shifted(self, offset: int) -> "Marks":
        return replace(self, start=self.start + offset, end=self.end + offset)

    def mirrored(self, length: int) -> "Marks":
        """As seen from the other strand of a sequence of this length."""
        return Marks.of(length - self.end, length - self.start, -self.strand, *self._columns[3:])

    @property
    def _columns(self) -> tuple[NDArray[Any], ...]:
        plain = self.start, self.end, self.strand, self.value, self.phase
        return plain if self.whole is None else (*plain, self.whole)

    @cached_property
    def _reach(self) -> NDArray[np.intp]:
        return np.maximum.accumulate(self.end)
