import os
import subprocess
import sys
import threading

import pytest

from marlow.errors import MarlowError
from marlow.parallel import bundled, ordered_map


def test_small_items_share_a_bundle_and_none_is_empty():
    assert list(bundled([1, 2, 9, 1], int, 3)) == [[1, 2], [9], [1]]
    assert list(bundled([3], int, 3)) == [[3]]


@pytest.mark.parametrize("fork", [False, True])
@pytest.mark.parametrize("jobs", [0, 1, 50])
def test_results_come_in_order(fork, jobs):
    assert list(ordered_map(lambda x: x * x, range(jobs), 3, fork=fork)) == [
        x * x for x in range(jobs)
    ]


@pytest.mark.parametrize("fork", [False, True])
def test_a_workers_error_reaches_the_caller(fork):
    def fail(job):
        raise MarlowError(f"job {job}")

    with pytest.raises(MarlowError, match="job 0"):
        list(ordered_map(fail, range(9), 2, fork=fork))


def run_alone(code):
    """In a new process, as the test runner may have threads of its own."""
    start = "import os; from marlow.parallel import ordered_map; parent = os.getpid()\n"
    command = [sys.executable, "-W", "always::DeprecationWarning", "-c", start + code]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_a_killed_worker_is_an_error_and_no_hang():
    done = run_alone("list(ordered_map(lambda _: os._exit(9), range(9), 2, fork=True))")
    assert "MarlowError: a worker process was killed" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_neither_a_bar_nor_an_earlier_map_leaves_a_thread_in_the_way_of_forking(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    done = run_alone(
        "from marlow.progress import progress, showing_bars\n"
        "with showing_bars(), progress('Work'):\n"
        "    for fork in True, False, True, True:\n"
        "        print(parent not in set(ordered_map(lambda _: os.getpid(), 'abc', 2, fork=fork)))"
    )
    assert done.stdout.split() == ["True", "False", "True", "True"]
    assert "fork" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_ctrl_c_during_a_fork_is_not_lost():
    done = run_alone(
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))\n"
        "try: list(ordered_map(abs, range(9), 2, fork=True))\n"
        "except KeyboardInterrupt: print('stopped')"
    )
    assert (done.stdout, done.stderr) == ("stopped\n", "")


def test_nothing_is_forked_beside_another_thread():
    finished = threading.Event()
    other = threading.Thread(target=finished.wait)
    other.start()
    try:
        assert set(ordered_map(lambda _: os.getpid(), range(9), 2, fork=True)) == {os.getpid()}
    finally:
        finished.set()
        other.join()


KEEPING = """
import multiprocessing, operator
from marlow.parallel.forks import keeping_workers
def pids(work=operator.call, threads=2):
    assert len(found := list(ordered_map(work, [os.getpid] * 40, threads, fork=True))) == 40
    assert set(found) <= (alive := {each.pid for each in multiprocessing.active_children()})
    return alive
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_kept_workers_serve_until_they_are_too_few_or_must_inherit_the_work():
    done = run_alone(
        KEEPING + "with keeping_workers():\n"
        "    first = pids()\n"
        "    assert list(ordered_map(abs, [-1, -2, -3], 2, fork=True)) == [1, 2, 3]\n"
        "    assert pids() == first and len(first) == 2\n"
        "    assert not first & (second := pids(lambda job: job()))\n"
        "    assert pids() == second\n"
        "    assert not second & (third := pids(threads=3)) and len(third) == 3\n"
        "assert not multiprocessing.active_children()"
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_workers_that_failed_or_were_left_midway_are_not_kept():
    done = run_alone(
        KEEPING + "with keeping_workers():\n"
        "    pids()\n"
        "    try: list(ordered_map(int, 'x' * 9, 2, fork=True))\n"
        "    except ValueError: print(multiprocessing.active_children())\n"
        "    pids()\n"
        "    next(some := ordered_map(abs, range(9), 2, fork=True)); some.close()\n"
        "    print(multiprocessing.active_children())"
    )
    assert (done.stdout, done.stderr) == ("[]\n[]\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
@pytest.mark.parametrize(
    "change",
    [
        "import ctypes; work.held = ctypes.pointer(ctypes.c_int())",
        "work.held = multiprocessing.Lock()",
        "late = sys.modules['late'] = type(os)('late'); exec('def f(): 0', vars(late)); "
        "work.held = late.f",
    ],
)
def test_new_workers_take_the_work_that_kept_ones_cannot(change):
    done = run_alone(
        KEEPING + "import functools, sys; work = functools.partial(operator.call)\n"
        "with keeping_workers():\n"
        "    first = pids()\n"
        f"    {change}\n"
        "    assert not first & pids(work)\n"
        "assert not multiprocessing.active_children()"
    )
    assert (done.returncode, done.stderr) == (0, "")
