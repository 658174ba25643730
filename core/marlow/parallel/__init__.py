"""Spreading independent jobs over the CPUs."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

from marlow.errors import MarlowError

Job = TypeVar("Job")
Result = TypeVar("Result")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_work_of_this_process: Callable[[Any], Any]
#: Set within `marlow.cluster`.
cluster_map: ContextVar[Callable[..., Iterator[Any]] | None] = ContextVar("map", default=None)


def usable_cpus() -> int:
    """How many CPUs this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_freed_memory() -> None:
    """glibc would hand back each job's memory, and the next would wait for every page anew."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # The most that it takes.
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def bundled(items: Iterable[Job], size: Callable[[Job], int], enough: int) -> Iterator[list[Job]]:
    """Runs of items, each closed once its sizes add up to `enough`: small ones share a job."""
    bundle, total = [], 0
    for item in items:
        bundle.append(item)
        if (total := total + size(item)) >= enough:
            yield bundle
            bundle, total = [], 0
    if bundle:
        yield bundle


def ordered_map(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None, *, fork: bool = False
) -> Iterator[Result]:
    """Like `map`, on threads. It reads only a few jobs ahead, so that memory stays flat.

    A list is in memory anyway and is read whole, so that no long job holds up the others.
    Features are NumPy code, which holds the GIL between its many small calls. For such work, `fork`
    uses forked processes where that is safe. Jobs and results are then copied, and `work` is not.
    Within `marlow.cluster` such work goes to Dask, with one copy of `work` and all it refers to.
    """
    if fork and (elsewhere := cluster_map.get()):
        yield from elsewhere(work, jobs)
        return
    listed = len(jobs) if isinstance(jobs, list) else 0
    jobs = iter(jobs)
    first = list(islice(jobs, threads or usable_cpus()))
    if len(first) < 2:
        yield from map(work, chain(first, jobs))
        return
    pool = None
    try:
        with _interrupt_deferred():
            pool, call = _forked(work, len(first)) if fork else (None, work)
            pool = pool or ThreadPoolExecutor(len(first))
            pending = deque(pool.submit(call, job) for job in first)
        for job in jobs:
            pending.append(pool.submit(call, job))
            if len(pending) > max(2 * len(first), listed):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise MarlowError("a worker process was killed, perhaps for lack of memory") from error
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Python would drop a Ctrl-C that comes while it runs the hooks of a fork or an import."""
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _forked(
    work: Callable[[Job], Result], workers: int
) -> tuple[Executor | None, Callable[[Job], Result]]:
    import ctypes
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return None, work
    # A lock that another thread holds now would stay locked in the child for ever.
    # Unlike `threading`, this also sees threads that were started by other means.
    if len(sys._current_frames()) > 1:
        return None, work
    # Freed memory that glibc holds on to would be copied by each worker that uses it.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    context = multiprocessing.get_context("fork")
    return ProcessPoolExecutor(workers, context, _start_worker, (work,)), _do_job


def _start_worker(work: Callable[[Any], Any]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    global _work_of_this_process
    _work_of_this_process = work
    gc.freeze()  # A collection would write to each of the parent's objects, and so copy them.
    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=end_with_parent, daemon=True).start()


def _do_job(job: Any) -> Any:
    return _work_of_this_process(job)
