import os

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


def test_a_killed_worker_is_an_error_and_no_hang():
    parent = os.getpid()
    with pytest.raises(MarlowError, match="killed"):
        list(ordered_map(lambda _: os.getpid() == parent or os._exit(9), range(9), 2, fork=True))
