"""What a scan for structured RNA found. Places are zero-based, half-open and on the reference."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: A window whose controls changed less than this fraction of its bases is never called.
MIN_CHANGED = 0.1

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
    #: Of `windows`, those that could hardly be shuffled.
    unshuffled: int = 0
    #: Windows not scanned, as too few rows had enough known bases.
    sparse: int = 0
    #: Blocks or runs of joined blocks that were too short for a window.
    short_blocks: int = 0
    blocks_without_reference: int = 0


@dataclass(frozen=True)
class ScanResults:
    """The windows and loci of one scan."""

    #: The tools' names. The first calls the loci.
    tools: tuple[str, ...]
    controls: int
    max_qvalue: float
    #: The reference's sequences, without the species.
    sequences: tuple[str, ...]
    #: In the order of the input, and mapped from disk: read it in slices.
    windows: Windows
    #: The loci within `max_qvalue`, best first.
    loci: list[Locus]
    #: The best few loci, whatever their q-values.
    best: list[Locus]
    counts: ScanCounts
