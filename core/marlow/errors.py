"""Errors that the user can mend. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable
from os import PathLike


class MarlowError(Exception):
    """Bad input, options or set-up. The message names the cause."""


def file_error(path: str | PathLike[str], line: int | None, cause: str) -> MarlowError:
    """An error that points at a file, and at a line of it where there is one."""
    return MarlowError(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no `what`, and offer the nearest valid name."""
    names = sorted(valid)
    if nearest := difflib.get_close_matches(name, names, n=1, cutoff=0.5):
        return f"unknown {what} '{name}'; did you mean '{nearest[0]}'?"
    return f"unknown {what} '{name}'; valid: {', '.join(names) or 'none'}"
