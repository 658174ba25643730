"""Sending the jobs of `ordered_map` to Dask workers."""

import asyncio
import logging
import re
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadpoolctl import threadpool_limits

from marlow.errors import MarlowError, file_error
from marlow.formats.files import FilePath
from marlow.formats.yaml_file import load_yaml
from marlow.parallel import Job, Result, cluster_map
from marlow.parallel.cluster_file import ClusterFile, ended_jobs
from marlow.parallel.cluster_sockets import independent_sockets

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_SECONDS_TO_CONNECT = 10
#: A job restarts a worker that dies, so it is taken to have ended only after this long without one.
_SECONDS_TO_RETURN = 120

log = logging.getLogger(__name__)


@contextmanager
def cluster(where: FilePath) -> Iterator[None]:
    """Within this block, use Dask: the scheduler at an address, or the jobs of a cluster file."""
    is_file = Path(where).suffix.lower() in (".yaml", ".yml")
    if not is_file and not _ADDRESS.fullmatch(str(where)):
        raise MarlowError(f"a cluster is tcp://HOST:PORT or FILE.yaml, not '{where}'")
    if not all(map(find_spec, ["distributed", "dask_jobqueue"])):
        raise MarlowError("a cluster needs Dask: install Marlow with its `cluster` extra")
    import dask.config
    import distributed

    with ExitStack() as stack:
        stack.enter_context(independent_sockets())
        chatter = logging.getLogger(distributed.__name__)
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.ERROR)
        # Work is sent as a task and not scattered, so that it outlives any worker.
        settings = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
        stack.enter_context(dask.config.set(settings))
        if is_file:
            # Jobs are submitted only once there is work, and so not for bad input or a dry run.
            client = cache(partial(_submit_jobs, stack, where, load_yaml(where, ClusterFile)))
        else:
            client = cache(partial(_connect, stack, str(where)))
            client()
        stack.callback(cluster_map.reset, cluster_map.set(partial(_map, client)))
        yield


def _connect(stack: ExitStack, scheduler: Any) -> Any:
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, OverflowError, TypeError, ValueError) as error:
        raise MarlowError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    stack.callback(client.close)
    if not client.nthreads():
        log.info("Waiting for Dask workers")
    return client


def _submit_jobs(stack: ExitStack, path: FilePath, plan: ClusterFile) -> Any:
    # Nodes share the home folder more often than the temporary one.
    shared = TemporaryDirectory(prefix=".marlow-keys-", dir=Path.home(), ignore_cleanup_errors=True)
    (folder := Path(stack.enter_context(shared), "open")).mkdir(0o700)
    # Cancelled jobs still write there, which would stop its removal. So it is first renamed.
    stack.callback(folder.rename, folder.with_name("closed"))
    try:
        batch = stack.enter_context(plan.batch_cluster(folder))
        if not shutil.which(command := batch.job_cls.submit_command):
            raise file_error(path, None, f"{plan.system} needs `{command}`, which is not on PATH")
        batch.scale(jobs=plan.jobs)
        batch.sync(asyncio.wait_for, batch, None)
    except (RuntimeError, ValueError) as error:
        raise file_error(path, None, f"cannot start the jobs: {error}") from error
    if refusals := [job.refusal for job in batch.workers.values() if not job.job_id]:
        raise file_error(
            path, None, f"`{command}` refused a job: {refusals[0] or 'no reason given'}"
        )
    client = _connect(stack, batch)
    stack.enter_context(_while_jobs_last(batch.scheduler, client, path, plan, folder))
    return client


@contextmanager
def _while_jobs_last(
    scheduler: Any, client: Any, path: FilePath, plan: ClusterFile, folder: Path
) -> Iterator[None]:
    """Cancel the work once every job has come and gone. Dask would wait for ever for another."""
    finished, deserted = threading.Event(), threading.Event()
    started: set[str] = set()

    def watch() -> None:
        last_seen = time.monotonic()
        while not finished.wait(0.5):
            workers = list(scheduler.workers.values())
            started.update(worker.name.split("-")[1] for worker in workers)  # SLURMCluster-JOB-CORE
            if workers or len(started) < plan.jobs:
                last_seen = time.monotonic()
            is_silent = time.monotonic() - last_seen > _SECONDS_TO_RETURN
            if is_silent or (not workers and ended_jobs(folder) >= plan.jobs):
                deserted.set()
                client.close()
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except MarlowError as error:
        if not deserted.is_set():
            raise
        cause = f"every job ended before the work did; is a walltime of {plan.walltime} too short?"
        if not started:
            cause = "every job ended before its workers connected; the jobs' logs say why"
        raise file_error(path, None, cause) from error
    finally:
        finished.set()
        watcher.join()


class _Parcel:
    """A value that Dask passes on unopened. It would otherwise rebuild lists and tuples."""

    def __init__(self, value: object) -> None:
        import cloudpickle

        self.packed = cloudpickle.dumps(value)

    def __getstate__(self) -> dict[str, bytes]:
        return {"packed": self.packed}

    @cached_property
    def value(self) -> Any:
        import cloudpickle

        return cloudpickle.loads(self.packed)


def _map(
    connected: Callable[[], Any], work: Callable[[Job], Result], jobs: Iterable[Job]
) -> Iterator[Result]:
    from distributed import KilledWorker
    from distributed.comm.core import CommClosedError

    client, pending = connected(), deque[Any]()

    def still_connected() -> Any:
        if client.status != "running":
            raise CancelledError
        return client

    try:
        shared = still_connected().submit(_receive, _Parcel(work), version("marlow"), pure=False)
        for job in jobs:
            pending.append(still_connected().submit(_do_job, shared, _Parcel(job), pure=False))
            # Counted each time, as workers come and go.
            while len(pending) > 2 * max(1, sum(still_connected().nthreads().values())):
                yield pending.popleft().result().value
        while pending:
            yield pending.popleft().result().value
    except KilledWorker as error:
        raise MarlowError("one job killed several workers, perhaps for lack of memory") from error
    except (CancelledError, CommClosedError) as error:
        raise MarlowError("the Dask scheduler was lost, or cancelled the work") from error
    finally:
        pending.clear()  # Dask drops the jobs that nobody waits for.


def _receive(work: _Parcel, wanted: str) -> _Parcel:
    if (found := version("marlow")) != wanted:
        raise MarlowError(f"a Dask worker has Marlow {found}, and this is {wanted}")
    return work


def _do_job(work: _Parcel, job: _Parcel) -> _Parcel:
    _limit_blas()
    return _Parcel(work.value(job.value))


@cache
def _limit_blas() -> None:
    """Sums inside BLAS depend on its threads. The limit stays, as a worker's jobs may overlap."""
    import scipy.optimize  # noqa: F401  Its BLAS must be loaded before it can be limited.

    threadpool_limits(1)
