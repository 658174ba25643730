"""An annotated genome as the network learns from it: a label for each base of each strand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.data.sequences import UNKNOWN, coded, other_strand
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Piece
from marlow.genes.network.definition import INTRON, OUTSIDE, Part

#: Labels beside the three codon positions, INTRON and OUTSIDE. From PARTS on they are kinds of
#: OUTSIDE, in the order of `Part`.
UNSURE, PARTS = 5, 6
#: Among sites, beside 1 + the kind of a true one: a site that only a minor isoform has.
ALTERNATIVE = 5
#: The true extent of a flawed gene is in doubt, and so is a UTR that is not annotated.
_DOUBT = 300
#: The bases before a transcript that hold its core promoter, and at its end its poly-A signal.
_PROMOTER, _END = 150, 60

Placed = TypeVar("Placed", Gene, "Span")


class Span(NamedTuple):
    seqid: str
    start: int
    end: int

    def touches(self, piece: Piece) -> bool:
        return self.seqid == piece.seqid and self.start < piece.end and piece.start < self.end


class Labelled(NamedTuple):
    """Rows 2i and 2i + 1 are the strands of one sequence, each from 5' to 3'."""

    bases: NDArray[np.uint8]
    labels: NDArray[np.uint8]
    sites: NDArray[np.uint8]

    def packed(self) -> NDArray[np.uint8]:
        """One sequence in three bytes a base, all in the direction of its plus strand."""
        marks = self.labels | self.sites << 4
        return np.column_stack([self.bases[0], marks[0], marks[1, ::-1]])

    @classmethod
    def unpacked(cls, windows: NDArray[np.uint8]) -> "Labelled":
        """From shape (sequences, bases, 3)."""
        forward, length = windows[:, :, 0], windows.shape[1]
        bases = np.stack([forward, other_strand(forward)], axis=1).reshape(-1, length)
        marks = np.stack([windows[:, :, 1], windows[:, ::-1, 2]], axis=1).reshape(-1, length)
        return cls(bases, marks & np.uint8(15), marks >> np.uint8(4))


def with_main_isoform(gene: Gene) -> Gene:
    """The isoform most like the others comes first: the longest tends to have the rare exons."""
    edges = [{x for exon in each.cds for x in exon} for each in gene.transcripts]

    def rank(number: int) -> tuple[bool, float, int]:
        own, isoform = edges[number], gene.transcripts[number]
        likeness = sum(len(own & other) / len(own | other) for other in edges)
        return isoform.partial5 or isoform.partial3, -round(likeness, 6), -isoform.coding_bases

    order = sorted(range(len(edges)), key=rank)
    return replace(gene, transcripts=tuple(gene.transcripts[number] for number in order))


def has_utrs(genes: Sequence[Gene]) -> bool:
    """Whether an annotation shows where transcripts begin and end."""
    return 2 * sum(bool(gene.main.untranslated) for gene in genes) > len(genes)


def label(
    letters: bytes,
    genes: Sequence[Gene],
    *,
    utrs: bool = False,
    flank: int | None = None,
    unannotated: Sequence[Interval] = (),
) -> Labelled:
    """One sequence. Given a `flank`, only so much beside each gene is known to have no other."""
    forward, length = coded(letters), len(letters)
    between = PARTS + Part.INTERGENIC if utrs else OUTSIDE
    labels = np.full((2, length), between if flank is None else UNSURE, np.uint8)
    sites = np.zeros((2, length + 1), np.uint8)

    def paint_both(start: int, end: int, beside: int, value: int) -> None:
        span = slice(max(start - beside, 0), end + beside)
        labels[0, span] = labels[1, ::-1][span] = value

    for gene in genes if flank is not None else ():
        paint_both(*gene.extent, flank or 0, between)
    for start, end in unannotated:
        paint_both(start, end, _DOUBT, UNSURE)
    # Long genes first, so that those inside their introns are painted over them.
    oriented = [
        (
            gene,
            int(gene.strand == "-"),
            [_oriented(t, gene.strand, length) for t in gene.transcripts],
        )
        for gene in sorted(genes, key=lambda gene: gene.span[0] - gene.span[1])
        if gene.span[1] <= length
    ]
    for _, strand, isoforms in oriented if utrs else ():
        for (start, end), value in _around(isoforms):
            labels[strand, max(start, 0) : max(end, 0)] = value
    for gene, strand, (main, *minor) in oriented:
        if gene.flaw or main.partial5 or main.partial3:
            paint_both(*gene.span, _DOUBT, UNSURE)
            continue
        labels[strand, main.cds[0][0] : main.cds[-1][1]] = INTRON
        for start, end in (exon for each in minor for exon in each.cds):
            labels[strand, start:end] = UNSURE
            sites[strand, [start, end]] = ALTERNATIVE
        kinds = [Site.START, *[Site.DONOR, Site.ACCEPTOR] * (len(main.cds) - 1), Site.STOP]
        sites[strand, np.ravel(main.cds)] = 1 + np.array(kinds)
        coding = np.concatenate([np.arange(*exon) for exon in main.cds])
        labels[strand, coding] = np.arange(len(coding)) % 3
    bases = np.stack([forward, other_strand(forward)])
    labels[bases == UNKNOWN] = UNSURE
    return Labelled(bases, labels, sites[:, :length])


def _oriented(isoform: Transcript, strand: str, length: int) -> Transcript:
    """Along its own strand."""
    if strand != "-":
        return isoform
    cds, untranslated = (
        tuple((length - end, length - start) for start, end in reversed(spans))
        for spans in (isoform.cds, isoform.untranslated)
    )
    return replace(isoform, cds=cds, untranslated=untranslated)


def _around(isoforms: Sequence[Transcript]) -> Iterator[tuple[Interval, int]]:
    """What lies before and after a gene's CDS. Later spans are painted over earlier ones."""
    for each in isoforms:
        yield each.extent, PARTS + Part.UTR_INTRON
    for each in reversed(isoforms):
        (start, end), (five, three) = each.extent, each.utrs("+")
        yield (start - _PROMOTER, start), PARTS + Part.PROMOTER
        yield from ((span, PARTS + Part.UTR5) for span in five)
        yield from ((span, PARTS + Part.UTR3) for span in three)
        yield (end - _END, end), PARTS + Part.TRANSCRIPT_END
        if not five:
            yield (start - _DOUBT, start), OUTSIDE
        if not three:
            yield (end - _END, end + _DOUBT), OUTSIDE


def by_sequence(placed: Iterable[Placed]) -> dict[str, list[Placed]]:
    found: dict[str, list[Placed]] = {}
    for each in placed:
        found.setdefault(each.seqid, []).append(each)
    return found
