"""A stretch of one strand. Counting from its 5' end, the code for both strands is the same."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from marlow.data.annotation import Interval
from marlow.data.genetic_code import spliced


class Locus(NamedTuple):
    seqid: str
    strand: Literal["+", "-"]
    start: int
    end: int

    def letters(self, genome: Mapping[str, bytes]) -> bytes:
        """In upper case, from 5' to 3'."""
        return spliced(genome[self.seqid], [(self.start, self.end)], self.strand)

    def inward(self, spans: Iterable[Interval]) -> list[Interval]:
        """Spans of the sequence, as they lie along `letters`."""
        if self.strand == "+":
            return sorted((a - self.start, b - self.start) for a, b in spans)
        return sorted((self.end - b, self.end - a) for a, b in spans)

    def outward(self, spans: Iterable[Interval]) -> tuple[Interval, ...]:
        """Undo `inward`."""
        if self.strand == "+":
            return tuple(sorted((a + self.start, b + self.start) for a, b in spans))
        return tuple(self.inward(spans))
