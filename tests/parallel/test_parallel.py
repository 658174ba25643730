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
