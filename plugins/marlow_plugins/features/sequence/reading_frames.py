"""Where the other start and stop codons lie."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import Feature, Learned, Segment, Segments, Site, Sites, Strand, Values
from marlow_plugins.features.curves import curve

_FAR = 10_000


class ReadingFrames(Feature):
    """Start codons upstream of a start, and introns that could be read through.

    Ribosomes take the first start they meet, so leaders have few. An intron that keeps the frame
    and has no stop is hard for the cell to notice when it is not spliced, so few exist.
    """

    name: ClassVar[str] = "reading-frames"
    costly: ClassVar[bool] = True

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind != Site.START:
            return {}
        at = sites.position
        to_start = self._back_in_frame(strand, Site.START, at - 1, at)
        to_stop = self._back_in_frame(strand, Site.STOP, at, at) + 3
        extensible = to_start < np.minimum(to_stop, _FAR)
        starts = strand.signals(Site.START)
        first, second, fourth = (
            _back(starts, np.searchsorted(starts, at) - k, at, at - strand.bounds(at)[0])
            for k in (1, 2, 4)
        )
        return {
            "extensible": extensible,
            **curve("extension", to_start * extensible, (3, 15, 40, 80, 150, 300)),
            **curve("stop", to_stop, (3, 30, 100, 300)),
            **curve("start", first, (3, 10, 25, 60, 120, 250)),
            **curve("second_start", second, (10, 40, 100, 250)),
            **curve("fourth_start", fourth, (40, 150, 400)),
        }

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        if segments.kind != Segment.INTRON:
            return {}
        last = segments.end - (segments.phase + segments.length) % 3
        stopless = self._back_in_frame(strand, Site.STOP, last, last) + 3 > last - segments.start
        keeps_frame = segments.length % 3 == 0
        return {
            "keeps_frame": keeps_frame,
            "stopless": stopless,
            "readable": keeps_frame & stopless,
            "phase1": segments.phase == 1,
            "phase2": segments.phase == 2,
        }

    def initial_weight(self, name: str) -> float:
        return 0.0

    def _back_in_frame(
        self, strand: Strand, kind: Site, latest: NDArray[np.intp], at: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        """How far back from `at` the last site in its frame lies, of those up to `latest`."""

        def by_frame() -> NDArray[np.intp]:
            positions = strand.signals(kind)
            return np.sort(positions % 3 * len(strand) + positions)

        keys, frame = strand.cached((self.name, kind), by_frame), at % 3 * len(strand)
        rows = np.searchsorted(keys, frame + latest, side="right") - 1
        return _back(keys, rows, frame + at, at - strand.bounds(at)[0])


def _back(
    positions: NDArray[np.intp],
    rows: NDArray[np.intp],
    at: NDArray[np.intp],
    room: NDArray[np.intp],
) -> NDArray[np.intp]:
    """`at - positions[rows]`, or far if there is no such row or it is beyond the piece."""
    if not len(positions):
        return np.full_like(at, _FAR)
    distance = at - positions.take(rows, mode="clip")
    return np.where((rows >= 0) & (distance <= room), distance, _FAR)
