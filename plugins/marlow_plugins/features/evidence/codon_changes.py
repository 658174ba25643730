"""What it says of a reading frame that an informant has one codon where the reference has another.

Tables have a row for the reference's codon and a column for the informant's, in ACGT order.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from marlow.api import Label, genetic_code

_BASES = np.arange(64)[:, None] >> np.array([4, 2, 0]) & 3
#: Which of the three positions differ, a bit each.
_DIFFERING = (_BASES[:, None] != _BASES) @ np.array([1, 2, 4])
#: How many counts a codon needs before they outweigh those of its kinds of change: among all
#: its counts, and among its changes only.
_PRIOR, _PRIOR_OF_CHANGES = 600, 200
#: For typical tables. Transitions are so many times as common as each transversion.
_TRANSITIONS = 3
#: The rate of a change of residue that BLOSUM62 scores 0, as a share of the neutral rate; and
#: that of a new stop codon.
_REPLACEMENT, _NONSENSE = 0.2, 0.002
#: Bases evolve at these multiples of the mean rate, in equal parts.
_RATES = 0.3, 1.0, 1.7
#: In nats. Alignments err, so no one pair of codons says more.
_SUREST = 5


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


@cache
def typical_odds(identity: float, code: int) -> NDArray[np.float64]:
    """`coding_odds` under a model of codons, for an informant with this share of equal bases."""
    from Bio.Align.substitution_matrices import load

    residues, blosum = genetic_code(code).amino_acids, load("BLOSUM62")
    likeness = np.array([[blosum[a, b] for b in residues] for a in residues])
    stop = np.array([*residues]) == "*"
    accepted = np.minimum(_REPLACEMENT * 2 ** (likeness / 2), 1)
    accepted[np.equal.outer([*residues], [*residues])] = 1
    accepted[stop[:, None] != stop] = _NONSENSE
    distance = -0.75 * np.log((4 * np.clip(identity, 0.5, 0.999) - 1) / 3)  # Jukes and Cantor's
    neutral, coding = _pairs(np.ones((64, 64)), distance), _pairs(accepted, distance)
    coding[stop] *= 1e-3
    bases = (coding / coding.sum()).reshape([4] * 6)
    counts = np.zeros((len(Label), 64, 64))
    counts[Label.INTERGENIC], counts[Label.CODON3] = neutral, coding
    # Out of frame, three bases are the end of one codon and the start of the next.
    for label, parts in (Label.CODON1, "xabXAB,cyzCYZ"), (Label.CODON2, "xyaXYA,bczBCZ"):
        counts[label] = np.einsum(f"{parts}->abcABC", bases, bases, optimize=True).reshape(64, 64)
    odds = coding_odds(1e9 * counts, code).clip(-_SUREST, _SUREST)
    odds[stop] = 0
    return odds


def _pairs(accepted: NDArray[np.float64], distance: float) -> NDArray[np.float64]:
    """The chance of each pair of codons, after so many mutations a base."""
    is_transition = (_BASES[:, None] ^ _BASES).sum(axis=2) == 2
    rates = np.isin(_DIFFERING, (1, 2, 4)) * np.where(is_transition, _TRANSITIONS, 1) * accepted
    values, vectors = np.linalg.eigh((rates - np.diag(rates.sum(axis=1))) / (_TRANSITIONS + 2))
    kept = np.exp(distance * np.outer(_RATES, values)).mean(axis=0)
    return np.asarray(np.maximum((vectors * kept) @ vectors.T, 0) / 64)
