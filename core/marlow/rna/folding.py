"""Minimum free energies."""

import numpy as np
from numpy.typing import NDArray

from marlow.rna.encoding import RNA_ALPHABET, Codes

_LETTERS = np.frombuffer(RNA_ALPHABET, np.uint8)


def fold_energies(sequences: Codes, parameters: str = "turner2004") -> NDArray[np.int32]:
    """The minimum free energy of each row of a batch without gaps, in units of 0.01 kcal/mol."""
    import RNA

    if parameters != "turner2004":
        raise ValueError(f"unknown energy parameters '{parameters}'")
    if not sequences.size:
        return np.zeros(len(sequences), np.int32)
    model = RNA.md(backtrack=0)
    energies = [
        RNA.fold_compound(letters.tobytes().decode(), model, RNA.OPTION_MFE).mfe()[1]
        for letters in _LETTERS[sequences]
    ]
    return np.array([round(100 * energy) for energy in energies], np.int32)


def consensus_energies(alignments: Codes) -> NDArray[np.float64]:
    """RNAalifold's energy of each alignment, in 0.01 kcal/mol per row, covariation included."""
    import RNA

    if not alignments.size:
        return np.zeros(len(alignments))
    model = RNA.md(backtrack=0)
    texts = ([row.tobytes().decode() for row in rows] for rows in _LETTERS[alignments])
    energies = np.array([RNA.fold_compound(t, model, RNA.OPTION_MFE).mfe()[1] for t in texts])
    return np.asarray(np.round(energies * 100 * alignments.shape[1]) / alignments.shape[1])
