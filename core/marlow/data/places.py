"""Places on a genome as people type them, and finding what lies at one."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from marlow.data.cds_exceptions import Interval

_REGION = re.compile(r"(.+):(\d[\d,]{0,20})(?:-|\.\.)(\d[\d,]{0,20})")


def region_of(text: str) -> tuple[str, int, int] | None:
    """What SEQ:START-END means, zero-based and half-open. None for any other text."""
    if not (found := _REGION.fullmatch(text.strip())):
        return None
    first, last = (int(each.replace(",", "")) for each in found.groups()[1:])
    return found[1], first - 1, last


class PlaceIndex:
    """For single look-ups among spans. To join many with many, `Intervals` is quicker."""

    def __init__(self, places: Iterable[tuple[str, Interval]]) -> None:
        spans = defaultdict[str, list[tuple[int, int, int]]](list)
        for number, (seqid, span) in enumerate(places):
            spans[seqid].append((*span, number))
        self._spans = {seqid: sorted(each) for seqid, each in spans.items()}
        #: How far any span so far has reached.
        self._reach = {
            seqid: list(accumulate((end for _, end, _ in each), max))
            for seqid, each in self._spans.items()
        }

    def __contains__(self, seqid: str) -> bool:
        return seqid in self._spans

    def overlapping(self, seqid: str, start: int, end: int) -> list[int]:
        """The numbers of those that share a base with this stretch, by their starts."""
        spans = self._spans.get(seqid, [])
        near = spans[bisect_right(self._reach.get(seqid, []), start) : bisect_left(spans, (end,))]
        return [number for _, last, number in near if start < min(last, end)]
