"""Sums on the pieces of a transcript. The busiest are kernels."""

from collections.abc import Iterable, Sequence

from marlow.data.cds_exceptions import Interval, Piece
from marlow_kernels.cds_pieces import along as along
from marlow_kernels.cds_pieces import between as between
from marlow_kernels.cds_pieces import hull as hull
from marlow_kernels.cds_pieces import joined as joined
from marlow_kernels.cds_pieces import length_of as length_of
from marlow_kernels.cds_pieces import outside as outside
from marlow_kernels.cds_pieces import part_of as part_of


def shared_bases(ours: Iterable[Interval], theirs: Sequence[Interval]) -> int:
    """How many bases two transcripts' pieces have in common."""
    return sum(
        min(end, right) - max(start, left)
        for start, end in ours
        for left, right in theirs
        if left < end and start < right
    )


def spans_of(path: Iterable[Piece]) -> list[Interval]:
    """Where its pieces lie, in ascending order."""
    return sorted((start, end) for start, end, _ in path)
