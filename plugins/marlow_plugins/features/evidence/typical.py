"""Weights for a model that was not trained with its evidence. See fit_evidence_weights.py."""

import json
from importlib.resources import files


def typical(group: str) -> dict[str, float]:
    """Those of a feature, or of the open frames that it offers."""
    every = json.loads((files(__package__) / "typical.json").read_bytes())
    prefix = f"{group}."
    return {name.removeprefix(prefix): w for name, w in every.items() if name.startswith(prefix)}
