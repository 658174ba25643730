"""Annotate a large genome, with a kill in the middle (docs/results/speed.md).

Other options are passed to `annotate`.
"""

import argparse
import gzip
import os
import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
import psutil

from marlow.formats.fasta import read_genome

MB, LINE = 1_000_000, 100
SPECIES = ("arabidopsis", "brassica", "celegans", "daphnia", "fly", "human20")
#: The files of each real genome. Any other is made up from SPECIES.
REAL = {
    "brazil-nut": ["brazil-nut/genome", "brazil-nut/test"],
    "human": [*(f"human{n}/genome" for n in (15, 16, 19)), "human20/train", "human20/test"],
}
BASES = np.frombuffer(b"ACGT", np.uint8)


def pieces(data):
    """Megabases without end. Later copies have 2% of their bases redrawn, and lack human."""
    random = np.random.default_rng(0)
    for copy in count():
        for species in SPECIES[: -1 if copy else None]:
            for path in sorted((data / species).glob("*.fa.gz")):
                if path.name != "arenosa.fa.gz":
                    whole = b"".join(letters for _, letters in read_genome(path)).upper()
                    for piece in np.frombuffer(whole, np.uint8)[: len(whole) // MB * MB].reshape(
                        -1, MB
                    ):
                        places = random.integers(MB, size=MB // 50 if copy else 0)
                        piece = piece.copy()
                        piece[places] = random.choice(BASES, len(places))
                        yield piece


def write_genome(path, data, megabases):
    with path.open("wb") as stream:
        for number, piece in zip(range(megabases), pieces(data), strict=False):
            stream.write(b">chr%d\n" % (1 + number // 100) * (number % 100 == 0))
            stream.write(
                np.pad(piece.reshape(-1, LINE), ((0, 0), (0, 1)), constant_values=10).tobytes()
            )


def memory(process):
    """Of it and its workers, with shared pages counted once."""
    try:
        return sum(each.memory_full_info().pss for each in [process, *process.children()])
    except psutil.Error:
        return 0


def cpu_seconds(process):
    try:
        return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children()])
    except psutil.Error:
        return 0


def annotate(folder, options, kill_after=""):
    """Print each line of the log, with the CPU time by then and the peak memory since the last."""
    marlow, log = Path(sys.executable).with_name("marlow"), folder / "log"
    command = [marlow, "annotate", "genome.fa", "-o", "out", "--threads", "2", *options]
    with log.open("w") as written, log.open() as read:
        process, peak = psutil.Popen(command, cwd=folder, stderr=written), 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            time.sleep(2)
            peak, seconds = max(peak, memory(process)), cpu_seconds(process)
            for line in read:
                if not line.rstrip().endswith("%") or line.rstrip().endswith("0%"):
                    print(f"{seconds:.0f} CPU-s\t{peak / 1e9:.2f} GB\t{line}", end="", flush=True)
                    peak = 0
                if kill_after and kill_after in line:
                    for each in [*process.children(), process]:
                        each.kill()
                    print(f"Killed after {seconds:.0f} CPU-s")
                    return
    _, status, usage = ended
    if status:
        sys.exit(f"annotate failed: see {log}")
    seconds, largest = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
    print(f"In all: {seconds:.0f} CPU-s, largest process {largest:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="a new one, to work in")
    parser.add_argument("--genome", choices=REAL, help="without it, one is made up")
    parser.add_argument("--megabases", type=int, default=1000, help="of a made-up genome")
    parser.add_argument("--after", default="Predicting genes: 5", help="in the log, to kill at")
    options, others = parser.parse_known_args()
    (folder := options.folder).mkdir()
    if options.genome:
        parts = (options.data / f"{name}.fa.gz" for name in REAL[options.genome])
        (folder / "genome.fa").write_bytes(b"".join(gzip.decompress(p.read_bytes()) for p in parts))
    else:
        write_genome(folder / "genome.fa", options.data, options.megabases)
    annotate(folder, others, options.after)
    annotate(folder, others)


if __name__ == "__main__":
    main()
