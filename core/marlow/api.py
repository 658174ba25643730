"""Everything that a plugin may import from Marlow."""

from marlow.errors import MarlowError
from marlow.evaluator import Chart, Evaluation, Evaluator, Results, Table
from marlow.genes.annotation import Gene, Transcript
from marlow.plugin.base import Learned, Plugin, Settings, hookimpl
from marlow.rna.controls import derive_seed, pair_shuffles
from marlow.rna.encoding import GAP_CODE, RNA_ALPHABET, UNKNOWN_CODE, Codes, pair_rows
from marlow.rna.folding import fold_energies
from marlow.rna.tool import RnaTool

__all__ = [
    "GAP_CODE",
    "RNA_ALPHABET",
    "UNKNOWN_CODE",
    "Chart",
    "Codes",
    "Evaluation",
    "Evaluator",
    "Gene",
    "Learned",
    "MarlowError",
    "Plugin",
    "Results",
    "RnaTool",
    "Settings",
    "Table",
    "Transcript",
    "derive_seed",
    "fold_energies",
    "hookimpl",
    "pair_rows",
    "pair_shuffles",
]
