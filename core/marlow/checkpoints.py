"""Pieces of work that are kept on disk, so that they are done once and outlast a kill."""

import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from marlow.errors import MarlowError

_current: ContextVar["Checkpoints | None"] = ContextVar("checkpoints", default=None)


class Checkpoints:
    """Bytes by key. A key must cover all that its value depends on."""

    def __init__(self, path: Path | None = None) -> None:
        #: Without a file of their own they are temporary, and what is used up should be dropped.
        self.path = path
        self._opened: sqlite3.Connection | None = None
        self._one_thread = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return bool(self._do("SELECT 1 FROM done WHERE key = ?", [(key,)]))

    def __getitem__(self, key: str) -> bytes:
        return bytes(self._do("SELECT value FROM done WHERE key = ?", [(key,)])[0][0])

    def update(self, pairs: Iterable[tuple[str, bytes]]) -> None:
        self._do("REPLACE INTO done VALUES (?, ?)", pairs)

    def drop(self, keys: Iterable[str]) -> None:
        self._do("DELETE FROM done WHERE key = ?", ((key,) for key in keys))

    def _do(self, statement: str, rows: Iterable[tuple[object, ...]]) -> list[tuple[bytes]]:
        try:
            with self._one_thread, (database := self._opened or self._open()):
                return [each for row in rows for each in database.execute(statement, row)]
        except (sqlite3.Error, OSError) as error:
            place = self.path or "a temporary file (TMPDIR says where)"
            remedy = "make room, or delete it if it is damaged"
            raise MarlowError(f"cannot keep work in {place}: {error}; {remedy}") from error

    def _open(self) -> sqlite3.Connection:
        if self.path:
            self.path.parent.mkdir(exist_ok=True)
        # The folder's journal is the lock: SQLite's own fails on some network file systems.
        name = f"{self.path.absolute().as_uri()}?nolock=1" if self.path else ""
        self._opened = sqlite3.connect(name, uri=True, check_same_thread=False)
        weakref.finalize(self, self._opened.close)
        self._opened.executescript(
            "PRAGMA page_size = 65536; PRAGMA secure_delete = OFF;"
            "CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, value BLOB)"
        )
        return self._opened


def current_checkpoints() -> Checkpoints:
    """Those of the enclosing block, or else temporary ones."""
    return _current.get() or Checkpoints()


@contextmanager
def checkpoints(path: Path | None = None) -> Iterator[None]:
    """All work in this block shares the checkpoints in this file, or else the current ones."""
    token = _current.set(Checkpoints(path) if path else current_checkpoints())
    try:
        yield
    finally:
        _current.reset(token)
