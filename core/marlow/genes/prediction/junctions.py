"""Transcripts' junctions on a stretch of sequence: their motifs, and how common they are."""

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.data.sequences import reverse_complement
from marlow.evidence.marks import Marks
from marlow.genes.lattice.grammar import Grammar

#: That of the minor spliceosome, which aligners know too.
MINOR_MOTIF = "AT-AC"
#: Junctions this near are taken to be of one gene.
NEAR = 300
#: With fewer, a junction does not get a gene that the first parse passed over.
FEWEST_ALIGNMENTS = 3


def have_motif(
    junctions: Marks, letters: bytes, motifs: tuple[str, ...], shift: int = 0
) -> NDArray[np.bool_]:
    """Which have one of these motifs on a strand that they may be on, if moved by `shift`."""
    at = np.column_stack(
        [junctions.start, junctions.start + 1, junctions.end - 2, junctions.end - 1]
    )
    upper = np.frombuffer(letters, np.uint8).take(at + shift, mode="clip") & np.uint8(0xDF)
    ends = upper.view("S4").ravel()
    words = [motif.replace("-", "").encode() for motif in motifs]
    plus, minus = np.isin(ends, words), np.isin(ends, [reverse_complement(w) for w in words])
    return (plus & (junctions.strand >= 0)) | (minus & (junctions.strand <= 0))


def spliceable(junctions: Marks, letters: bytes, grammar: Grammar) -> NDArray[np.bool_]:
    """Which a spliceosome can have made."""
    long = junctions.end - junctions.start >= grammar.shortest_intron
    return long & have_motif(junctions, letters, (*grammar.introns, MINOR_MOTIF))


def counts_of(junctions: Marks) -> dict[Interval, float]:
    """The alignments of each."""
    spans = zip(junctions.start.tolist(), junctions.end.tolist(), strict=True)
    return dict(zip(spans, junctions.value.tolist(), strict=True))


def commonest_near(junctions: Marks, start: int, end: int) -> float:
    """The most alignments of any junction that overlaps a stretch or comes near it."""
    return float(junctions.within(start - NEAR, end + NEAR).value.max(initial=0))
