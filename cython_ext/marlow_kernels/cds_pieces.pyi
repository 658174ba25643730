from collections.abc import Iterable

def unbroken(pieces: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """Neighbours that abut are made one. Those that overlap are not."""

def short_gaps(pieces: Iterable[tuple[int, int]], shortest: int) -> list[tuple[int, int]]:
    """From the end of a piece to the start of the next, where that is less than `shortest`."""

def bases_in(pieces: list[tuple[int, int]]) -> int: ...
