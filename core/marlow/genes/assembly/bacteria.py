"""The signs of a prokaryote's genes. A lack of introns is none: many nuclei lack them too."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import UNKNOWN
from marlow.genes.lattice.grammar import Grammar, word_table
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Chunk, Piece, Strand

#: Long reading frames cover this share of a bacterium.
DENSE = 0.55
#: Of those, at least these shares are coupled to the next, or follow a ribosome binding site.
COUPLED_SHARE, BOUND_SHARE, FEWEST_SIGNS = 0.06, 0.12, 7
_SHORTEST_FRAME = 360


def is_bacterial(letters: bytes) -> bool:
    """It is dense in long frames, and these begin as only a prokaryote's do."""
    if len(letters) < FEWEST_SIGNS * 1000:  # It has a gene in each kilobase.
        return False
    frames, covered = _long_frames(letters)
    count = sum(map(len, frames.values()))
    if covered < DENSE or count < FEWEST_SIGNS:
        return False
    coupled = {each for strand, spans in frames.items() for each in _couplings(strand, spans)}
    bound, expected = set(), 0.0
    for strand, spans in frames.items():
        sites, by_chance = _ribosome_sites(strand, spans)
        bound.update(sites)
        expected += by_chance
    # Sets, because the copies of a tandem repeat or a transposon are not separate evidence.
    return len(coupled) >= max(FEWEST_SIGNS, COUPLED_SHARE * count) or len(bound) >= max(
        FEWEST_SIGNS, BOUND_SHARE * count + expected, 3 * expected
    )


def is_dense(letters: bytes) -> bool:
    return _long_frames(letters)[1] >= DENSE


def _long_frames(letters: bytes) -> tuple[dict[Strand, NDArray[np.intp]], float]:
    """Each strand's, in order and without the shadows of longer ones; and the share they cover."""
    chunk = Chunk([Piece("", 0, letters)], Grammar())
    covered = np.zeros(len(chunk), bool)
    kept: dict[Strand, list[tuple[int, int]]] = {strand: [] for strand in chunk.strands}
    frames = [
        (start, end, strand)
        for strand in chunk.strands
        for start, end in strand.reading_frames(_SHORTEST_FRAME).tolist()
    ]
    for start, end, strand in sorted(frames, key=lambda each: each[0] - each[1]):
        taken = (covered[::-1] if strand.reverse else covered)[start:end]
        if 2 * np.count_nonzero(taken) < end - start and strand.bases[start:end].max() < UNKNOWN:
            taken[:] = True
            kept[strand].append((start, end))
    spans = {strand: np.array(sorted(kept[strand]), np.intp).reshape(-1, 2) for strand in kept}
    return spans, float(covered.mean())


def _couplings(strand: Strand, frames: NDArray[np.intp]) -> Iterator[bytes]:
    """Where a stop codon overlaps the next gene's start, as in an operon's ATGA."""
    stops, starts = frames[:-1, 1], frames[1:, 0]
    for at in (stops - 1, stops - 4):
        is_start = word_table(("ATG", "GTG"))[strand.kmers(3)[at + 2]] > 0
        for x in at[is_start & (at >= starts) & ((at - starts) % 3 == 0)].tolist():
            yield strand.bases[x - 9 : x + 9].tobytes()


def _ribosome_sites(strand: Strand, frames: NDArray[np.intp]) -> tuple[list[bytes], float]:
    """Shine-Dalgarno motifs before each frame's first ATG, and how many chance would give."""
    starts = strand.signals(Site.START)
    words = strand.kmers(5)[starts[:, None] - np.arange(4, 11)]
    bound = word_table(("AAGGA", "AGGAG", "GGAGG", "GAGGT", "CAGGA"))[words].any(axis=1)
    sites, expected = [], 0.0
    chance = float(bound.mean()) if len(bound) else 0.0
    for phase in range(3):
        own, spans = np.flatnonzero(starts % 3 == phase), frames[frames[:, 0] % 3 == phase]
        first = np.searchsorted(starts[own], spans[:, 0])
        first = own[first[first < np.searchsorted(starts[own], spans[:, 1])]]
        sites += [strand.bases[x - 18 : x].tobytes() for x in starts[first[bound[first]]].tolist()]
        expected += chance * len(first)
    return sites, expected
