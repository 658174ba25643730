"""Spreading independent jobs over the CPUs."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

from marlow.errors import MarlowError
from marlow.parallel.forks import Forks

Job = TypeVar("Job")
Result = TypeVar("Result")

#: Set within `marlow.cluster`.
cluster_map: ContextVar[Callable[..., Iterator[Any]] | None] = ContextVar("map", default=None)


def usable_cpus() -> int:
    """How many CPUs this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
            forks = Forks.of(work, len(first)) if fork else None
            pool = forks.pool if forks else ThreadPoolExecutor(len(first))
            call = forks.call if forks else work
            pending = deque(pool.submit(call, job) for job in first)
        for job in jobs:
            pending.append(pool.submit(call, job))
            if len(pending) > max(2 * len(first), listed):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        if forks and forks.hand_over():
            pool = None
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
