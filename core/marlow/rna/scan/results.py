"""What a scan for structured RNA found. Places are zero-based, half-open and on the reference."""

import math
import mmap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: A window whose controls changed less than this fraction of its bases is never called.
MIN_CHANGED = 0.1
# Even, so that the strands of a place stay together.
_SLICE = 20_000
_BEST_LOCI = 12

#: Records of `window_record`.
Windows: TypeAlias = NDArray[np.void]


def window_record(tools: int, controls: int) -> np.dtype[Any]:
    """One window on one strand. Each place has two records in a row: plus, then minus."""
    return np.dtype(
        [
            ("sequence", np.int32),  # An index into `ScanResults.sequences`.
            ("start", np.int64),
            ("end", np.int64),
            ("strand", np.int8),  # 1 or -1
            ("changed", np.float32),  # The fraction of bases, as a mean over the controls.
            ("conservation", np.float32),
            # The cheap score. Along the last axis, the real window comes before its controls.
            ("screen", np.float32, (tools, 1 + controls)),
            # Likewise the first tool's, of twice the columns around it. Most places have none.
            ("wide", np.float32, (1 + controls,)),
        ]
    )


class StrandedSpans(NamedTuple):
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
    """The ends and the strand at which a place scores best."""

    sequence: str
    start: int
    end: int
    strand: str
    score: float
    qvalue: float
    windows: int
    best_window: tuple[int, int]
    #: Its rows on `strand`, in the letters ACGUN-, the reference first.
    rows: tuple[str, ...]
    #: Their consensus structure in brackets, a character for each column.
    structure: str
    #: The share of all windows that are as conserved; 1 if it seems to code.
    conserved: float = 1
    #: That it is no false locus.
    probability: float = 1
    #: One of `RNA_CLASSES`, or empty if the tool tells none.
    likely_class: str = ""
    #: That it is true, and of that class.
    class_probability: float | None = None

    @property
    def place(self) -> tuple[str, tuple[int, int]]:
        return self.sequence, (self.start, self.end)

    @property
    def identity(self) -> float:
        """The share of the other rows' bases that are the reference's; NaN without any."""
        own, *others = self.rows
        same = [a == b for row in others for a, b in zip(own, row, strict=True) if b not in "N-"]
        return sum(same) / len(same) if same else math.nan


class Threshold(NamedTuple):
    """What a locus needs to be called."""

    #: The rank of the last locus called, or if there is none that of the best control.
    rank: float
    #: A locus's rank is its score, plus this times the rarity of its conservation.
    weight: float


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
    #: Those, and then the best that were not called.
    candidates: list[Locus]
    counts: ScanCounts
    threshold: Threshold
    #: The share of the informants' bases that differ from the reference's.
    divergence: float
    #: The first tool's `usual_scores`.
    usual_scores: Mapping[str, Sequence[float]]

    @property
    def best(self) -> list[Locus]:
        """The best few loci, whatever their q-values."""
        return self.candidates[:_BEST_LOCI]

    def slices(self) -> Iterator[tuple[StrandedSpans, Windows]]:
        """All windows with their places, a bounded number at a time."""
        for first in range(0, len(self.windows), _SLICE):
            part = np.array(self.windows[first : first + _SLICE])
            if isinstance(self.windows.base, mmap.mmap):
                self.windows.base.madvise(mmap.MADV_DONTNEED)  # Or every page read stays resident.
            numbers, sequence = np.unique(part["sequence"], return_inverse=True)
            names = [self.sequences[number] for number in numbers.tolist()]
            yield StrandedSpans(names, sequence, part["start"], part["end"], part["strand"]), part
