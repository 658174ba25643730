"""Errors that the user can mend. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable
from os import PathLike

#: A file of the wrong kind can have names of any length, and a genome any number of them.
_LONGEST_NAME, _MOST_NAMES = 200, 100


class MarlowError(Exception):
    """Bad input, options or set-up. The message names the cause."""


def file_error(path: str | PathLike[str], line: int | None, cause: str) -> MarlowError:
    """An error that points at a file, and at a line of it where there is one."""
    return MarlowError(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


def shortened(name: str) -> str:
    """As much of a name as a message shows."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}..."


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no `what`, and offer the nearest valid name."""
    name, names = shortened(name), sorted(valid)
    if nearest := difflib.get_close_matches(name, names, n=1, cutoff=0.5):
        return f"unknown {what} '{name}'; did you mean '{nearest[0]}'?"
    shown = names[:_MOST_NAMES] + ["..."] * (len(names) > _MOST_NAMES)
    return f"unknown {what} '{name}'; valid: {', '.join(shown) or 'none'}"
