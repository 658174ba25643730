"""Room on disk for what a scan must sort, so that its memory does not grow with the alignment."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from marlow.errors import MarlowError


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """A database without a name, which is a temporary file."""
    try:
        # A generator that holds one may be closed on any thread.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise MarlowError(f"a temporary file failed ({error}); TMPDIR sets its folder") from None
