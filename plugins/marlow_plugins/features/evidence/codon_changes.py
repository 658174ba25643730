"""What it says of a reading frame that an informant has one codon where the reference has another.

Tables have a row for the reference's codon and a column for the informant's, in ACGT order.
"""

import numpy as np
from numpy.typing import NDArray

from marlow.api import Label, genetic_code

_BASES = np.arange(64)[:, None] >> np.array([4, 2, 0]) & 3
#: Which of the three positions differ, a bit each.
_DIFFERING = (_BASES[:, None] != _BASES) @ np.array([1, 2, 4])
#: How many counts a codon needs before they outweigh those of its kinds of change: among all
#: its counts, and among its changes only.
_PRIOR, _PRIOR_OF_CHANGES = 600, 200


def new_stops(code: int) -> NDArray[np.bool_]:
    """Where the informant has a stop, and the reference has none."""
    stop = np.array([residue == "*" for residue in genetic_code(code).amino_acids])
    return np.outer(~stop, stop)


def coding_odds(counts: NDArray[np.float64], code: int) -> NDArray[np.float64]:
    """Log odds that a pair is a codon in frame, from counts by the label of its last base.

    It is the sum of two. One sets codons against non-coding sequence. The other takes a change as
    given and sets it against other frames too, so it does not mistake conservation for coding.
    """
    residues = np.array(list(genetic_code(code).amino_acids))
    kinds = 3 * _DIFFERING + np.where(new_stops(code), 2, residues[:, None] == residues)
    coding, other = counts[Label.CODON3], counts[Label.INTRON] + counts[Label.INTERGENIC]
    shifted = counts[Label.CODON1] + counts[Label.CODON2]

    def log_chances(seen: NDArray[np.float64], changes_only: bool) -> NDArray[np.float64]:
        allowed = changes_only <= _DIFFERING
        seen = seen * allowed
        tries = np.bincount(kinds.ravel(), np.repeat(seen.sum(axis=1) + 1, 64))
        by_kind = np.bincount(kinds.ravel(), seen.ravel() + 0.01) / np.maximum(tries, 1)
        expected = by_kind[kinds] * allowed
        strength = _PRIOR_OF_CHANGES if changes_only else _PRIOR
        seen = seen + strength * expected / expected.sum(axis=1, keepdims=True)
        return np.log(np.where(allowed, seen / seen.sum(axis=1, keepdims=True), 1))

    against_noncoding = log_chances(coding, False) - log_chances(other, False)
    return against_noncoding + log_chances(coding, True) - log_chances(other + shifted, True)
