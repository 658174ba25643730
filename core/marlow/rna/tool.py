"""The plugin kind that scores alignments for RNA structure."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.errors import MarlowError
from marlow.plugin.base import Plugin
from marlow.rna.alignment.encoding import LONGEST_FOLD, Codes

RNA_CLASSES = ("miRNA precursor", "C/D snoRNA", "H/ACA snoRNA", "tRNA-like", "other")
_ROUNDING = 1e-4


class RnaTool(Plugin):
    """Scores alignments: the higher, the more structured."""

    kind: ClassVar[str] = "ncRNA tool"
    #: Blocks with fewer rows are reported as unscored, and never reach `score`.
    min_rows: ClassVar[int] = 1
    #: For a tool whose time grows steeply with the rows: deeper blocks are reported as unscored.
    deepest: ClassVar[int | None] = None

    max_columns: int = Field(
        default=500, ge=1, le=LONGEST_FOLD, description="Longer blocks are reported as unscored."
    )

    def takes(self, rows: int) -> bool:
        """Whether it scores alignments of this many rows."""
        return self.min_rows <= rows <= (self.deepest or rows)

    @abstractmethod
    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        """One score for each of a batch of shape (alignments, rows, columns); NaN if it has none.

        A batch may mix real alignments and controls, and a tool is not told which is which.
        Each score must depend on that alignment and its own seed alone, never on the rest of the
        batch. Several threads may call this at once.
        """

    def screen(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        """A cheap score, from which a scan decides which windows are worth `score`.

        It follows the rules of `score`, but may be on another scale.
        """
        return self.score(alignments, seeds)

    @property
    def has_screen(self) -> bool:
        return type(self).screen is not RnaTool.screen

    def classify(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64] | None:
        """For true loci of a scan, the probability of each of `RNA_CLASSES`, if it can tell.

        The shape is (alignments, classes), and a row of NaN means no class. An inverted repeat that
        is no RNA counts as `other`. It follows the rules of `score`.
        """
        return None

    def usual_scores(self) -> Mapping[str, Sequence[float]]:
        """For each class of RNA, a sample of the scores of families that the tool does not know.

        With them, a scan's report says what share of such RNAs it could have called.
        """
        return {}


def in_batches(
    judge: Callable[[Codes, Sequence[int]], NDArray[np.float64]], jobs: Sequence[tuple[Codes, int]]
) -> NDArray[np.float64]:
    """What `judge` makes of each alignment with its seed. Those of one shape share a call."""
    by_shape, found = defaultdict(list), dict[int, Any]()
    for number, (codes, _) in enumerate(jobs):
        by_shape[codes.shape].append(number)
    for numbers in by_shape.values():
        batch, seeds = zip(*(jobs[number] for number in numbers), strict=True)
        found.update(zip(numbers, judge(np.array(batch), list(seeds)), strict=True))
    return np.array([found[number] for number in range(len(jobs))], np.float64)


def checked_scores(
    tool: RnaTool, batch: Codes, seeds: Sequence[int], *, screen: bool = False
) -> NDArray[np.float64]:
    """What a tool's `score`, or its `screen`, makes of a batch."""
    scores = np.asarray((tool.screen if screen else tool.score)(batch, seeds))
    if scores.shape != (len(batch),):
        raise MarlowError(f"the ncRNA tool '{tool.name}' did not return one score per alignment")
    return scores


def checked_classes(tool: RnaTool, batch: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
    """What a tool's `classify` makes of a batch; NaN where it tells no class."""
    shape, given = (len(batch), len(RNA_CLASSES)), tool.classify(batch, seeds)
    found = np.full(shape, np.nan) if given is None else np.asarray(given, np.float64)
    if found.shape != shape or (found < 0).any() or (found.sum(axis=1) > 1 + _ROUNDING).any():
        raise MarlowError(f"the ncRNA tool '{tool.name}' did not return a probability per class")
    return found
