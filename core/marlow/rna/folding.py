"""Minimum free energies."""

import numpy as np
from numpy.typing import NDArray

from marlow.rna.encoding import RNA_ALPHABET, Codes

_LETTERS = np.frombuffer(RNA_ALPHABET, np.uint8)


def fold_energies(sequences: Codes) -> NDArray[np.int32]:
    """The minimum free energy of each row of a batch without gaps, in units of 0.01 kcal/mol.

    The model is ViennaRNA's default: Turner 2004 at 37 C. An unknown base never pairs.
    """
    import RNA

    if not sequences.size:
        return np.zeros(len(sequences), np.int32)
    model = RNA.md(backtrack=0)
    energies = [
        RNA.fold_compound(letters.tobytes().decode(), model, RNA.OPTION_MFE).mfe()[1]
        for letters in _LETTERS[sequences]
    ]
    return np.array([round(100 * energy) for energy in energies], np.int32)
