"""The vocabulary of a parse: labels of bases, the sites between them, and segments.

Positions count along one strand, 5' to 3'. A site's position is that of the first base after it.
A phase is the number of bases of the current codon that lie before a position.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray


class Label(IntEnum):
    """What a base is."""

    CODON1 = 0
    CODON2 = 1
    CODON3 = 2
    INTRON = 3
    INTERGENIC = 4


CODING = (Label.CODON1, Label.CODON2, Label.CODON3)


class Site(IntEnum):
    """A boundary between two labels."""

    START = 0  #: before the start codon
    STOP = 1  #: after the stop codon
    DONOR = 2
    ACCEPTOR = 3
    EXON_IN = 4  #: the sequence begins inside an exon
    EXON_OUT = 5  #: the sequence ends inside an exon
    INTRON_IN = 6
    INTRON_OUT = 7

    @property
    def opens_exon(self) -> bool:
        """Whether coding sequence begins here."""
        return self in (Site.START, Site.ACCEPTOR, Site.EXON_IN)


#: The sites that have a motif, as against the ends of a sequence.
SIGNALS = (Site.START, Site.STOP, Site.DONOR, Site.ACCEPTOR)


class Segment(IntEnum):
    """An exon or an intron."""

    SINGLE_EXON = 0
    FIRST_EXON = 1
    INTERNAL_EXON = 2
    LAST_EXON = 3
    PARTIAL_EXON = 4  #: cut by an end of the sequence
    INTRON = 5
    PARTIAL_INTRON = 6


WHOLE_EXONS = (Segment.SINGLE_EXON, Segment.FIRST_EXON, Segment.INTERNAL_EXON, Segment.LAST_EXON)

#: The segment that two consecutive sites of a gene enclose.
SEGMENT_BETWEEN = {
    (Site.START, Site.STOP): Segment.SINGLE_EXON,
    (Site.START, Site.DONOR): Segment.FIRST_EXON,
    (Site.ACCEPTOR, Site.DONOR): Segment.INTERNAL_EXON,
    (Site.ACCEPTOR, Site.STOP): Segment.LAST_EXON,
    (Site.START, Site.EXON_OUT): Segment.PARTIAL_EXON,
    (Site.ACCEPTOR, Site.EXON_OUT): Segment.PARTIAL_EXON,
    (Site.EXON_IN, Site.DONOR): Segment.PARTIAL_EXON,
    (Site.EXON_IN, Site.STOP): Segment.PARTIAL_EXON,
    (Site.EXON_IN, Site.EXON_OUT): Segment.PARTIAL_EXON,
    (Site.DONOR, Site.ACCEPTOR): Segment.INTRON,
    (Site.DONOR, Site.INTRON_OUT): Segment.PARTIAL_INTRON,
    (Site.INTRON_IN, Site.ACCEPTOR): Segment.PARTIAL_INTRON,
    (Site.INTRON_IN, Site.INTRON_OUT): Segment.PARTIAL_INTRON,
}


@dataclass(frozen=True)
class Sites:
    """Sites of one kind on one strand, in ascending order."""

    kind: Site
    position: NDArray[np.intp]
    #: Shape (sites, 3): the phases in which each site is in play. Starts and stops have phase 0.
    phases: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.position)


@dataclass(frozen=True)
class Segments:
    """Segments of one kind on one strand."""

    kind: Segment
    start: NDArray[np.intp]
    end: NDArray[np.intp]
    #: The phase at `start`.
    phase: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.start)

    @property
    def length(self) -> NDArray[np.intp]:
        return self.end - self.start


class ExtraSite(NamedTuple):
    """A start, stop, donor or acceptor that is offered to the lattice, whatever its motif."""

    kind: Site
    position: int
    #: Added to every parse that has it. Features are not asked about a site that has no motif.
    score: float = 0

    @property
    def span(self) -> tuple[int, int]:
        return self.position, self.position


class Edge(NamedTuple):
    """An intron or a whole exon that is offered to the lattice, with the sites at its ends."""

    kind: Segment
    start: int
    end: int
    score: float = 0
    #: The phase at its 5' end; by default any.
    phase: int | None = None

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


class Break(NamedTuple):
    """Bases between two codons that a broken gene's frame passes over.

    One or two are a frameshift, and three an inner stop codon. Features are not asked about it.
    """

    start: int
    end: int
    score: float = 0

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


class WholeGene(NamedTuple):
    """A CDS, from its start codon to its stop, that earns a score only if a parse has all of it.

    The grammar must allow its segments, or they must be offered too.
    """

    #: In ascending order.
    exons: tuple[tuple[int, int], ...]
    #: Above 0.
    score: float

    @property
    def span(self) -> tuple[int, int]:
        return self.exons[0][0], self.exons[-1][1]


Offer: TypeAlias = ExtraSite | Edge | Break | WholeGene
