import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

import marlow
from marlow.formats.yaml_file import load_yaml
from marlow.genes.prediction import decoder, windows
from marlow.parallel import ordered_map
from marlow.parallel.cluster_file import ClusterFile
from synthetic import synthetic_genome, write_genome

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
JOBS = "jobs: 2\ncores: 2\nmemory: 8 GB\nwalltime: 12:00:00\ninterface: lo\n"


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """The address of a scheduler with two workers, and their processes by ID."""
    folder = tmp_path_factory.mktemp("dask")
    file = ["--scheduler-file", "scheduler.json"]
    worker = ["worker", *file, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
    with (
        dask(folder, "scheduler", "--port", "0", *file),
        dask(folder, *worker) as first,
        dask(folder, *worker) as second,
    ):
        deadline = time.monotonic() + 60
        while not any(path.stat().st_size for path in folder.glob(file[1])):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        address = json.loads((folder / file[1]).read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, {each.pid: each for each in (first, second)}


def test_both_workers_work_and_errors_come_back(scheduler):
    address, workers = scheduler

    def fail(job):
        raise marlow.MarlowError(f"job {job}")

    def where(job):
        time.sleep(0.05)
        return job, os.getpid()

    with marlow.cluster(address):
        jobs, places = zip(*ordered_map(where, range(24), 1, fork=True), strict=True)
        with pytest.raises(marlow.MarlowError, match="job 0"):
            list(ordered_map(fail, range(9), 1, fork=True))
    assert jobs == tuple(range(24))
    assert set(places) == set(workers)
    assert list(ordered_map(where, [0], 1, fork=True)) == [(0, os.getpid())]


def test_training_gives_the_same_model(scheduler, tmp_path):
    files = write_genome(tmp_path, *synthetic_genome(0, 30))
    marlow.train(*files, config="conrad-c", threads=1).save(tmp_path / "here")
    with marlow.cluster(scheduler[0]):
        marlow.train(*files, config="conrad-c", threads=1).save(tmp_path / "there")
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_threads_workers_and_a_killed_worker_give_the_same_gff3(
    scheduler, small_model, tmp_path, monkeypatch
):
    address, workers = scheduler
    monkeypatch.setattr(windows, "LARGEST_CHUNK", 30_000)
    monkeypatch.setattr(decoder, "SMALLEST_CHUNK", 30_000)
    genome, _ = write_genome(tmp_path, synthetic_genome(1, 250)[0])

    def gff3(name, threads=1):
        assert marlow.predict(genome, small_model, tmp_path / name, threads=threads) > 200
        return (tmp_path / name).read_bytes()

    expected = gff3("one")
    assert gff3("two", threads=2) == expected
    with marlow.cluster(address):
        assert gff3("dask") == expected

        def killing_a_worker(work, jobs, *others, **options):
            def work_or_die(job):
                # Whichever worker is first, as one that is named may get no job.
                with suppress(FileExistsError):
                    victim.symlink_to(str(os.getpid()))
                    os.kill(os.getpid(), signal.SIGKILL)
                return work(job)

            return ordered_map(work_or_die, jobs, *others, **options)

        victim = tmp_path / "victim"
        monkeypatch.setattr(decoder, "ordered_map", killing_a_worker)
        assert gff3("killed") == expected
    assert workers[int(victim.readlink().name)].wait(10) == -signal.SIGKILL


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
@pytest.mark.parametrize(
    ("system", "lines"),
    [
        ("slurm", ["#SBATCH -p long", "#SBATCH -A lab", "#SBATCH -t 12:00:00"]),
        ("pbs", ["#PBS -q long", "#PBS -A lab", "walltime=12:00:00"]),
        ("sge", ["#$ -q long", "#$ -P lab", "h_rt=12:00:00"]),
        ("lsf", ["#BSUB -q long", '#BSUB -P "lab"', "#BSUB -W 12:00"]),
    ],
)
def test_job_scripts(system, lines, tmp_path):
    path = tmp_path / "cluster.yaml"
    path.write_text(f"system: {system}\n{JOBS}queue: long\naccount: lab\nprologue: [module load x]")
    with load_yaml(path, ClusterFile).batch_cluster(tmp_path) as batch:
        script = batch.job_script()
    for line in [*lines, "module load x", "tls://127.0.0.1:", "--nthreads 1", "--nworkers 2"]:
        assert line in script


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"system: slurm\n{JOBS}queu: long", "line 7.*queue"),
        (f"system: torque\n{JOBS}", "line 1"),
        (f"system: pbs\n{JOBS.replace('8 GB', 'lots')}", "line 4"),
    ],
)
def test_bad_cluster_files(text, message, tmp_path):
    (tmp_path / "cluster.yaml").write_text(text)
    with (
        pytest.raises(marlow.MarlowError, match=message),
        marlow.cluster(tmp_path / "cluster.yaml"),
    ):
        pass


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_a_refused_job_is_an_error_and_leaves_no_keys(tmp_path, monkeypatch, caplog):
    (tmp_path / "sbatch").write_text("#!/bin/sh\necho no such queue >&2\nexit 1\n")
    (tmp_path / "sbatch").chmod(0o755)
    (tmp_path / "jobs.yaml").write_text(f"system: slurm\n{JOBS}")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    with (
        pytest.raises(marlow.MarlowError, match=r"refused a job: no such queue$"),
        marlow.cluster(tmp_path / "jobs.yaml"),
    ):
        list(ordered_map(abs, [1], 1, fork=True))
    assert not list(tmp_path.glob(".marlow-keys-*"))
    assert "Exception" not in caplog.text


@pytest.fixture
def one_job(tmp_path, monkeypatch):
    """A cluster file for a mock of Slurm, which runs the job here as a process group."""
    if sys.platform != "linux":
        pytest.skip("names Linux's loopback interface")
    for name, script in {
        "sbatch": 'cp "$1" ~/job; setsid bash ~/job >~/log 2>&1 & echo Submitted batch job $!',
        "scancel": 'kill -- "-$1"',
    }.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "jobs.yaml").write_text(
        "system: slurm\njobs: 1\ncores: 1\nmemory: 2 GB\nwalltime: 00:01:00\ninterface: lo\n"
    )
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / "jobs.yaml"


def test_a_submitted_job_connects_and_works(one_job, tmp_path):
    with marlow.cluster(one_job):
        assert list(ordered_map(abs, [-1, -2], 1, fork=True)) == [1, 2]
    assert not list(tmp_path.glob(".marlow-keys-*"))


def test_the_end_of_every_job_is_an_error(one_job, tmp_path, monkeypatch):
    ours = os.getpgrp()

    def reach_the_walltime(seconds):
        assert os.getpgrp() != ours
        time.sleep(seconds)
        os.killpg(0, signal.SIGKILL)

    monkeypatch.setattr("marlow.parallel.clusters._SECONDS_TO_RETURN", 1)
    with pytest.raises(marlow.MarlowError, match="walltime of 00:01:00"), marlow.cluster(one_job):
        list(ordered_map(reach_the_walltime, [2, 2], 1, fork=True))
    assert not list(tmp_path.glob(".marlow-keys-*"))


def test_a_job_that_ends_before_it_connects_is_an_error(one_job, tmp_path):
    one_job.write_text(one_job.read_text() + "prologue: [sleep 1, exit 1]\n")
    with pytest.raises(marlow.MarlowError, match="before its workers"), marlow.cluster(one_job):
        list(ordered_map(abs, [-1, -2], 1, fork=True))
    assert not list(tmp_path.glob(".marlow-keys-*"))


def test_neither_an_address_nor_a_file():
    with pytest.raises(marlow.MarlowError, match="HOST:PORT"), marlow.cluster("slurm"):
        pass
