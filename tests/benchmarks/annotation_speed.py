"""CPU time on a species' `train` sequence, beside Debian's SNAP and AUGUSTUS in one run."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from marlow.formats.fasta import fasta_entry, read_genome

#: By folder of the data: the models of AUGUSTUS and SNAP.
PEERS = {"arabidopsis": ("arabidopsis", "A.thaliana"), "human20": ("human", "mam54")}


def measured(command):
    """CPU seconds and peak megabytes."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", choices=PEERS, default="arabidopsis")
    parser.add_argument("--model", type=Path, help="trained on the species")
    parser.add_argument("--mb", type=int, default=24, help="so much of the first sequence is used")
    parser.add_argument("--augustus-mb", type=int, default=24, help="it gets only so much")
    options = parser.parse_args()
    name, letters = next(iter(read_genome(options.data / options.species / "train.fa.gz")))
    letters = letters[: options.mb * 10**6]
    marlow, one = Path(sys.executable).with_name("marlow"), ("--threads", 1)
    augustus, snap = PEERS[options.species]
    with tempfile.TemporaryDirectory() as folder:
        whole, part, genes, out = (Path(folder, each) for each in ("a.fa", "b.fa", "genes", "out"))
        whole.write_text(fasta_entry(name, letters.decode()))
        part.write_text(fasta_entry(name, letters[: options.augustus_mb * 10**6].decode()))
        commands = {
            "annotate": [marlow, "annotate", whole, "-o", out, *one],
            "AUGUSTUS": ["augustus", f"--species={augustus}", "--sample=0", part],
            "predict": [marlow, "predict", whole, "-o", genes, *one],
            "SNAP": ["snap-hmm", "-quiet", f"/usr/share/snap/HMM/{snap}.hmm", whole],
        }
        if own := options.model:
            commands["predict, own model"] = [marlow, "predict", whole, "-m", own, "-o", "-", *one]
        print("| Command | CPU-s/Mb | Peak MB |")
        for label, command in commands.items():
            seconds, peak = measured(command)
            bases = (
                min(len(letters), options.augustus_mb * 1e6) if part in command else len(letters)
            )
            print(f"| {label} | {1e6 * seconds / bases:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
