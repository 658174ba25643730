"""Minimum free energies: ViennaRNA's exactly, but many at a time."""

import os
import subprocess
import sys
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError
from marlow.rna.alignment.encoding import GAP_CODE, LONGEST_FOLD, Codes, spelled
from marlow.rna.fold.energy_tables import Parameters, energy_tables
from marlow_kernels.rna import zuker

_FOLD_WITH_TURNER_1999 = """
import sys, RNA
RNA.params_load_RNA_Turner1999()
for sequence in sys.stdin.read().split():
    print(RNA.fold(sequence)[1])
"""


def fold_energies(sequences: Codes, parameters: Parameters = "turner2004") -> NDArray[np.int32]:
    """The minimum free energy of each row of a batch without gaps, in units of 0.01 kcal/mol.

    The model is RNAfold's default, at 37 C. An unknown base never pairs. Up to 32 sequences are
    folded at once, so pass as many as there are.
    """
    if (sequences == GAP_CODE).any():
        raise ValueError("sequences to fold must have no gaps")
    batch = np.ascontiguousarray(sequences[:, np.newaxis])
    energies = zuker.fold(energy_tables(parameters), batch, instruction_set())
    if (large := energies == zuker.TOO_LARGE).any():
        energies[large] = vienna_energies(sequences[large], parameters)
    return energies


def consensus_energies(alignments: Codes) -> NDArray[np.float64]:
    """RNAalifold's energy of each of (alignments, rows, columns), in 0.01 kcal/mol per row.

    Covariation is included. Alignments with the same gaps, such as shuffles, are folded at once.
    """
    by_gaps = defaultdict(list)
    for index, gaps in enumerate(alignments == GAP_CODE):
        by_gaps[gaps.tobytes()].append(index)
    totals = np.empty(len(alignments), np.int32)
    for group in by_gaps.values():
        batch = np.ascontiguousarray(alignments[group])
        totals[group] = zuker.fold(energy_tables("turner2004"), batch, instruction_set())
    if (large := totals == zuker.TOO_LARGE).any():
        totals[large] = vienna_energies(alignments[large])
    return np.asarray(totals / alignments.shape[1])


def instruction_set() -> str:
    """The widest that this CPU has, unless MARLOW_INSTRUCTION_SET names another."""
    name = os.environ.get("MARLOW_INSTRUCTION_SET") or zuker.INSTRUCTION_SETS[-1]
    if name not in zuker.INSTRUCTION_SETS:
        choices = ", ".join(zuker.INSTRUCTION_SETS)
        raise MarlowError(f"MARLOW_INSTRUCTION_SET is '{name}', but this machine has: {choices}")
    return name


def vienna_energies(batch: Codes, parameters: Parameters = "turner2004") -> NDArray[np.int32]:
    """From ViennaRNA itself, one by one: energies of sequences, or sums over alignments' rows."""
    import RNA

    if batch.shape[-1] > LONGEST_FOLD:
        raise MarlowError(f"cannot fold {batch.shape[-1]:,} columns; the limit is {LONGEST_FOLD:,}")
    texts = spelled(batch)
    if parameters == "turner1999":
        # ViennaRNA's parameters are global, so others are loaded only in a process of their own.
        command = [sys.executable, "-P", "-c", _FOLD_WITH_TURNER_1999]
        output = subprocess.check_output(command, input="\n".join(texts), text=True)
        energies = [float(word) for word in output.split()]
    else:
        model = RNA.md(backtrack=0)
        energies = [RNA.fold_compound(text, model, RNA.OPTION_MFE).mfe()[1] for text in texts]
    rows = batch.shape[1] if batch.ndim == 3 else 1
    return np.array([round(100 * rows * energy) for energy in energies], np.int32)
