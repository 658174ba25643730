from collections.abc import Iterable, Sequence

def joined(spans: Iterable[tuple[int, int]], apart: int = 1) -> list[tuple[int, int]]:
    """A transcript's pieces in order, with neighbours made one unless so many bases apart."""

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

def bases_in(pieces: list[tuple[int, int]]) -> int: ...
