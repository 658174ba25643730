"""Which kind of region each place of a genome belongs to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from marlow.formats.transcript_models import TranscriptModel, hull
from marlow.genes.annotation import Interval

CDS, UTR5, UTR3, INTRON, INTERGENIC = "CDS", "5' UTR", "3' UTR", "intron", "intergenic"
NONCODING = "non-coding exon"
#: Where transcripts disagree about a base, the earlier kind wins.
REGIONS = (CDS, NONCODING, UTR5, UTR3, INTRON, INTERGENIC)


class Cover:
    """The union of intervals, as pieces that do not touch."""

    def __init__(self, intervals: Iterable[Interval]) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        for start, end in sorted(intervals):
            if self.ends and start <= self.ends[-1]:
                self.ends[-1] = max(self.ends[-1], end)
            else:
                self.starts.append(start)
                self.ends.append(end)

    def piece(self, position: int) -> int | None:
        """The number of the piece that holds a position."""
        index = bisect_right(self.starts, position) - 1
        return index if index >= 0 and position < self.ends[index] else None


class RegionMap:
    """The regions of an annotation, by sequence and strand."""

    def __init__(self, transcripts: Iterable[TranscriptModel]) -> None:
        parts: dict[tuple[str, str, str], list[Interval]] = defaultdict(list)
        for each in transcripts:
            for region, interval in _parts(each):
                for strand in each.strand if each.strand in ("+", "-") else "+-":
                    parts[each.seqid, region, strand].append(interval)
        self._covers = {key: Cover(intervals) for key, intervals in parts.items()}
        self.sequences = {seqid for seqid, _, _ in parts}

    def locate(self, sequence: str, position: int, strand: str) -> tuple[str, int] | None:
        """The region of a base, and which of its pieces on that strand holds the base.

        None on the strand opposite a gene, and on a sequence that the annotation never names.
        """
        if sequence not in self.sequences:
            return None
        for region in REGIONS[:-1]:
            if (piece := self._piece(sequence, region, strand, position)) is not None:
                return region, piece
            if self._piece(sequence, region, "-" if strand == "+" else "+", position) is not None:
                return None
        return INTERGENIC, 0

    def _piece(self, sequence: str, region: str, strand: str, position: int) -> int | None:
        cover = self._covers.get((sequence, region, strand))
        return cover.piece(position) if cover else None


def _parts(transcript: TranscriptModel) -> Iterator[tuple[str, Interval]]:
    yield INTRON, transcript.span  # Every exon outranks it.
    if not transcript.cds:
        yield from ((NONCODING, exon) for exon in transcript.exons)
        return
    yield from ((CDS, piece) for piece in transcript.cds)
    left, right = hull(transcript.cds)
    before, after = (UTR5, UTR3) if transcript.strand == "+" else (UTR3, UTR5)
    for start, end in transcript.exons:
        if start < left:
            yield before, (start, min(end, left))
        if end > right:
            yield after, (max(start, right), end)
