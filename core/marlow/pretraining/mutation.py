"""Varying annotated sequence as evolution would, so that genomes stand for their relatives."""

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import UNKNOWN, other_strand
from marlow.genes.lattice.grammar import word_table
from marlow.genes.network.definition import codons_of
from marlow.pretraining.labels import Labelled

#: How readily a base mutates: at each codon position, in an intron, and with any other label.
_MUTABLE = np.array([0.2, 0.12, 1.2, 0.8, *[1] * 12], np.float32)
#: From 30 bases before a site to 8 after it: its branch point, its motif, and what defines it.
_OFFSETS = np.arange(-30, 8)
_NEAR_SITE = np.select([_OFFSETS < -6, (_OFFSETS >= -3) & (_OFFSETS < 3)], [0.35, 0], 0.05)
#: The share of sequences that are left nearly as they are.
_SPARED = 0.4
_C, _G = 1, 2


def mutated(
    sequences: Labelled, table: int, most: float, drift: float, rng: np.random.Generator
) -> NDArray[np.uint8]:
    """The bases after substitutions that leave every gene whole under the genetic code `table`."""
    old, labels, sites = sequences
    count, length = len(old) // 2, old.shape[1]
    rates = rng.uniform(0, most, (count, 1)) * np.where(rng.random((count, 1)) < _SPARED, 0.05, 1)
    mutable = _MUTABLE.take(labels)
    rows, at = np.nonzero(sites)
    near = rows[:, None], (at[:, None] + _OFFSETS).clip(0, length - 1)
    np.minimum.at(mutable, near, (mutable[near] * _NEAR_SITE).astype(np.float32))
    chance = rates * np.minimum(mutable[::2], mutable[1::2, ::-1])
    forward = old[::2].copy()
    rows, at = np.nonzero((rng.random(chance.shape, np.float32) < chance) & (forward < UNKNOWN))
    own = ((forward == _C) | (forward == _G)).mean(axis=1)
    strong = rng.random(len(at)) < (own + drift * (rng.beta(0.6, 0.7, count) - own))[rows]
    # Mostly transitions, which at a codon's third base seldom change the amino acid.
    purine = (forward[rows, at] % 2 == 0) ^ (rng.random(len(at)) < 0.25)
    forward[rows, at] = np.array([[3, 0], [1, 2]])[strong.astype(int), purine.astype(int)]
    _keep_cpg_rare(forward, old[::2], own, rng)
    new = np.stack([forward, other_strand(forward)], axis=1).reshape(old.shape)
    stops = word_table(genetic_code(table).stops)
    rows, at = np.nonzero((labels == 0) & stops.take(codons_of(new)[:, :-3]))
    rows, at = rows[:, None], (at[:, None] + np.arange(3)).clip(0, length - 1)
    for place in (rows, at), (rows ^ 1, length - 1 - at):
        new[place] = old[place]
    return new


def _keep_cpg_rare(
    new: NDArray[np.uint8],
    old: NDArray[np.uint8],
    gc: NDArray[np.float64],
    rng: np.random.Generator,
) -> None:
    """Where methylation removes CpG, its islands mark promoters. New ones would drown them."""
    had, has = ((each[:, :-1] == _C) & (each[:, 1:] == _G) for each in (old, new))
    rows, at = np.nonzero(has & ~had)
    undone = rng.random(len(at)) * gc[rows] ** 2 / 4 > had.mean(axis=1)[rows]
    place = rows[undone, None], at[undone, None] + np.arange(2)
    new[place] = old[place]
