"""The model files of Conrad's Table 1, spelled by name."""

import re
from typing import Any

from marlow.api import MarlowError

_MEMBER = re.compile(r"conrad-([gcns])(f?g?e?)(?:-([1-9][0-9]{0,3}))?")
_COMPARATIVE = {"f": "footprints", "g": "gaps"}


def member(name: str) -> dict[str, Any] | None:
    """The shipped file of its trainer, with more features."""
    if not (spelled := _MEMBER.fullmatch(name)):
        if name.lower().startswith("conrad"):
            family = "Conrad's are conrad-{g,c,n,s}[f][g][e][-N], as in conrad-sfg-2."
            raise MarlowError(f"unknown model file '{name}'. {family}")
        return None
    trainer, letters, species = spelled.groups()
    comparative = [plugin for letter, plugin in _COMPARATIVE.items() if letter in letters]
    if letters and trainer == "g":
        raise MarlowError(f"{name}: f, g and e need trained weights, and conrad-g's are fixed at 1")
    if comparative and species == "1":
        raise MarlowError(f"{name}: f and g need two species or more, the reference included")
    features: list[object] = []
    if comparative or species not in (None, "1"):
        options = {"species": int(species) - 1} if species else {}
        features += [{plugin: options} for plugin in ["phylogeny", *comparative]]
    title = f"Conrad{(trainer + letters).upper()}-{species or ('n' if comparative else 1)}"
    return {
        "extends": f"conrad-{trainer}",
        "features": features + ["ests"] * ("e" in letters),
        "withheld": {"transcripts": 0.5},
        "description": f"A re-implementation of {title} (DeCaprio et al. 2007).",
    }
