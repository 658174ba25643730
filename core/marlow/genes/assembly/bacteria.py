"""The signs of a prokaryote's genes. A lack of introns is none: many nuclei lack them too."""

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import UNKNOWN
from marlow.genes.lattice.grammar import Grammar, word_table
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Chunk, Piece, Strand

#: Long reading frames cover this share of a bacterium, even one that frameshifts have broken.
DENSE = 0.55
#: A sign must be seen so often, and be this unlikely by chance, in nats.
FEWEST_SIGNS, _SURPRISE = 7, 8.0
#: The halves of frameshifted genes overlap, so a rough assembly has this share of coupled frames.
_COUPLED_BY_CHANCE = 0.02
#: Most genes are longer, and few frames that are open by chance.
_SHORTEST_FRAME = 360
#: Starts that share so many bases before them are copies.
_CONTEXT = 18


def is_bacterial(letters: bytes) -> bool:
    """It is dense in long frames, and these begin as only a prokaryote's do."""
    if len(letters) < FEWEST_SIGNS * 1000:  # It has a gene in each kilobase.
        return False
    frames, covered = _long_frames(letters)
    if covered < DENSE:
        return False
    # Sets, because the copies of a tandem repeat or a transposon are not separate evidence.
    coupled, bound, chances = set[bytes](), set[bytes](), np.zeros(2)
    for strand, spans in frames.items():
        starts = _first_atgs(strand, spans)
        before = [strand.bases[x - _CONTEXT : x].tobytes() for x in starts.tolist()]
        contexts = np.array(before, object)
        # The stop codon before it overlaps it, as in an operon's ATGA.
        coupled.update(contexts[np.isin(starts, spans[:, 1:] - [1, 4])])
        bound.update(contexts[_is_bound(strand, starts)])
        anywhere = np.append(_is_bound(strand, strand.signals(Site.START)), True).mean()
        chances += len(starts) * np.array([_COUPLED_BY_CHANCE, anywhere])
    return any(
        seen >= max(FEWEST_SIGNS, mean) and seen * np.log(seen / mean) - seen + mean >= _SURPRISE
        for seen, mean in zip((len(coupled), len(bound)), chances, strict=True)
    )


def is_dense(letters: bytes) -> bool:
    return _long_frames(letters)[1] >= DENSE


def _long_frames(letters: bytes) -> tuple[dict[Strand, NDArray[np.intp]], float]:
    """Each strand's, without the shadows of longer ones; and the share they cover."""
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
    spans = {strand: np.array(kept[strand], np.intp).reshape(-1, 2) for strand in kept}
    return spans, float(covered.mean())


def _is_bound(strand: Strand, starts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether a Shine-Dalgarno motif comes before each."""
    words = strand.kmers(5)[starts[:, None] - np.arange(4, 11)]
    return np.asarray(word_table(("AAGGA", "AGGAG", "GGAGG", "GAGGT", "CAGGA"))[words].any(axis=1))


def _first_atgs(strand: Strand, frames: NDArray[np.intp]) -> NDArray[np.intp]:
    """Of the frames that have one."""
    starts, length = strand.signals(Site.START), len(strand)
    by_phase = np.sort(np.append(starts % 3 * length + starts, 4 * length))
    offsets = frames[:, 0] % 3 * length
    firsts = by_phase[by_phase.searchsorted(offsets + frames[:, 0])] - offsets
    return np.asarray(firsts[firsts < frames[:, 1]])
