"""Naming genomes after their files."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from marlow.errors import MarlowError
from marlow.pipeline.options import short_name
from marlow.runs.manifest import MANIFEST


def named_genomes(paths: Sequence[Path], folder: Path) -> dict[str, Path]:
    """A file keeps the name that it has in `folder`. Namesakes get their own folders' in front."""
    earlier = _earlier_names(folder)
    plain = [earlier.get(path.resolve()) or _cleaned(short_name(path)) for path in paths]
    counts = Counter(name.casefold() for name in plain)
    named: dict[str, Path] = {}
    for path, name in zip(paths, plain, strict=True):
        if counts[name.casefold()] > 1 and path.resolve() not in earlier:
            name = _cleaned(f"{path.absolute().parent.name}-{name}")
        if other := next((named[x] for x in named if x.casefold() == name.casefold()), None):
            raise MarlowError(
                f"{other} and {path} would both be called '{name}'; "
                "give each genome once, or name them under `genomes` in a run file"
            )
        named[name] = path
    return named


def _cleaned(name: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", name).lstrip(".+-")[:100] or "genome"


def _earlier_names(folder: Path) -> dict[Path, str]:
    try:
        genomes = json.loads((folder / MANIFEST).read_bytes())["config"]["genomes"]
        return {Path(each["genome"]["sequence"]).resolve(): name for name, each in genomes.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
