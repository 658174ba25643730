"""How much two forms of one protein have in common."""

import numpy as np

from marlow.evidence.aligning.protein_search.residues import coded_residues, substitution_scores
from marlow_kernels.align.bands import aligned

#: How far an alignment may stray beyond what the two lengths call for.
_SLACK = 64
#: It bounds the time for giant proteins of very different lengths.
_WIDEST = 4000
#: Proteins of one length that are so alike as they stand need no alignment.
_GAPLESS = 0.9


def shared_residues(one: str, other: str) -> int:
    """The identical ones in their alignment."""
    if one == other or not (one and other):
        return len(one) * (one == other)
    short, long = (coded_residues(each.encode()) for each in sorted((one, other), key=len))
    if len(short) == len(long) and (same := int(np.sum(short == long))) >= _GAPLESS * len(long):
        return same
    rows, spare = np.arange(len(short)), min(len(long) - len(short), _WIDEST)
    band = (rows - _SLACK).clip(0), (rows + spare + _SLACK).clip(0, len(long))
    _, places = aligned(short, long, *band, substitution_scores())
    return int(np.count_nonzero((long[places] == short) & (places >= 0)))


def identity(one: str, other: str) -> float:
    """The share of the longer one's residues that the other has too."""
    return shared_residues(one, other) / max(len(one), len(other), 1)
