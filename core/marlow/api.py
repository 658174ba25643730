"""Everything that a plugin may import from Marlow."""

from marlow.errors import MarlowError
from marlow.evaluator import Chart, Evaluation, Evaluator, Results, Table
from marlow.genes.annotation import Gene, Transcript
from marlow.plugin.base import Learned, Plugin, Settings, hookimpl

__all__ = [
    "Chart",
    "Evaluation",
    "Evaluator",
    "Gene",
    "Learned",
    "MarlowError",
    "Plugin",
    "Results",
    "Settings",
    "Table",
    "Transcript",
    "hookimpl",
]
