"""What any file of aligned transcripts comes down to."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from marlow.data.annotation import Interval

#: A shorter gap in an alignment is a deletion. The shortest introns known, Stentor's, have 15.
SHORTEST_INTRON = 15
#: Places are copies of each other if a read matches each this well. Haplotypes, and the
#: subgenomes of most polyploids, are more alike; and such copies are still spliced alike.
ALIKE = 0.95
#: A read counts in full in as many places as an octoploid has, since each would get it if it were
#: alone. More places, as in a transposon, share that much between them.
FULL_PLACES = 8


class Spliced(NamedTuple):
    """One alignment, or a batch of unspliced ones."""

    line: int | None
    seqid: str
    exons: Sequence[Interval] = ()
    introns: Sequence[Interval] = ()
    #: The transcript's strand as the file states it: 1, -1, or 0 if it does not.
    strand: int = 0
    #: How many alignments it stands for.
    support: float = 1
    #: The way that the read, or its first mate, points. It counts in a stranded library.
    direction: int = 0
    #: A gene finder's model, which nobody has seen transcribed.
    predicted: bool = False


def exons_and_introns(blocks: Iterable[Interval]) -> tuple[list[Interval], list[Interval]]:
    """Join the aligned blocks of one transcript across deletions."""
    exons: list[Interval] = []
    introns: list[Interval] = []
    for start, end in sorted(blocks):
        if exons and start - exons[-1][1] < SHORTEST_INTRON:
            exons[-1] = exons[-1][0], max(end, exons[-1][1])
            continue
        if exons:
            introns.append((exons[-1][1], start))
        exons.append((start, end))
    return exons, introns
