"""Telling a whole annotation from a sample of trusted genes.

Users often bring a few hundred curated genes on a whole genome. Training would then learn from
every other gene that genes are intergenic.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.genes.annotation import Gene, Interval
from marlow.genes.grammar import Grammar
from marlow.genes.strand import SPACER, UNKNOWN, Chunk, Piece

#: An open reading frame this long, in bases, seldom arises by chance.
LONG_FRAME = 750
#: An annotation is taken as whole if its genes overlap this share of the long frames.
WHOLE = 0.6
#: If not, this much beside each gene is taken as intergenic; more where genes are long.
SHORTEST_FLANK = 450
_WINDOW = 1_000_000


def unannotated_stretches(
    genome: Mapping[str, bytes], genes: Mapping[str, Sequence[Gene]], grammar: Grammar
) -> dict[str, list[Interval]]:
    """All but the genes and their flanks; or nothing, if the annotation looks whole."""
    stretches: dict[str, list[Interval]] = {}
    frames = outside = 0
    for seqid, annotated in genes.items():
        starts, ends = np.array(sorted(gene.span for gene in annotated)).T
        gap_starts = np.append(0, np.maximum.accumulate(ends))
        gap_ends = np.append(starts, len(genome[seqid]))
        first, last = _long_frames(genome[seqid], grammar).T
        gap = np.searchsorted(gap_starts, first, side="right") - 1
        frames, outside = frames + len(gap), outside + int((last <= gap_ends[gap]).sum())
        flank = max(SHORTEST_FLANK, int(np.median(ends - starts)) // 8)
        gap_starts[1:] += flank
        gap_ends[:-1] -= flank
        gaps = zip(gap_starts.tolist(), gap_ends.tolist(), strict=True)
        stretches[seqid] = [(start, end) for start, end in gaps if start < end]
    return stretches if outside > (1 - WHOLE) * frames else {}


def _long_frames(letters: bytes, grammar: Grammar) -> NDArray[np.intp]:
    """Long stretches between stop codons that are neither unknown nor soft-masked."""
    found = [np.zeros((0, 2), np.intp)]
    for offset in range(0, len(letters), _WINDOW):
        chunk = Chunk([Piece("", offset, letters[offset : offset + _WINDOW])], grammar)
        for strand in chunk.strands:
            doubtful = np.flatnonzero(strand.masked | (strand.bases == UNKNOWN))
            spans = strand.reading_frames(LONG_FRAME)
            spans = spans[np.diff(np.searchsorted(doubtful, spans))[:, 0] < LONG_FRAME // 5]
            found.append(strand.forward(spans) - SPACER + offset)
    return np.concatenate(found)
