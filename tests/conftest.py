import os
import sys
import time

import pytest

from marlow.cli import main
from marlow.genes.model.model_file import load_model_file
from marlow.genes.training.supervised import train_on
from small_inputs import write_small_inputs
from synthetic import synthetic_genome

if "libasan" in os.environ.get("LD_PRELOAD", ""):
    # A thread that is just ending holds AddressSanitizer's lock, which a fork would never release.
    os.register_at_fork(before=lambda: time.sleep(0.2))


@pytest.fixture(scope="session")
def small_model():
    """`conrad-c`, trained on a synthetic genome."""
    return train_on(*synthetic_genome(0, 80), load_model_file("conrad-c"), threads=1)


@pytest.fixture(scope="session")
def default_model():
    """The default model file, trained on a synthetic genome."""
    return train_on(*synthetic_genome(0, 80), load_model_file("default"), threads=1)


@pytest.fixture
def unsanitized(monkeypatch):
    """Other people's programs run without AddressSanitizer, which would stop at their faults."""
    monkeypatch.delenv("LD_PRELOAD", raising=False)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder of small inputs, and gives its exit code and output."""
    monkeypatch.chdir(write_small_inputs(tmp_path))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def command(line):
        monkeypatch.setattr(sys, "argv", ["marlow", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, capsys.readouterr().out

    return command


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """xdist dies on captured text that is not UTF-8, such as the file names of some tests."""
    report = yield
    report.sections = [
        (title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections
    ]
    return report
