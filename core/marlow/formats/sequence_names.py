"""Checking that two files speak of the same sequences."""

from collections.abc import Collection

from marlow.errors import MarlowError, shortened

_SHOWN = 5


class NoSharedNamesError(MarlowError):
    """Two inputs seem to be of different assemblies."""


def some_names(names: Collection[str]) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(f"'{shortened(name)}'" for name in sorted(names)[:_SHOWN]) + more


def require_shared_names(
    one: str, names: Collection[str], other: str, other_names: Collection[str]
) -> None:
    """Refuse two inputs, called `one` and `other`, that name sequences but none in common."""
    if names and other_names and set(names).isdisjoint(other_names):
        raise NoSharedNamesError(
            f"no sequence name in common: {one} has {some_names(names)}; "
            f"{other} has {some_names(other_names)}"
        )
