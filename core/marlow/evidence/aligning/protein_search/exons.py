"""From a protein's aligned residues to the exons and introns that can be trusted."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from marlow.evidence.aligning.job import MIN_PROTEIN_IDENTITY
from marlow.evidence.aligning.protein_search.residues import METHIONINE, STOP, substitution_scores
from marlow.evidence.aligning.protein_search.windows import Window
from marlow.formats.evidence.miniprot import ProteinAlignment, ProteinExon

#: An intron or an end is believed if this many residues beside it reach this score.
_FLANK, _FLANK_SCORE = 10, 8
#: A frameshift or a stop codon needs this score from as many, and from all of each side.
_BREAK_FLANK_SCORE, _BREAK_SIDE_SCORE = 6, 30
#: A gap of any length counts as two bad residues, since a site beside one is uncertain.
_GAP_SCORE = -8
#: An alignment can gain less by running on into sequence that does not code.
_WEAKEST_PART = 40
#: In bases. A longer gap in the protein may as well be an intron that was missed.
_LONGEST_DELETION = 45


def trusted_parts(
    protein: NDArray[np.uint8],
    placed: NDArray[np.int32],
    window: Window,
    piece: int,
    min_identity: float = MIN_PROTEIN_IDENTITY,
) -> Iterator[ProteinAlignment]:
    """The alignment, cut at long gaps and at doubtful introns, frameshifts and stops.

    Its exons are parted where it crosses a frameshift or a stop, by the bases that it passes over.
    """
    [aligned] = np.nonzero((placed[:, 0] > 0) & (placed[:, 1] != STOP))
    end, residue, donor, acceptor = placed[aligned].T
    identity = round(float((protein[aligned] == residue).sum() / max(len(aligned), 1)), 4)
    if identity < min_identity:
        return
    deleted = np.diff(end, prepend=end[0] - 3) - 3 - (acceptor - donor)
    skipped = np.diff(aligned, prepend=aligned[0] - 1) > 1
    scores = substitution_scores()[protein[aligned], residue]
    sums = [0, *np.cumsum(scores + _GAP_SCORE * (skipped | (deleted != 0))).tolist()]
    count = len(aligned)

    def holds(k: int, residues: int, score: int) -> bool:
        """Whether so many on each side of residue k reach it."""
        before, after = sums[max(k - residues, 0)], sums[min(k + residues, count)]
        return bool(k and min(sums[k] - before, after - sums[k]) >= score)

    broken = (deleted % 3 != 0) | (deleted > _LONGEST_DELETION) | (skipped & (deleted > 0))
    for k in np.flatnonzero(donor).tolist():
        broken[k] |= not holds(k, _FLANK, _FLANK_SCORE)
    for k in np.flatnonzero((deleted > 0) & (deleted <= _LONGEST_DELETION) & (donor == 0)).tolist():
        passed = end[k - 1] + 3 * np.flatnonzero(window.text[end[k - 1] : end[k] - 3 : 3] == STOP)
        if (shift := int(deleted[k] % 3)) or len(passed):
            single = deleted[k] == shift or (len(passed) == 1 and not shift)
            broken[k] = not (
                single
                and holds(k, _FLANK, _BREAK_FLANK_SCORE)
                and holds(k, count, _BREAK_SIDE_SCORE)
            )
            donor[k] = end[k - 1] if shift else passed[0]
            acceptor[k] = donor[k] + (shift or 3)
    cuts = sorted({0, count, *np.flatnonzero(broken).tolist()})
    for first, last in pairwise(cuts):
        if sums[last] - sums[first] < _WEAKEST_PART:
            continue
        first += int(np.argmin(donor[first:last] > 0))  # A part begins with a whole codon.
        starts, ends, phases = [int(end[first]) - 3], [], [0]
        for k in (first + np.flatnonzero(donor[first:last])).tolist():
            ends.append(int(donor[k]))
            starts.append(int(acceptor[k]))
            phases.append(int(end[k] - acceptor[k]) % 3)
        ends.append(stop := int(end[last - 1]))
        has_start = aligned[first] == 0 and residue[first] == protein[0] == METHIONINE
        # An alignment begins with its protein's first residue only if that is a start codon.
        residues = 0 if has_start else max(int(aligned[first]), 1), int(aligned[last - 1]) + 1
        has_stop = aligned[last - 1] == len(protein) - 1 and window.text[stop] == STOP
        ends[-1] += 3 * bool(has_stop)
        exons = [
            ProteinExon(window.on_genome(piece, (left, right)), phase, False, False)
            for left, right, phase in zip(starts, ends, phases, strict=True)
        ]
        yield ProteinAlignment(
            line=0,
            seqid=window.stretches[piece // 2].seqid,
            strand=-1 if piece % 2 else 1,
            identity=identity,
            exons=sorted(exons),
            residues=residues,
            length=len(protein),
            stop_codon=window.on_genome(piece, (stop, stop + 3)) if has_stop else None,
        )
