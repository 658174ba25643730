"""Cutting, turning and joining pieces of alignment. The first row of each is the reference."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from marlow.data.alignment import GAP, Row, letter_table
from marlow.data.sequences import reverse_complement

Piece: TypeAlias = tuple[Row, ...]

#: The most unaligned bases that a row may skip between two blocks that are joined.
MAX_SKIP = 30


def turned(piece: Piece) -> Piece:
    """The reverse complement. A sequence of unknown length is taken to end with its row."""
    rows = []
    for row in piece:
        length = row.source_size or row.end
        letters = reverse_complement(row.letters)
        strand = "-" if row.strand == "+" else "+"
        rows.append(Row(row.name, length - row.end, row.size, strand, length, letters))
    return tuple(rows)


def cut(piece: Piece, spans: Iterable[tuple[int, int]]) -> list[Piece]:
    """The columns of each span, which must overlap the reference, without the rows left empty."""
    bases = [np.flatnonzero(row != GAP[0]) for row in letter_table(piece)]
    parts = []
    for start, end in spans:
        columns = bases[0][max(start - piece[0].start, 0) : end - piece[0].start]
        left, right = int(columns[0]), int(columns[-1]) + 1
        rows = []
        for row, places in zip(piece, bases, strict=True):
            first, last = places.searchsorted([left, right]).tolist()
            if size := last - first:
                text = row.letters[left:right]
                rows.append(row._replace(start=row.start + first, size=size, letters=text))
        parts.append(tuple(rows))
    return parts


def longest_join(pieces: Iterable[Piece]) -> tuple[Piece, int]:
    """The run of pieces that covers most reference bases, joined, and the number of those bases."""
    runs: list[tuple[Piece, int]] = []
    for piece in sorted(pieces, key=lambda piece: piece[0].start):
        for index, (run, covered) in enumerate(runs):
            start, end = max(run[0].end, piece[0].start), piece[0].end
            if start < end and (longer := _joined(run, cut(piece, [(start, end)])[0])):
                runs[index] = longer, covered + end - start
                break
        else:
            runs.append((piece, piece[0].size))
    return max(runs, key=lambda run: run[1])


def _joined(left: Piece, right: Piece) -> Piece | None:
    """Both pieces as one, if the reference and another row carry on. Skipped bases become N.

    A species that jumps elsewhere keeps only its left part, so that coordinates stay true.
    """
    following = _following(left, right)
    if 0 not in following or len(following) < 2:
        return None
    between = max(right[other].start - left[index].end for index, other in following.items())
    columns = len(left[0].letters) + between + len(right[0].letters)
    rows = []
    for index, row in enumerate(left):
        letters, end = row.letters, row.end
        if index in following:
            rest = right[following[index]]
            letters += (b"N" * (rest.start - end)).ljust(between, GAP) + rest.letters
            end = rest.end
        rows.append(row._replace(size=end - row.start, letters=letters.ljust(columns, GAP)))
    seen = {row.species for row in left}
    new = [row for row in right if row.species not in seen]
    return (*rows, *(row._replace(letters=row.letters.rjust(columns, GAP)) for row in new))


def _following(left: Piece, right: Piece) -> dict[int, int]:
    """For each row on the left that carries on, the row on the right in which it does."""
    waiting = defaultdict(list)
    for index, row in enumerate(left):
        waiting[index == 0, row.name, row.strand].append(index)
    following = {}
    for other, row in enumerate(right):
        rivals = waiting[other == 0, row.name, row.strand]
        for index in reversed(rivals):
            if 0 <= row.start - left[index].end <= MAX_SKIP:
                following[index] = other
                rivals.remove(index)
                break
    return following
