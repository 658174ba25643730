"""Time and memory of `marlow predict` on large and on fragmented genomes (docs/results/speed.md).

python tests/benchmarks/scale.py DATA [CASE ...]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from marlow.formats.fasta import read_genome

MB = 1_000_000
#: The lengths of each genome's sequences.
CASES = {
    "10Mb": [10 * MB],
    "10Mb-contigs": [500] * 20_000,
    "20Mb": [20 * MB],
    "100Mb": [100 * MB],
    "100Mb-contigs": [500] * 200_000,
    "200Mb": [200 * MB],
    "500Mb": [250 * MB, 150 * MB, 100 * MB],
}


def write_genome(path, source, lengths):
    """Copies of the source with 1% of bases redrawn, a little at a time.

    A child's peak memory starts at its parent's, so this process has to stay small.
    """
    rng = np.random.default_rng(0)
    left = b""
    with path.open("wb") as stream:
        for number, length in enumerate(lengths):
            stream.write(b">s%d\n" % number)
            while length:
                if not left:
                    copy = np.frombuffer(source, np.uint8).copy()
                    places = rng.integers(len(copy), size=len(copy) // 100)
                    copy[places] = rng.choice(np.frombuffer(b"ACGT", np.uint8), len(places))
                    left = memoryview(copy.tobytes())
                line = left[: min(length, 80)]
                stream.write(bytes(line) + b"\n")
                left, length = left[len(line) :], length - len(line)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cerevisiae/genome.fa.gz")
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    options = parser.parse_args()
    yeast = read_genome(options.data / "cerevisiae/genome.fa.gz")
    source = b"".join(bytes(record.letters) for record in yeast)
    marlow = Path(sys.executable).with_name("marlow")
    print("case\tCPU-s\tCPU-s/Mb\tpeak MB")
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            genome, genes = Path(folder, "genome.fa"), Path(folder, "genes.gff3")
            write_genome(genome, source, CASES[case])
            command = [marlow, "predict", genome, "-m", "fungi", "--threads", "1", "-o", genes]
            _, status, usage = os.wait4(os.posix_spawn(marlow, command, os.environ), 0)
        if status:
            sys.exit(f"{case} failed")
        seconds = usage.ru_utime + usage.ru_stime
        rate, peak = seconds * MB / sum(CASES[case]), usage.ru_maxrss * 1024 / MB
        print(f"{case}\t{seconds:.1f}\t{rate:.3f}\t{peak:.0f}", flush=True)


if __name__ == "__main__":
    main()
