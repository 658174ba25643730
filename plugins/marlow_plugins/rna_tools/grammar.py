"""The structure grammar that `qrna` and `evofold` share, and their trained parameters."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow_kernels.rna.grammar import structure_log_sum


@cache
def trained() -> dict[str, Any]:
    """What scripts/train_grammar.py learned."""
    return dict(json.loads(files(__package__).joinpath("grammar.json").read_bytes()))


def structure_log_odds(kinds: NDArray[np.intp], odds: NDArray[np.float64]) -> float:
    """Log odds of some columns under the grammar, against all being unpaired.

    `odds[a, b]` says how much likelier columns of the kinds a and b are as a pair than apart.
    """
    return structure_log_sum(kinds, odds, trained()["weights"]) - _log_length_weight(len(kinds))


@cache
def _log_length_weight(columns: int) -> float:
    """Dividing by this conditions on the length, which says nothing of a window cut to size."""
    return structure_log_sum(np.zeros(columns, np.intp), np.ones((1, 1)), trained()["weights"])
