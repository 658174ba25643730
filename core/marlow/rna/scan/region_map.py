"""Which kind of region each place of a genome belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.data.intervals import Axis, Intervals
from marlow.rna.scan.results import StrandedSpans

CDS, UTR5, UTR3, INTRON, INTERGENIC = "CDS", "5' UTR", "3' UTR", "intron", "intergenic"
NONCODING = "non-coding exon"
#: Where transcripts disagree about a base, the earlier kind wins.
REGIONS = (CDS, NONCODING, UTR5, UTR3, INTRON, INTERGENIC)
#: Stands for an index into `REGIONS`.
NO_REGION = -1


def on_axis(places: StrandedSpans, axis: Axis) -> Intervals:
    offsets = axis.offsets(places.names)[places.sequence]
    return Intervals(offsets + places.start, offsets + places.end)


class RegionMap:
    """The regions of an annotation, by sequence and strand."""

    def __init__(self, genes: Iterable[Gene]) -> None:
        names: dict[tuple[str, str], list[str]] = defaultdict(list)
        parts: dict[tuple[str, str], list[Sequence[Interval]]] = defaultdict(list)
        self.sequences: set[str] = set()
        for gene in genes:
            self.sequences.add(gene.seqid)
            for each in gene.transcripts:
                for region, pieces in _parts(each, gene.strand):
                    for strand in gene.strand.replace(".", "+-"):
                        names[region, strand].append(gene.seqid)
                        parts[region, strand].append(pieces)
        self._axis = Axis()
        self._covers = [
            [self._axis.lay(names[name, s], parts[name, s])[0].merged() for s in "+-"]
            for name in REGIONS[:-1]
        ]

    def locate(self, places: StrandedSpans) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The region of each place's middle base, and which of its pieces on that strand holds it.

        `NO_REGION` on the strand opposite a gene, and on a sequence that is not annotated.
        """
        middles = on_axis(places._replace(start=places.middle, end=places.middle + 1), self._axis)
        annotated = np.array([name in self.sequences for name in places.names], bool)
        regions = np.where(annotated[places.sequence], REGIONS.index(INTERGENIC), NO_REGION)
        pieces = np.zeros_like(regions)
        for region, covers in reversed(list(enumerate(self._covers))):
            plus, minus = (cover.pieces(middles) for cover in covers)
            own = np.where(places.strand > 0, plus, minus)
            regions[(plus >= 0) | (minus >= 0)] = NO_REGION
            regions[own >= 0], pieces[own >= 0] = region, own[own >= 0]
        return regions, pieces


def _parts(transcript: Transcript, strand: str) -> Iterator[tuple[str, Sequence[Interval]]]:
    yield INTRON, [transcript.extent]  # Every exon outranks it.
    if transcript.cds:
        yield from zip((CDS, UTR5, UTR3), (transcript.cds, *transcript.utrs(strand)), strict=True)
    else:
        yield NONCODING, transcript.exons
