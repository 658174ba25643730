"""How well organelles and bacteria are told from nuclear sequence, in assemblies made of pieces.

python tests/benchmarks/foreign.py DATA
"""

import gzip
import re
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from marlow.data.sequences import Record, reverse_complement
from marlow.formats.fasta import read_genome
from marlow.genes.assembly import markers
from marlow.genes.assembly.foreign import foreign_sequences

DATA = Path(sys.argv[1])
#: A nucleus, its organelles, and the sources of markers that are left out.
SPECIES = {
    "arabidopsis/train": (["arabidopsis-plastid", "arabidopsis-mito"], "arabidopsis"),
    "rice/train": (["tobacco-plastid", "arabidopsis-mito"], "tobacco"),
    "chlamydomonas/genome": (
        ["marchantia-plastid", "reclinomonas-mito"],
        "marchantia|reclinomonas",
    ),
    "fly/train": (["fly-mito"], "fly|insecta"),
    "celegans/train": (["worm-mito"], "worm"),
    "human20/train": (["human-mito"], "human|mammalia"),
    "cerevisiae/genome": (["chrmt"], "none"),
    "zymoseptoria/train": (["chrmt"], "none"),
    "paramecium/genome": (["worm-mito", "marchantia-plastid"], "worm|marchantia"),
}
RANDOM = np.random.default_rng(0)


def organelle(name):
    if name == "chrmt":
        return dict(read_genome(DATA / "cerevisiae/genome.fa.gz"))[name].upper()
    text = gzip.decompress((DATA / f"organelles/{name}.gb.gz").read_bytes())
    return re.sub(b"[^A-Z]", b"", text.partition(b"\nORIGIN")[2].upper())


def changed(letters, substituted, lost):
    bases = np.frombuffer(letters, np.uint8).copy()
    places = RANDOM.random(len(bases)) < substituted * 4 / 3
    bases[places] = RANDOM.choice(list(b"ACGT"), places.sum())
    return bases[RANDOM.random(len(bases)) >= lost].tobytes()


def cut(letters, size):
    return [letters[at : at + size] for at in range(0, len(letters) - size // 2, size)] or [letters]


def drawn(letters, shortest, longest):
    start = RANDOM.integers(len(letters))
    piece = (letters * 2)[start : start + min(RANDOM.integers(shortest, longest), len(letters))]
    return reverse_complement(piece) if RANDOM.random() < 0.5 else piece


def assemblies(nuclear, own, bacterium):
    """Each is a list of sequences, with a label and what each should be called."""

    def of(label, origin, pieces):
        return [(label, origin, each) for each in pieces]

    def copies(label, substituted):
        for _, letters in own * 8:
            copy = changed(drawn(letters, 5000, 15_000), substituted, substituted / 40)
            flank = drawn(nuclear, 4000, 10_000)
            yield label, None, flank[:2000] + copy + flank[2000:]

    host = of("nuclear, 30 kb", None, cut(nuclear, 30_000))
    whole = [("whole", *each) for each in own]
    yield host + whole + [*copies("decayed copy, flanked", 0.08), *copies("fresh copy, flanked", 0)]
    yield [*host, *copies("decayed copy, no organelle", 0.08)]
    yield host + [("whole, 2% errors", kind, changed(each, 0.01, 0.01)) for kind, each in own]
    yield (
        host
        + whole
        + [
            ("decayed copy, bare", None, changed(drawn(x, 5000, 15_000), 0.08, 0.002))
            for _, x in own * 4
        ]
    )
    yield host + [("overlapping, 15-50 kb", k, drawn(x, 15_000, 50_000)) for k, x in own * 10]
    for size in 500, 3000, 10_000:
        kb = f"{size / 1000:g} kb"
        found = of(f"nuclear, {kb}", None, cut(nuclear[: 1000 * size], size))
        pieces = [*cut(bacterium[: min(100 * size, 300_000)], size), bacterium[-100_000:]]
        found += of(f"bacterium, {kb}", "bacterium", pieces)
        yield found + [(f"tiled, {kb}", k, x) for k, each in own for x in cut(each, size)]
    yield from ([("alone", *each)] for each in own)
    yield host + of("bacterium, 20 kb", "bacterium", cut(bacterium, 20_000))


def main():
    [(_, bacterium)] = read_genome(DATA / "formats/ecoli.fa.gz")
    right, every, bundled = Counter(), Counter(), markers.bundled_genes()
    for species, (names, without) in SPECIES.items():
        markers.bundled_genes = lambda: [x for x in bundled if not re.fullmatch(without, x[2])]  # noqa: B023
        markers._index.cache_clear()
        genome = read_genome(DATA / f"{species}.fa.gz")
        nuclear = b"".join(letters for name, letters in genome if name != "chrmt")[:3_000_000]
        own = [("plastid" if "plastid" in x else "mitochondrion", organelle(x)) for x in names]
        wrong, seconds, bases = Counter(), time.process_time(), 0
        for assembly in assemblies(nuclear, own, bacterium):
            records = [Record(str(n), each[2]) for n, each in enumerate(assembly)]
            found = foreign_sequences(records.copy, {})
            bases += sum(len(each.letters) for each in records)
            for n, (label, origin, _) in enumerate(assembly):
                every[label] += 1
                right[label] += found.get(str(n)) == origin
                wrong[f"{label}: {origin} as {found.get(str(n))}"] += found.get(str(n)) != origin
        seconds = (time.process_time() - seconds) / bases * 1e6
        print(f"{species}, {seconds:.2f} CPU-s a Mb:", dict(+wrong), flush=True)
    for label in sorted(every):
        print(f"| {label} | {every[label]} | {right[label]} |")


if __name__ == "__main__":
    main()
