"""Forked workers, and the memory that they work in."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, NamedTuple

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_inherited_work: Callable[[Any], Any]
_idle: ContextVar["list[Forks] | None"] = ContextVar("idle", default=None)
_unpickled = lru_cache(1)(pickle.loads)


def keep_freed_memory() -> None:
    """glibc would hand back each job's memory, and the next would wait for every page anew."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # The most that it takes.
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


@contextmanager
def keeping_workers() -> Iterator[None]:
    """In this block, the workers of one map serve the next.

    A new worker waits for each page that it touches, which takes a third as long as a chunk does.
    A kept one holds on to memory that its parent frees, so this is for many short maps in a row.
    """
    idle: list[Forks] = []
    token = _idle.set(idle)
    try:
        yield
    finally:
        _idle.reset(token)
        for each in idle:
            each.pool.shutdown()


class Forks(NamedTuple):
    pool: Executor
    workers: int
    #: What to submit with a job.
    call: Callable[[Any], Any]

    @classmethod
    def of(cls, work: Callable[[Any], Any], workers: int) -> "Forks | None":
        """Kept workers if the work can be sent to them, or else new ones where that is safe."""
        import ctypes
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        if idle := _idle.get():
            if (kept := idle.pop()).workers >= workers:
                with suppress(Exception):  # A plugin's objects may raise anything, at either end.
                    kept.pool.submit(_receive, sent := pickle.dumps(work)).result()
                    return kept._replace(call=partial(_do_sent, sent))
            kept.pool.shutdown()
        if sys.platform != "linux" or multiprocessing.current_process().daemon:
            return None
        # A lock that another thread holds now would stay locked in the child for ever.
        # Unlike `threading`, this also sees threads that were started by other means.
        if len(sys._current_frames()) > 1:
            return None
        # Freed memory that glibc holds on to would be copied by each worker that uses it.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        context = multiprocessing.get_context("fork")
        return cls(ProcessPoolExecutor(workers, context, _start, (work,)), workers, _do_inherited)

    def hand_over(self) -> bool:
        """Give them, idle, to the enclosing `keeping_workers`; False if there is none."""
        if (idle := _idle.get()) is not None:
            idle.append(self)
        return idle is not None


def _start(work: Callable[[Any], Any]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    global _inherited_work
    _inherited_work = work
    _idle.set(None)
    gc.freeze()  # A collection would write to each of the parent's objects, and so copy them.
    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=end_with_parent, daemon=True).start()


def _do_inherited(job: Any) -> Any:
    return _inherited_work(job)


def _receive(work: bytes) -> None:
    _unpickled(work)


def _do_sent(work: bytes, job: Any) -> Any:
    return _unpickled(work)(job)
