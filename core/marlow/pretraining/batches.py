"""Drawing windows from the genomes, with what the network should say of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import UNKNOWN
from marlow.genes.lattice.grammar import Grammar, word_table
from marlow.genes.lattice.states import SIGNALS, Site
from marlow.genes.network.definition import (
    CELL,
    GRID,
    INTRON,
    OUTSIDE,
    Part,
    codons_of,
    standard_codons,
)
from marlow.pretraining.genomes import Stored
from marlow.pretraining.labels import ALTERNATIVE, PARTS, UNSURE, Labelled
from marlow.pretraining.mutation import mutated
from marlow.pretraining.plan import Plan

WINDOW = 80 * GRID
#: Short windows now and then, so that short contigs are nothing new.
_LENGTHS = {WINDOW: 0.93, WINDOW // 5: 0.04, WINDOW // 20: 0.03}
#: There is less to learn from a window without an exon, so only this share of them is kept.
_WITHOUT_EXON = 0.3
_ATTEMPTS = 50
_BLANK = UNKNOWN, UNSURE, UNSURE
_LABELS = PARTS + len(Part)
#: From a site to the first base of its motif.
_MOTIF_START = {Site.START: 0, Site.STOP: -3, Site.DONOR: 0, Site.ACCEPTOR: -2}


class Candidates(NamedTuple):
    """Every motif of one kind of site whose truth is known."""

    strand: NDArray[np.intp]
    at: NDArray[np.intp]
    #: The frame of its exon, or -1 if it is no site.
    frame: NDArray[np.intp]


class Batch(NamedTuple):
    bases: NDArray[np.uint8]
    codons: NDArray[np.int32]
    #: Shape (strands, cells, labels): the share of a cell's bases that has each label. The first
    #: three are the frames, and OUTSIDE includes its parts.
    shares: NDArray[np.float32]
    sites: list[Candidates]


def training_batch(
    genomes: Sequence[Stored], windows: int, plan: Plan, rng: np.random.Generator
) -> Batch:
    length = int(rng.choice(list(_LENGTHS), p=list(_LENGTHS.values())))
    shares = np.array([each.entry.share for each in genomes])
    counts = rng.multinomial(windows * WINDOW // length, shares / shares.sum())
    by_code: dict[int, list[NDArray[np.uint8]]] = {}
    for genome, count in zip(genomes, counts, strict=True):
        for _ in range(count):
            window = _window(genome.training, length, rng)
            by_code.setdefault(genome.entry.genetic_code, []).append(window)
    groups = []
    for table, drawn in by_code.items():
        group = Labelled.unpacked(np.stack(drawn))
        groups.append(
            (group._replace(bases=mutated(group, table, plan.mutation, plan.drift, rng)), table)
        )
    return batch_of(groups)


def validation_batches(genome: Stored, windows: int) -> list[Batch]:
    """The same each time, and drawn as in training, but not mutated."""
    rng, table = np.random.default_rng(0), genome.entry.genetic_code
    count = min(windows, -(-len(genome.validation) // WINDOW))
    drawn = [_window(genome.validation, WINDOW, rng) for _ in range(count)]
    return [
        batch_of([(Labelled.unpacked(np.stack(drawn[i : i + 8])), table)])
        for i in range(0, count, 8)
    ]


def _window(packed: NDArray[np.uint8], length: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """With unknown bases at its ends, as a sequence has once it is padded to the grid."""
    window = np.full((length, 3), _BLANK, np.uint8)
    left, right = rng.integers(0, GRID // 2, 2)
    size = min(length - left - right, len(packed))
    for _ in range(_ATTEMPTS):
        drawn = packed[rng.integers(len(packed) - size + 1) :][:size]
        labels = drawn[::3, 1:] & 15
        if labels.min() < INTRON or (rng.random() < _WITHOUT_EXON * np.mean(labels != UNSURE)):
            break
    window[left : left + size] = drawn
    return window


def batch_of(groups: Sequence[tuple[Labelled, int]]) -> Batch:
    """From windows, each group under its genetic code."""
    bases, labels, sites = (np.vstack(each) for each in zip(*(g for g, _ in groups), strict=True))
    codons = np.vstack([standard_codons(table).take(codons_of(g.bases)) for g, table in groups])
    phases = (np.arange(bases.shape[1]) % 3).astype(np.uint8)
    frames = np.where(labels < INTRON, (phases + 3 - labels) % 3, labels)
    cells = np.arange(0, frames.size // CELL * _LABELS, _LABELS).repeat(CELL) + frames.ravel()
    counts = np.bincount(cells, minlength=frames.size // CELL * _LABELS).reshape(-1, _LABELS)
    shares = (counts / CELL).astype(np.float32).reshape(len(bases), -1, _LABELS)
    shares[:, :, OUTSIDE] += shares[:, :, PARTS:].sum(axis=2)
    return Batch(bases, codons, shares, [_sites(kind, codons, frames, sites) for kind in SIGNALS])


def _sites(
    kind: Site, codons: NDArray[np.int32], frames: NDArray[np.uint8], sites: NDArray[np.uint8]
) -> Candidates:
    words = (word + last for word in Grammar().motifs(kind) for last in "ACGT")
    is_motif = word_table(tuple(word[:3] for word in words)).view(bool)
    # The very ends are left out, so that an exon's last base can be looked up.
    first, length = 3 + _MOTIF_START[kind], frames.shape[1]
    strand, at = np.divmod(
        np.flatnonzero(is_motif.take(codons[:, first : first + length - 3])), length - 3
    )
    at += 3
    site, frame = sites[strand, at], frames[strand, at - (not kind.opens_exon)].astype(np.intp)
    true = (site == kind + 1) & (frame < INTRON)
    known = true | ((site != ALTERNATIVE) & (frames[strand, at] != UNSURE))
    return Candidates(strand[known], at[known], np.where(true, frame, -1)[known])
