"""Choosing the blocks that lie on some sequences or ranges, such as `chr4:1-2,000,000`."""

import sys
from collections.abc import Iterable, Sequence

from marlow.data.places import region_of
from marlow.errors import file_error
from marlow.formats.sequence_names import some_names
from marlow.rna.alignment.blocks import Source


class Selection:
    """Without any place, it holds everything."""

    def __init__(self, places: Iterable[str] = ()) -> None:
        self._spans = {place: region_of(place) or (place, 0, sys.maxsize) for place in places}
        self.sequences = {name for name, _, _ in self._spans.values()}

    def holds(self, sequence: str, start: int, end: int) -> bool:
        return not self._spans or bool(self._touched(sequence, start, end))

    def require_met(self, sources: Sequence[Source]) -> None:
        """Read the files whole, and refuse a place that no block touches."""
        unmet, seen = set(self._spans), set()
        for source in sources:
            for _, sequence, start, end in source.placed(self.sequences):
                seen.add(sequence)
                unmet -= self._touched(sequence, start, end)
        if unmet:
            names = some_names(seen - {""})
            cause = f"no block lies within {some_names(unmet)}; its sequences are {names}"
            raise file_error(sources[0].path, None, cause)

    def _touched(self, sequence: str, start: int, end: int) -> set[str]:
        return {
            place
            for place, (name, left, right) in self._spans.items()
            if name == sequence and max(left, start) < min(right, end)
        }
