"""The classes given to long copies, against the labels of EDTA, TAIR and RepeatMasker.

python tests/benchmarks/repeat_classes.py --data DATA
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

from marlow.formats.fasta import read_genome
from marlow.formats.repeats.kinds import standard_kind
from marlow.formats.repeats.reading import read_repeats
from marlow.repeats.classes import classes_of

#: A genome, its labels, and the shortest copy that is taken.
SETS = [
    ("brazil-nut/test.fa.gz", "brazil-nut/transposons.bed.gz", 3000),
    ("arabidopsis/train.fa.gz", "arabidopsis/transposons.gff3.gz", 2000),
    ("rice/train.fa.gz", "rice/repeats.gff3.gz", 2000),
]
MOST_COPIES = 1500


def labelled_copies(fasta: Path, labels: Path, shortest: int) -> list[tuple[str, bytes]]:
    genome = dict(read_genome(fasta))
    # TAIR's labels run on past the part of the chromosome that is given.
    repeats = read_repeats(labels, dict.fromkeys(genome, range(2**31)))
    copies = [
        (standard_kind(repeats.families[family].kind), genome[name][start:end])
        for name, table in repeats.copies.items()
        for start, end, _, family, *_ in table.tolist()
        if start + shortest <= end <= len(genome[name])
    ]
    return random.Random(0).sample(copies, min(len(copies), MOST_COPIES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    for fasta, labels, shortest in SETS:
        kinds, copies = zip(*labelled_copies(data / fasta, data / labels, shortest), strict=True)
        began = time.process_time()
        classed = classes_of(copies, 1)
        seconds, bases = time.process_time() - began, sum(map(len, copies))
        print(f"{fasta}: {bases / 1e6:.1f} Mb in {seconds:.1f} CPU-s")
        confusion: dict[str, Counter[str]] = defaultdict(Counter)
        for kind, each in zip(kinds, classed, strict=True):
            confusion[kind][each.kind] += 1
        for kind, given in sorted(confusion.items()):
            counts = ", ".join(f"{name} {count}" for name, count in given.most_common())
            print(f"  {kind} ({given.total()}): {counts}")


if __name__ == "__main__":
    main()
