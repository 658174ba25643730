"""Drawing windows from the genomes, and varying them as evolution would."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pretraining.genomes import ALTERNATIVE, INTRON, SPECIES, UNSURE, Labelled

CELL, GRID = 12, 192
BASES_PER_BATCH = 6 * 15_360
#: For a start, a stop, a donor and an acceptor: the bases of its window that lie before it.
BEFORE, WIDTH = np.array([24, 18, 12, 42]), 48
#: The share of false sites that a batch holds. They are weighted to make up for the rest.
DECOYS = 0.12
_COMPLEMENT = np.array([3, 2, 1, 0, 4], np.uint8)
_TAA, _TAG, _TGA, _ATG, _CAA, _CAG = 48, 50, 56, 14, 16, 18
#: How readily a base of each label mutates.
_MUTABLE = np.array([0.2, 0.12, 1.2, 0.8, 1, 1], np.float32)


class Batch(NamedTuple):
    """Rows 2i and 2i + 1 are the two strands of window i."""

    #: The codon that starts at each base, as 0 to 63, or 64 if it has an unknown base.
    codons: NDArray[np.int64]
    #: For each cell, the shares of its bases that code in each frame, are intron, or neither.
    shares: NDArray[np.float32]
    #: For each kind of site: rows, positions, windows, the true frame (-1: none), weights.
    sites: list[tuple[NDArray, ...]]


def codons_of(bases: NDArray[np.uint8]) -> NDArray[np.uint8]:
    padded = np.pad(bases, [(0, 0), (0, 2)], constant_values=4)
    a, b, c = padded[:, :-2], padded[:, 1:-1], padded[:, 2:]
    return np.where((a | b | c) > 3, 64, 16 * a + 4 * b + c).astype(np.uint8)


def draw(genomes: Mapping[str, Labelled], rng: np.random.Generator, vary: bool = True) -> Batch:
    # Short windows now and then, so that short contigs are nothing new.
    length = int(rng.choice([768, 3072, 15_360], p=[0.04, 0.06, 0.9])) if vary else 15_360
    names = list(genomes)
    shares = np.array([SPECIES[name].share for name in names])
    chosen = rng.choice(names, BASES_PER_BATCH // length, p=shares / shares.sum())
    windows = [_window(genomes[name], length, rng) for name in chosen]
    bases, labels, sites = (np.concatenate(each) for each in zip(*windows, strict=True))
    ciliate = np.repeat([SPECIES[name].genetic_code == 6 for name in chosen], 2)[:, None]
    if vary:
        _mutate(bases, labels, sites, rng)
        for row in range(0, len(bases), 2):  # A sequence's ends are padded to the grid.
            left, right = rng.integers(0, GRID // 2, 2)
            for array, blank in (bases, 4), (labels, UNSURE):
                array[row, :left] = array[row, length - right :] = blank
                array[row + 1, :right] = array[row + 1, length - left :] = blank
    codons = codons_of(bases)
    # The network knows only the standard code.
    codons[ciliate & (codons == _TAA)], codons[ciliate & (codons == _TAG)] = _CAA, _CAG
    frames = np.where(labels < INTRON, (np.arange(length) % 3 + 3 - labels) % 3, labels)
    cells = np.arange(frames.size) // CELL * 6 + frames.ravel()
    counts = np.bincount(cells, minlength=frames.size // CELL * 6).reshape(len(bases), -1, 6)
    found = _sites(bases, codons, frames, sites, rng)
    return Batch(codons.astype(np.int64), (counts[..., :5] / CELL).astype(np.float32), found)


def _window(genome: Labelled, length: int, rng: np.random.Generator) -> list[NDArray[np.uint8]]:
    """Most windows without an exon are drawn again: there is less to learn from them."""
    total = genome.bases.shape[1]
    while True:
        start = int(rng.integers(total - length))
        other = total - start - length
        rows = [
            np.stack([a[0, start : start + length], a[1, other : other + length]]) for a in genome
        ]
        least = rows[1].min()
        if least < INTRON or (least < UNSURE and rng.random() < 0.35):
            return rows


def _mutate(bases, labels, sites, rng: np.random.Generator) -> None:
    """Push each window towards a GC content of its own, sparing the sites and the open frames."""
    count, length = len(bases) // 2, bases.shape[1]
    rates = rng.uniform(0, 0.3, (count, 1)) * (rng.random((count, 1)) < 0.6) + 0.01
    mutable = _MUTABLE[labels]
    rows, at = np.nonzero(sites)
    offsets = np.arange(-30, 8)
    near = rows[:, None], (at[:, None] + offsets).clip(0, length - 1)
    mutable[near] *= np.where(offsets < -6, 0.35, 0.05).astype(np.float32)
    mutable[rows[:, None], (at[:, None] + np.arange(-3, 3)).clip(0, length - 1)] = 0
    chance = rates * np.minimum(mutable[::2], mutable[1::2, ::-1])
    rows, at = np.nonzero((rng.random(chance.shape, np.float32) < chance) & (bases[::2] < 4))
    strong = rng.random(len(at)) < rng.beta(0.6, 0.7, count)[rows]
    # Mostly transitions, which at a codon's third base seldom change the amino acid.
    old = bases[2 * rows, at]
    purine = (old % 2 == 0) ^ (rng.random(len(at)) < 0.25)
    before = bases.copy()
    bases[2 * rows, at] = np.array([[3, 0], [1, 2]])[strong.astype(int), purine.astype(int)]
    bases[1::2] = _COMPLEMENT[bases[::2, ::-1]]
    codons = codons_of(bases)
    rows, at = np.nonzero((labels == 0) & ((codons == _TAA) | (codons == _TAG) | (codons == _TGA)))
    rows, at = rows[:, None], (at[:, None] + np.arange(3)).clip(0, length - 1)
    for place in (rows, at), (rows ^ 1, length - 1 - at):
        bases[place] = before[place]


def _sites(bases, codons, frames, sites, rng: np.random.Generator) -> list[tuple[NDArray, ...]]:
    pairs = codons >> 2
    stops = (codons == _TAA) | (codons == _TAG) | (codons == _TGA)
    motifs = [
        codons == _ATG,
        np.roll(stops, 3, 1),
        (pairs == 11) | (pairs == 9),
        np.roll(pairs == 2, 2, 1),
    ]
    padded = np.pad(bases, [(0, 0), (WIDTH, WIDTH)], constant_values=4)
    # Decoys in and near genes are the hard ones, so more of them are drawn.
    chance = np.where((frames < INTRON) | np.roll(frames < INTRON, 30, 1), 2.5, 1) * DECOYS / 1.5
    drawn = rng.random(bases.shape, np.float32) < chance
    known = (frames != UNSURE) & (sites != ALTERNATIVE)
    known[:, :3] = False
    found = []
    for kind, motif in enumerate(motifs):
        true = sites == kind + 1
        rows, at = np.nonzero(motif & known & (true | drawn))
        true = true[rows, at]
        frame = np.where(true, frames[rows, at - (kind in (1, 2))].astype(int), -1)
        window = padded[rows[:, None], at[:, None] + WIDTH - BEFORE[kind] + np.arange(WIDTH)]
        weight = np.where(true, 1, 1 / chance[rows, at]).astype(np.float32)
        found.append((rows, at, window, frame, weight))
    return found
