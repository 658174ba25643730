"""Genes across the origin of a circular sequence. As in GFF3, their positions run past its end."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

from marlow.data.annotation import Interval
from marlow.formats.annotation.stated_cds import StatedCds


def unroll(cds: StatedCds) -> None:
    """Put after the origin the pieces that were written at the start of the sequence."""
    if not cds.circle or len(cds.pieces) < 2 or cds.trans:
        return
    gaps = [(right[0] - left[1], right[0]) for left, right in pairwise(cds.pieces)]
    widest, resumes = max(gaps)
    around = cds.circle - cds.pieces[-1][1] + cds.pieces[0][0]
    stated_inside = any(
        start <= cds.pieces[0][0] and cds.pieces[-1][1] <= end for start, end in cds.mrnas
    )
    if around == 0 < widest or (0 < around < widest > cds.circle / 2 and not stated_inside):
        _shift(cds, cds.circle, before=resumes - widest // 2)


def rewind(cds: StatedCds) -> None:
    """A gene that lies wholly after the origin belongs at the start of the sequence."""
    if cds.circle and cds.circle <= cds.pieces[0][0] < 2 * cds.circle:
        cds.mrnas, cds.gene_spans, cds.exons = [], [], []  # These may begin before the origin.
        _shift(cds, -cds.circle, before=2 * cds.circle)


def _shift(cds: StatedCds, by: int, before: int) -> None:
    def moved(span: Interval) -> Interval:
        return (span[0] + by, span[1] + by) if span[1] <= before else span

    phases = zip(map(moved, cds.pieces), cds.piece_phases, strict=False)
    cds.piece_phases = [phase for _, phase in sorted(phases)]
    for spans in cds.pieces, cds.exons, cds.start_codon, cds.stop_codon:
        spans[:] = sorted(map(moved, spans))
    # Rows that stop at the origin cannot say how far the gene reaches.
    cds.mrnas = [span for span in cds.mrnas if span[1] > cds.circle]
    cds.gene_spans = [span for span in cds.gene_spans if span[1] > cds.circle]


def twice_around(genome: Mapping[str, bytes], stated: Iterable[StatedCds]) -> dict[str, bytes]:
    """The genome, with each circular sequence written twice so that any gene can be cut from it."""
    circular = {cds.seqid for cds in stated if cds.circle}
    return {name: letters * 2 if name in circular else letters for name, letters in genome.items()}
