"""Telling the user how far a long step has come."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

Item = TypeVar("Item")

SECONDS_BETWEEN_LOGS = 10.0
_SECONDS_BETWEEN_DRAWINGS = 0.1

_log = logging.getLogger("marlow")
_bars: ContextVar["Progress | None"] = ContextVar("bars", default=None)
_silent = ContextVar("silent", default=False)


class Advance(Protocol):
    """Counts `n` more units as done. Any thread may call it."""

    def __call__(self, n: int = 1, /) -> None: ...


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Advance]:
    """Follow one step: with a bar inside `showing_bars`, and in the log otherwise."""
    if _silent.get():
        yield lambda n=1: None
        return
    bars = _bars.get()
    if bars is None:
        yield _logged(description, total)
        return
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        yield _drawn(bars, task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


def counted(description: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """The items, each of which is one unit of a step."""
    with progress(description, total) as advance:
        for item in items:
            advance()
            yield item


@contextmanager
def silently() -> Iterator[None]:
    """Hide the steps inside a job that is itself one unit of a longer step."""
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


@contextmanager
def showing_bars() -> Iterator[None]:
    """Draw progress as bars on standard error."""
    from rich import progress as rich
    from rich.console import Console

    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,  # That takes a thread, beside which `ordered_map` cannot fork.
        transient=True,
        redirect_stdout=False,
    )
    token = _bars.set(bars)
    try:
        yield
    finally:
        bars.stop()
        _bars.reset(token)


def _drawn(bars: "Progress", task: "TaskID") -> Advance:
    drawn_at = 0.0

    def advance(n: int = 1, /) -> None:
        nonlocal drawn_at
        bars.advance(task, n)
        if time.monotonic() - drawn_at >= _SECONDS_BETWEEN_DRAWINGS:
            drawn_at = time.monotonic()
            bars.refresh()

    return advance


def _logged(description: str, total: int | None) -> Advance:
    _log.info("%s", description)
    lock, done, logged_at = threading.Lock(), 0, time.monotonic()

    def advance(n: int = 1, /) -> None:
        nonlocal done, logged_at
        with lock:
            done += n
            if time.monotonic() - logged_at >= SECONDS_BETWEEN_LOGS:
                logged_at = time.monotonic()
                _log.info("%s: %s", description, f"{done / total:.0%}" if total else f"{done:,}")

    return advance
