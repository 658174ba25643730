"""Which kind of region each place of a genome belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from marlow.data.alignment import LONGEST_SEQUENCE
from marlow.data.annotation import Interval
from marlow.formats.annotation.transcript_models import TranscriptModel, hull
from marlow.rna.scan.results import Places

CDS, UTR5, UTR3, INTRON, INTERGENIC = "CDS", "5' UTR", "3' UTR", "intron", "intergenic"
NONCODING = "non-coding exon"
#: Where transcripts disagree about a base, the earlier kind wins.
REGIONS = (CDS, NONCODING, UTR5, UTR3, INTRON, INTERGENIC)
#: Stands for an index into `REGIONS`.
NO_REGION = -1


class Cover:
    """The union of intervals on named sequences, as pieces that do not touch.

    The sequences are laid along one line, so that one search serves them all.
    """

    def __init__(self, intervals: Iterable[tuple[str, Interval]]) -> None:
        self._offsets: dict[str, int] = {}
        starts: list[int] = []
        ends: list[int] = []
        for sequence, (start, end) in sorted(intervals):
            offset = self._offsets.setdefault(sequence, len(self._offsets) * LONGEST_SEQUENCE)
            if not ends or offset + start > ends[-1]:
                starts.append(offset + start)
                ends.append(offset + end)
            ends[-1] = max(ends[-1], offset + end)
        # One more start, which nothing reaches, follows the last piece.
        self._starts = np.array([*starts, np.iinfo(np.int64).max], np.int64)
        self._ends = np.array(ends, np.int64)

    def pieces(self, places: Places) -> NDArray[np.intp]:
        """The number of the first piece that each place overlaps, or -1."""
        known = [self._offsets.get(name, -LONGEST_SEQUENCE) for name in places.names]
        offsets = np.array(known, np.int64)[places.sequence]
        first = self._ends.searchsorted(offsets + places.start, "right")
        return np.where(self._starts[first] < offsets + places.end, first, -1)


class RegionMap:
    """The regions of an annotation, by sequence and strand."""

    def __init__(self, transcripts: Iterable[TranscriptModel]) -> None:
        parts: dict[tuple[str, str], list[tuple[str, Interval]]] = defaultdict(list)
        self.sequences: set[str] = set()
        for each in transcripts:
            self.sequences.add(each.seqid)
            for region, interval in _parts(each):
                for strand in each.strand if each.strand in ("+", "-") else "+-":
                    parts[region, strand].append((each.seqid, interval))
        self._covers = [[Cover(parts[name, strand]) for strand in "+-"] for name in REGIONS[:-1]]

    def locate(self, places: Places) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The region of each place's middle base, and which of its pieces on that strand holds it.

        `NO_REGION` on the strand opposite a gene, and on a sequence that is not annotated.
        """
        middles = places._replace(start=places.middle, end=places.middle + 1)
        annotated = np.array([name in self.sequences for name in places.names], bool)
        regions = np.where(annotated[places.sequence], REGIONS.index(INTERGENIC), NO_REGION)
        pieces = np.zeros_like(regions)
        for region, covers in reversed(list(enumerate(self._covers))):
            plus, minus = (cover.pieces(middles) for cover in covers)
            own = np.where(places.strand > 0, plus, minus)
            regions[(plus >= 0) | (minus >= 0)] = NO_REGION
            regions[own >= 0], pieces[own >= 0] = region, own[own >= 0]
        return regions, pieces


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
