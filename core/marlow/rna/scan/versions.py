"""A stretch and its shuffled controls, any part of which can be made again."""

from typing import NamedTuple

import numpy as np

from marlow.rna.alignment.encoding import GAP_CODE, Codes
from marlow.rna.scan.tiling import Stretch
from marlow.rna.shuffle.controls import derive_seed, shuffles

#: A control is shuffled in segments of about this many windows, to keep local composition.
_SEGMENT_WINDOWS = 2


class Versions(NamedTuple):
    """Version 0 is the real alignment, and its controls count from 1."""

    stretch: Stretch
    window: int
    seed: int

    def own_seed(self, purpose: str, *indices: int) -> int:
        place = f"{purpose} {self.stretch.sequence}"
        return derive_seed(self.seed, place, self.stretch.start, *indices)

    def cut(self, versions: range, left: int, right: int) -> Codes:
        """Some columns, of shape (versions, rows, columns)."""
        codes = self.stretch.codes
        columns = codes.shape[1]
        count = max(round(columns / (_SEGMENT_WINDOWS * self.window)), 1)
        edges = np.arange(count + 1) * columns // count
        first, last = edges.searchsorted([left + 1, right]).tolist()
        start = edges[first - 1]
        found = np.repeat(codes[np.newaxis, :, start : edges[last]], len(versions), axis=0)
        controls = versions[versions.start == 0 :]
        shuffled = found[len(versions) - len(controls) :]
        for index in range(first - 1, last) if controls else ():
            segment = shuffled[..., edges[index] - start : edges[index + 1] - start]
            rows = np.flatnonzero((segment[0] != GAP_CODE).any(axis=1))
            seed = self.own_seed("segment", index)
            segment[:, rows] = shuffles(segment[0, rows], "auto", seed, len(controls), controls[0])
        return found[..., left - start : right - start]
