"""Proteins as the kernels take them, and how residues are compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

RESIDUES = "ARNDCQEGHILKMFPSTWYVX*"
METHIONINE, UNKNOWN, STOP = map(RESIDUES.index, "MX*")
_CODES = bytes(RESIDUES.index(chr(b)) if chr(b) in RESIDUES else UNKNOWN for b in range(256))

_ALIKE = ("A", "ST", "KR", "H", "DN", "EQ", "C", "P", "G", "IV", "LM", "FYW")
#: Residues of one class match in a seed.
CLASSES = np.array(
    [next((k for k, alike in enumerate(_ALIKE) if each in alike), 15) for each in RESIDUES],
    np.uint8,
)


def coded_residues(letters: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(letters.translate(_CODES), np.uint8)


@cache
def substitution_scores() -> NDArray[np.int8]:
    """BLOSUM62, with a stop so costly that it ends an ungapped hit."""
    from Bio.Align import substitution_matrices

    blosum = substitution_matrices.load("BLOSUM62")
    scores = np.array([[blosum[a][b] for b in RESIDUES] for a in RESIDUES], np.int8)
    scores[UNKNOWN] = scores[:, UNKNOWN] = -1
    scores[:, STOP] = -25
    return scores


@dataclass(frozen=True, eq=False)
class ProteinSet:
    """Protein k is `residues[ends[k] : ends[k + 1]]`."""

    residues: NDArray[np.uint8]
    ends: NDArray[np.intp]

    @classmethod
    def of(cls, proteins: Iterable[bytes]) -> "ProteinSet":
        """From upper-case letters."""
        residues, ends = bytearray(), [0]
        for letters in proteins:
            residues += letters.translate(_CODES)
            ends.append(len(residues))
        return cls(np.frombuffer(residues, np.uint8), np.array(ends, np.intp))

    def __len__(self) -> int:
        return len(self.ends) - 1

    def __getitem__(self, number: int) -> NDArray[np.uint8]:
        return self.residues[self.ends[number] : self.ends[number + 1]]
