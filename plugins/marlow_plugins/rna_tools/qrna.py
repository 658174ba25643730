"""A re-implementation of the method of QRNA (Rivas and Eddy 2001)."""

from collections.abc import Sequence
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import GAP_CODE, RNA_ALPHABET, Codes, RnaTool, other_strand, pair_rows
from marlow_plugins.rna_tools.grammar import structure_log_odds, trained

_LETTERS = len(RNA_ALPHABET)


class Qrna(RnaTool):
    """Log odds that a pair is structured RNA, not coding or other; re-implements QRNA."""

    name: ClassVar[str] = "qrna"
    min_rows: ClassVar[int] = 2

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        scores = np.empty(len(alignments))
        for index, alignment in enumerate(alignments):
            pair = alignment[pair_rows(alignment)]
            pair = pair[:, (pair != GAP_CODE).any(axis=0)]
            # Both are odds against the "other" model, and the three are equally likely a priori.
            rna = structure_log_odds(pair[0].astype(np.intp) * _LETTERS + pair[1], _pairing_odds())
            scores[index] = rna - np.logaddexp(coding_log_odds(pair), 0)
        return scores


def coding_log_odds(pair: Codes) -> float:
    """Log odds that one run of codons, anywhere on either strand, lies among "other" columns."""
    if pair.shape[1] < 3:
        return 0.0
    strands = np.stack([pair, other_strand(pair)]).astype(np.intp)
    codons = (strands[..., :-2] * _LETTERS + strands[..., 1:-1]) * _LETTERS + strands[..., 2:]
    scores = codon_log_odds()[codons[:, 0], codons[:, 1]]
    total, runs = -np.inf, 0
    for frame in range(min(3, scores.shape[1])):
        own = scores[:, frame::3]
        through = own.cumsum(axis=1)
        # A run scores the sum through its last codon less the sum before its first.
        ending = through + np.logaddexp.accumulate(own - through, axis=1)
        total = np.logaddexp(total, np.logaddexp.reduce(ending, axis=None))
        runs += own.size * (own.shape[1] + 1) // 2
    return float(total - np.log(runs))


@cache
def codon_log_odds() -> NDArray[np.float64]:
    """Coding against other for two aligned codons, each in base 6; 0 if either has a gap or N."""
    table = np.zeros((_LETTERS,) * 6)
    table[(slice(4),) * 6] = np.reshape(trained()["qrna"]["codon_log_odds"], (4,) * 6)
    return table.reshape(_LETTERS**3, -1)


@cache
def _pairing_odds() -> NDArray[np.float64]:
    return np.array(trained()["qrna"]["pairing_odds"])
