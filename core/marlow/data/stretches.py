"""Stretches of sequences, and what they leave free."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping

from marlow.data.annotation import Interval, joined


class Footprint:
    """The bases that some spans cover, for asking about one gene at a time."""

    def __init__(self, spans: Iterable[tuple[str, Interval]]) -> None:
        groups = defaultdict(list)
        for name, span in spans:
            groups[name].append(span)
        self._spans = {name: joined(each) for name, each in groups.items()}

    @classmethod
    def of(cls, stretches: Mapping[str, Iterable[Interval]]) -> "Footprint":
        return cls((name, span) for name, spans in stretches.items() for span in spans)

    def gaps(self, name: str, start: int, end: int) -> list[Interval]:
        """The parts of a stretch that they leave free."""
        spans, free = self._spans.get(name, []), []
        row = bisect_right(spans, start, key=lambda span: span[1])
        while row < len(spans) and spans[row][0] < end:
            free.append((start, spans[row][0]))
            start, row = spans[row][1], row + 1
        return [(a, b) for a, b in (*free, (start, end)) if a < b]

    def touch(self, name: str, span: Interval) -> bool:
        return self.gaps(name, *span) != [span]
