"""Telling which predictions are in the way of curated genes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from marlow.data.annotation import Gene, Interval, Transcript, joined, length_of, shared_bases
from marlow.data.stretches import Footprint


class Claims:
    """Where curated genes allow no prediction: their CDS, and the exons of pseudogenes."""

    def __init__(self, curated: Iterable[Gene], genome: Mapping[str, bytes]) -> None:
        claimed = [
            (gene, piece)
            for gene in curated
            for start, end in _claimed(gene)
            for length in [len(genome[gene.seqid])]
            for piece in [(start, end), (start - length, end - length)][: 1 + (end > length)]
        ]
        self.pieces = Footprint((gene.seqid, piece) for gene, piece in claimed)
        self._stranded = Footprint((gene.strand + gene.seqid, piece) for gene, piece in claimed)

    def cleared(self, gene: Gene) -> Gene | None:
        """A prediction without the isoforms and UTRs that are in the way; None if it all is."""
        if not self.pieces.touch(gene.seqid, gene.extent):
            return gene
        if self._bars(gene, gene.main):
            return None
        isoforms = (self._trimmed(gene, t) for t in gene.transcripts if not self._bars(gene, t))
        return replace(gene, transcripts=tuple(isoforms))

    def _bars(self, gene: Gene, isoform: Transcript) -> bool:
        """An intron may hold a gene of the other strand. On its own strand, that is a fusion."""
        span = isoform.cds[0][0], isoform.cds[-1][1]
        return self._stranded.touch(gene.strand + gene.seqid, span) or any(
            self.pieces.touch(gene.seqid, exon) for exon in isoform.cds
        )

    def _trimmed(self, gene: Gene, isoform: Transcript) -> Transcript:
        free = self.pieces.gaps(gene.seqid, *isoform.extent)
        left = next(start for start, end in free if end > isoform.cds[0][0])
        right = next(end for _, end in free if end >= isoform.cds[-1][1])
        pieces = ((max(start, left), min(end, right)) for start, end in isoform.untranslated)
        return replace(isoform, untranslated=tuple((a, b) for a, b in pieces if a < b))


def is_same_gene(found: Gene, curated: Gene) -> bool:
    """Whether they share over half of the shorter's CDS. An organelle's genes often share less."""
    if (found.seqid, found.strand) != (curated.seqid, curated.strand):
        return False
    ours, theirs = found.main.cds, _claimed(curated)
    return 2 * shared_bases(ours, theirs) > min(length_of(ours), length_of(theirs))


def _claimed(gene: Gene) -> list[Interval]:
    if gene.misfit:  # The true gene lies elsewhere, and is left to be predicted.
        return []
    is_pseudogene = gene.biotype == "pseudogene"
    return joined(p for t in gene.transcripts for p in t.cds or (t.exons if is_pseudogene else ()))
