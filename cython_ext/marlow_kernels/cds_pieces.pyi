from collections.abc import Iterable, Sequence

def joined(spans: Iterable[tuple[int, int]], apart: int = 1) -> list[tuple[int, int]]:
    """A transcript's pieces in order, with neighbours made one unless so many bases apart."""

def hull(spans: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """From the first base of any to the last. There must be one."""

def between(exons: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The introns of these exons."""

def along(spans: Iterable[tuple[int, int]], strand: str) -> list[tuple[int, int, str]]:
    """Ascending spans as a path: from 5' to 3', each with its strand."""

def phases(
    path: Iterable[tuple[int, int, str]], first: int
) -> list[tuple[tuple[int, int, str], int]]:
    """Each piece with its bases before a whole codon, given those of the 5' piece."""

def outside(
    exons: Sequence[tuple[int, int]], cds: Sequence[tuple[int, int]]
) -> tuple[tuple[int, int], ...]:
    """The parts of these exons that lie before the CDS or after it: all, if there is none."""

def part_of(
    path: Iterable[tuple[int, int, str]], first: int, last: int
) -> list[tuple[int, int, str]]:
    """The path of the bases from `first` to `last` of this one."""

def unbroken(pieces: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """Neighbours that abut are made one. Those that overlap are not."""

def short_gaps(pieces: Iterable[tuple[int, int]], shortest: int) -> list[tuple[int, int]]:
    """From the end of a piece to the start of the next, where that is less than `shortest`."""

def length_of(pieces: Iterable[tuple[int, int]]) -> int:
    """Their bases, all told."""
