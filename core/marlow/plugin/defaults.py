"""Which plugins are used when none is named. `configs/defaults.toml` says, so that no code does."""

import tomllib
from functools import cache
from importlib.resources import files


@cache
def default_plugins(job: str) -> tuple[str, ...]:
    """The names of the plugins for one job, such as "evaluate"."""
    return tuple(tomllib.loads((files("marlow") / "configs" / "defaults.toml").read_text())[job])
