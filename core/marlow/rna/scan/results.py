"""What a scan for structured RNA found. Places are zero-based, half-open and on the reference."""

import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: A window whose controls changed less than this fraction of its bases is never called.
MIN_CHANGED = 0.1
# Even, so that the strands of a place stay together.
_SLICE = 20_000

#: Records of `window_record`.
Windows: TypeAlias = NDArray[np.void]


def window_record(tools: int, controls: int) -> np.dtype[Any]:
    """One window on one strand. Each place has two records in a row: plus, then minus."""
    # Along the last axis of a score, the real window comes first and its controls follow.
    scores = (tools, 1 + controls)
    return np.dtype(
        [
            ("sequence", np.int32),  # An index into `ScanResults.sequences`.
            ("start", np.int64),
            ("end", np.int64),
            ("strand", np.int8),  # 1 or -1
            ("changed", np.float32),  # The fraction of bases, as a mean over the controls.
            ("screen", np.float32, scores),  # The cheap score, which every window gets.
            ("score", np.float32, scores),  # The full score; NaN if the screen did not pass it.
        ]
    )


class Places(NamedTuple):
    """Many intervals, each on one strand."""

    names: list[str]
    #: Indexes `names`.
    sequence: NDArray[np.intp]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    #: 1 or -1
    strand: NDArray[np.int8]

    @property
    def middle(self) -> NDArray[np.int64]:
        return (self.start + self.end) // 2


class Locus(NamedTuple):
    """Overlapping windows of either strand. The strand and the score are those of the best."""

    sequence: str
    start: int
    end: int
    strand: str
    score: float
    qvalue: float
    windows: int
    best_window: tuple[int, int]
    #: The best window's rows on `strand`, in the letters ACGUN-, the reference first.
    rows: tuple[str, ...]
    #: Their consensus structure in brackets, a character for each column.
    structure: str


@dataclass
class ScanCounts:
    """How much was scanned, and what was left out. A window is counted once on each strand."""

    windows: int = 0
    #: Of the reference, those in at least one window that got a score.
    bases: int = 0
    #: Of `windows`, those that could hardly be shuffled.
    unshuffled: int = 0
    #: Windows not scanned, as too few rows had enough known bases.
    sparse: int = 0
    #: Blocks or runs of joined blocks that were too short for a window.
    short_blocks: int = 0
    blocks_without_reference: int = 0
    #: Bases of the reference that were cut from a block, as another block has them.
    repeated_bases: int = 0


@dataclass(frozen=True)
class ScanResults:
    """The windows and loci of one scan."""

    #: The tools' names. The first calls the loci.
    tools: tuple[str, ...]
    controls: int
    max_qvalue: float
    #: The reference's sequences, without the species.
    sequences: tuple[str, ...]
    #: In the order of the reference, and mapped from disk: read it through `slices`.
    windows: Windows
    #: The loci within `max_qvalue`, best first.
    loci: list[Locus]
    #: The best few loci, whatever their q-values.
    best: list[Locus]
    counts: ScanCounts

    def slices(self) -> Iterator[tuple[Places, Windows]]:
        """All windows with their places, a bounded number at a time."""
        for first in range(0, len(self.windows), _SLICE):
            part = np.array(self.windows[first : first + _SLICE])
            if isinstance(self.windows.base, mmap.mmap):
                self.windows.base.madvise(mmap.MADV_DONTNEED)  # Or every page read stays resident.
            numbers, sequence = np.unique(part["sequence"], return_inverse=True)
            names = [self.sequences[number] for number in numbers.tolist()]
            yield Places(names, sequence, part["start"], part["end"], part["strand"]), part
