"""Interrupt a small run in three ways. No output may be corrupt, and a rerun must give the same.

A limit on the size of files stands in for a full disk.
"""

import argparse
import io
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from itertools import product
from pathlib import Path

import marlow
from marlow import cli

sys.path.insert(0, str(Path(__file__).parents[1]))
from synthetic import synthetic_genome, write_genome

CRASHED = 99
GENOMES = "abc"
RUN = (
    "training: {sequence: t/genome.fa, annotation: t/reference.gff3}\nmodels: conrad-g\ngenomes:\n"
)
ENTRY = "  {0}: {{sequence: {0}/genome.fa, reference: {0}/reference.gff3}}\n"


def command(out, size_limit):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
    if size_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit))
    sys.argv = ["marlow", "run", str(out.parent / "run.yaml"), "-o", str(out), "--threads", "1"]
    sys.stdout = sys.stderr = io.StringIO()
    try:
        cli.main()
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(CRASHED)


def start(out, size_limit=None):
    """The command in a forked process, which spares each run the imports."""
    process = multiprocessing.get_context("fork").Process(target=command, args=(out, size_limit))
    process.start()
    while not out.exists() and process.is_alive():  # Until then, there is nothing to damage.
        time.sleep(0.005)
    return process


def finish(process):
    process.join()
    assert process.exitcode != CRASHED
    return process.exitcode


def timeless(value):
    if isinstance(value, dict):
        return {key: timeless(each) for key, each in value.items() if "seconds" not in key}
    return list(map(timeless, value)) if isinstance(value, list) else value


def contents(out, scratch=True):
    """Every file, less the times in the reports."""
    found = {}
    for path in out.rglob("*" if scratch else "[!.]*"):
        if path.name == "report.json":
            found[path] = timeless(json.loads(path.read_text()))
        elif path.name == "report.html":
            found[path] = path.read_text().rstrip().endswith("</html>")
        elif path.is_file() and path.name != "marlow.journal":
            found[path] = path.read_bytes()
    return found


def check_and_resume(out, expected, what, killed=False):
    left = contents(out, scratch=not killed)
    wrong = {path.name for path, content in left.items() if expected[path] != content}
    if "manifest.json" in wrong:  # Rightly so, if there was room to say which genomes failed.
        manifest = json.loads(left[out / "manifest.json"])
        assert manifest["failed"], what
        assert all(out / name in left for name in manifest["outputs"]), what
        wrong -= {"manifest.json", "report.json"}
    assert not wrong, (what, wrong)
    assert finish(start(out)) == 0, what
    assert contents(out) == expected, what
    print(f"{what}: {len(left)} of {len(expected)} files, all whole; same after rerun", flush=True)
    shutil.rmtree(out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name, "out")
        for seed, genome in enumerate("t" + GENOMES):
            (folder / genome).mkdir()
            write_genome(folder / genome, *synthetic_genome(seed, 60 if seed else 15))
        (folder / "run.yaml").write_text(RUN + "".join(map(ENTRY.format, GENOMES)))
        marlow.run(folder / "run.yaml", folder / "imports", threads=1)
        process, began = start(out), time.perf_counter()
        assert finish(process) == 0
        span, expected = time.perf_counter() - began, contents(out)
        sizes = sorted(path.stat().st_size for path in expected)
        finished = out.rename(folder / "finished")

        for limit, trained in [(30, False), (sizes[-1], False), *product(sizes[1:8:3], [True])]:
            if trained:  # The model is the first file and the largest.
                shutil.copytree(finished, out, ignore=shutil.ignore_patterns("genomes"))
            assert finish(start(out, limit - 1)) > 0
            check_and_resume(out, expected, f"files limited to {limit - 1} bytes")
        for sent in [signal.SIGINT] * 2 + [signal.SIGKILL] * options.kills:
            while True:
                process, delay = start(out), rng.uniform(0, span)
                time.sleep(delay)
                late = (out / "report.html").exists()
                if not late:
                    os.kill(process.pid, sent)
                if finish(process):
                    break
                assert late or sent == signal.SIGKILL, "Ctrl-C was ignored"
                span = delay
                shutil.rmtree(out)
            what = f"{sent.name} after {delay:.2f} s"
            check_and_resume(out, expected, what, killed=sent == signal.SIGKILL)


if __name__ == "__main__":
    main()
