"""The search: chain every protein's hits, and align the few best chains at each locus."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import GeneticCode
from marlow.evidence.aligning.job import MIN_PROTEIN_IDENTITY
from marlow.evidence.aligning.protein_search.chains import (
    LONGEST_INTRON,
    NUMBER,
    PLACE,
    PROTEIN,
    SCORE,
    chained_hits,
)
from marlow.evidence.aligning.protein_search.exons import trusted_parts
from marlow.evidence.aligning.protein_search.residues import (
    ProteinSet,
    substitution_scores,
)
from marlow.evidence.aligning.protein_search.windows import Window, stretches_by_window
from marlow.formats.evidence.miniprot import ProteinAlignment
from marlow.parallel import bundled, ordered_map
from marlow_kernels.align.seeding import leading
from marlow_kernels.align.splicing import SplicedAligner

#: The chains that are aligned at one locus. Further relatives cost as much, and add little.
_DEPTH = 3
#: A chain must score this share of its protein's best. Others are distant paralogs or pseudogenes.
_SHARE_OF_BEST = 0.7
#: For speed and memory. Hits are thinned whenever so many more have been found.
_CHAINS_PER_JOB, _HITS_AT_ONCE = 200, 2_000_000


def aligned_proteins(
    proteins: ProteinSet,
    genome: Mapping[str, bytes],
    code: GeneticCode,
    threads: int | None,
    longest_intron: int = LONGEST_INTRON,
    min_identity: float = MIN_PROTEIN_IDENTITY,
) -> Iterator[tuple[int, ProteinAlignment]]:
    """Each with its protein's number."""
    best = np.zeros(len(proteins), np.int32)
    layout = list(stretches_by_window(genome))
    found = [
        _chains(proteins, Window(each, genome, code), best, longest_intron, threads)
        for each in layout
    ]
    for stretches, hits in zip(layout, found, strict=True):
        window = Window(stretches, genome, code)
        hits = _thinned(hits, best, window)
        chains = np.split(hits, np.flatnonzero(hits[:, NUMBER] == 0))[1:]
        jobs = bundled(chains, lambda _: 1, _CHAINS_PER_JOB)
        yield from chain.from_iterable(
            ordered_map(partial(_aligned, proteins, window, min_identity), jobs, threads)
        )


def _chains(
    proteins: ProteinSet,
    window: Window,
    best: NDArray[np.int32],
    longest_intron: int,
    threads: int | None,
) -> NDArray[np.int32]:
    """The hits of the chains that are worth keeping. It raises each protein's `best` score."""
    kept = np.empty((0, 6), np.int32)
    batches = chained_hits(proteins, window.text, 3, window.borders, threads, longest_intron)
    for several in bundled(batches, len, _HITS_AT_ONCE):
        hits = np.concatenate([kept, *several])
        np.maximum.at(best, hits[:, PROTEIN], hits[:, SCORE])
        kept = _thinned(hits, best, window)
    return kept


def _thinned(hits: NDArray[np.int32], best: NDArray[np.int32], window: Window) -> NDArray[np.int32]:
    near_best = hits[:, SCORE] >= _SHARE_OF_BEST * best[hits[:, PROTEIN]]
    heads = np.flatnonzero((hits[:, NUMBER] == 0) & near_best)
    heads = heads[np.argsort(-hits[heads, SCORE], kind="stable")]
    return hits[leading(hits, heads, len(window.bases), _DEPTH)]


def _aligned(
    proteins: ProteinSet, window: Window, min_identity: float, chains: list[NDArray[np.int32]]
) -> list[tuple[int, ProteinAlignment]]:
    aligner = SplicedAligner(window.bases, window.text, window.code, substitution_scores())
    alignments: list[tuple[int, ProteinAlignment]] = []
    for hits in chains:
        piece = window.piece_at(at := int(hits[0, PLACE]))
        start, end = window.stretches[piece // 2].core
        if start <= window.on_genome(piece, (at, at + 1))[0] < end:
            protein = proteins[number := int(hits[0, PROTEIN])]
            placed = aligner.align(protein, hits[:, PLACE:], *window.bounds(piece))
            parts = trusted_parts(protein, placed, window, piece, min_identity)
            alignments += ((number, part) for part in parts)
    return alignments
