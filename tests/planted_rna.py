"""Alignments in which the place of every RNA is known, for tests and benchmarks of the scan."""

from typing import ClassVar

import numpy as np

from marlow.api import RnaTool, fold_energies
from marlow.data.alignment import Row
from marlow.formats.alignment.maf import MAF_HEADER, format_block
from marlow.rna.alignment.encoding import GAP_CODE

LETTERS = np.frombuffer(b"ACGTN-", np.uint8)


class Stability(RnaTool):
    """Quick, and far higher on some backgrounds than on others."""

    name: ClassVar[str] = "stability"

    def screen(self, alignments, seeds):
        return -fold_energies(alignments[:, 0]) / 100

    def score(self, alignments, seeds):
        return self.screen(alignments, seeds) - fold_energies(alignments[:, 1].clip(max=4)) / 100


def random_pair(random, columns):
    pair = np.tile(random.integers(4, size=columns, dtype=np.uint8), (2, 1))
    mutated = random.random(columns) < 0.15
    pair[1, mutated] = random.integers(4, size=mutated.sum())
    return pair


def hairpin(random):
    arm = random_pair(random, 22)
    return np.hstack([arm, random_pair(random, 5), 3 - arm[:, ::-1]])


def rows_of(codes, sequence="chr1", start=0):
    """Rows of the species s0, s1..., all starting at one position."""
    return tuple(
        Row(
            f"s{n}.{sequence}", start, int((row != GAP_CODE).sum()), "+", 10**7, bytes(LETTERS[row])
        )
        for n, row in enumerate(codes)
    )


def write_maf(path, blocks):
    path.write_text(MAF_HEADER + "".join(map(format_block, blocks)))
    return path


def write_planted(path, backgrounds, rnas):
    """A sequence for each background, the first with an RNA in the middle. Returns their places."""
    blocks, places = [], {}
    for number, codes in enumerate(backgrounds):
        if number < len(rnas):
            left, right = np.array_split(codes, 2, axis=1)
            start = (left[0] != GAP_CODE).sum()
            places[f"chr{number}"] = start, start + (rnas[number][0] != GAP_CODE).sum()
            codes = np.hstack([left, rnas[number], right])
        blocks.append(rows_of(codes, f"chr{number}"))
    write_maf(path, blocks)
    return places


def is_planted(locus, places):
    start, end = places.get(locus.sequence, (0, 0))
    return locus.start < end and start < locus.end
