"""Measure the scan's false discoveries, for docs/results/rna.md."""

import argparse
import sys
import tempfile
from itertools import islice, permutations, product
from pathlib import Path
from unittest import mock

import numpy as np

import marlow
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.blocks import Source
from marlow.rna.alignment.encoding import GAP_CODE, encode
from marlow.rna.benchmark.labels import Label, labelled
from marlow.rna.scan import scanning
from marlow.rna.scan.conservation import rarity
from marlow.rna.scan.loci import control_tail
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.tiling import Tiling, stretches
from marlow.rna.shuffle.controls import shuffles

sys.path.insert(0, str(Path(__file__).parents[1]))
from planted_rna import is_planted, write_planted

INFORMANTS = ("Seub", "Spar", "Sarb")
BACKGROUND_COLUMNS = 400
#: Pieces this long hold a genome's words and runs, but no structure of note.
WORD = 8
LEVELS = (0.05, 0.1, 0.2, 0.5)
CONTROLS, PARTS = 8, 4
TAILS = (
    ("yeast", "cerevisiae/Spar.maf.gz", ["chrIV"]),
    ("human and chicken", "human/chr4.hg19.galGal3.net.axt.gz", ["chr4:1-50,000,000"]),
)


def pieces_of_yeast(data, rows):
    sources = [Source(data / f"cerevisiae/{name}.maf.gz") for name in INFORMANTS[: rows - 1]]
    return [
        piece
        for _, _, codes in islice(stretches(sources, Tiling(), ScanCounts()), 400)
        for left in range(0, codes.shape[1] - BACKGROUND_COLUMNS, BACKGROUND_COLUMNS)
        if len(piece := codes[:, left : left + BACKGROUND_COLUMNS]) == rows
        and (piece < 4).mean(axis=1).min() > 0.8
    ]


def shuffled(piece, random):
    """Its ends differ from those of the scan's own segments."""
    return shuffles(piece, "auto", int(random.integers(2**63)), 1)[0]


def reordered(piece, random):
    """Real words in another order: whatever sets real sequence apart, but for long stems."""
    return random.permutation(piece.reshape(len(piece), -1, WORD), axis=1).reshape(piece.shape)


def drawn(items, count, random):
    return [items[index] for index in random.permutation(len(items))[:count]]


def held_out_rnas(data, rows, random):
    """Pairs aligned by sequence alone, or rows of a seed: up to four sets from each family."""
    if rows == 2:
        pairs = labelled(read_alignment(data / "ncrna/pairs.maf.gz"), data / "ncrna/pairs.tsv")
        return [encode(block) for block, label in pairs if label.held_out]
    rnas = []
    for block in read_alignment(data / "ncrna/families.sto.gz"):
        if Label(family=block.family).held_out and len(block.rows) >= rows:
            for _ in range(min(len(block.rows) // rows, 4)):
                codes = random.permutation(encode(block))[:rows]
                rnas.append(codes[:, (codes != GAP_CODE).any(axis=0)])
    return rnas


def background(data, folder, rows, runs):
    pieces = pieces_of_yeast(data, rows)
    for make, seed in product((shuffled, reordered), range(runs)):
        random, path = np.random.default_rng(seed), folder / "background.maf"
        write_planted(path, [make(each, random) for each in drawn(pieces, 1600, random)], [])
        found = marlow.scan_rna(
            path, folder / "out", tool="learned", seed=seed, threads=1, force=True
        )
        print(
            f"{rows} rows, {make.__name__}: {found.counts.windows} windows, "
            f"{len(found.loci)} hits, lowest q {found.best[0].qvalue:.2f}",
            flush=True,
        )


def planted(data, folder, rows, runs):
    pieces, held_out = (
        pieces_of_yeast(data, rows),
        held_out_rnas(data, rows, np.random.default_rng(0)),
    )
    totals, rnas_planted = np.zeros((len(LEVELS), 3), int), 0
    for seed in range(runs):
        random, path = np.random.default_rng(1000 + seed), folder / "planted.maf"
        around = [shuffled(each, random) for each in drawn(pieces, 400, random)]
        places = write_planted(path, around, drawn(held_out, 200, random))
        found = marlow.scan_rna(
            path,
            folder / "out",
            tool="learned",
            max_qvalue=max(LEVELS),
            seed=seed,
            threads=1,
            force=True,
        )
        rnas_planted += len(places)
        for total, level in zip(totals, LEVELS, strict=True):
            hits = [locus for locus in found.loci if locus.qvalue <= level]
            true = [locus.sequence for locus in hits if is_planted(locus, places)]
            total += len(hits), len(hits) - len(true), len(set(true))
    for level, (hits, false, recalled) in zip(LEVELS, totals, strict=True):
        print(
            f"{rows} rows, q <= {level}: {hits} loci, {false} false, "
            f"FDR {false / max(hits, 1):.3f}, {recalled} of {rnas_planted} found",
            flush=True,
        )


def tail(data, folder, rows, runs):
    """Each control of a real scan foretells how far the others' loci lead its own best."""
    for name, path, places in TAILS if rows == 2 else ():
        with mock.patch.object(scanning, "call_loci", wraps=scanning.call_loci) as spy:
            sources = [Source(data / path)]
            scanning.scan(
                sources, folder, tool="learned", controls=CONTROLS, within=places, threads=1
            )
        candidates, controls, _ = spy.call_args.args
        weight = scanning.call_loci(candidates, controls, 0)[1].weight
        shares, pairs = [], 0
        # Interleaved stretches are as good as further scans.
        for part in range(PARTS):
            own = [each for each in candidates if each.start // 20_000 % PARTS == part]
            versions = [[x for x in own if x.version == n + 1] for n in range(controls)]
            for one, other in permutations(versions, 2):
                ranks = np.array([x.score + weight * rarity(x.conserved) for x in other])
                shares, pairs = [*shares, *control_tail(one, weight).beyond(ranks)], pairs + 1
        seen = (
            f"{level}: {np.less(shares, level).sum() / pairs:.3f}" for level in (1, *LEVELS[::-1])
        )
        print(f"{name}, false loci a scan, foretold and seen: {', '.join(seen)}", flush=True)


def main():
    parts = {each.__name__: each for each in (background, planted, tail)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--only", choices=parts, help="one measurement (default: all)")
    parser.add_argument("--rows", type=int, nargs="+", default=[2, 3, 4], choices=[2, 3, 4])
    parser.add_argument("--runs", type=int, default=1, help="scans of each kind")
    options = parser.parse_args()
    for name, rows in product([options.only] if options.only else parts, options.rows):
        with tempfile.TemporaryDirectory() as folder:
            parts[name](options.data, Path(folder), rows, options.runs)


if __name__ == "__main__":
    main()
