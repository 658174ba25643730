"""A genome with masks and blanks laid over it, which costs no second copy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from marlow.data.annotation import Interval, joined

#: By sequence, in order and apart.
Stretches: TypeAlias = Mapping[str, Sequence[Interval]]

#: Bases on each side of a stretch, for what begins in it and ends outside.
FLANK = 2000
_NONE = np.empty((0, 2), np.intp)


class Letters(Protocol):
    """Bytes, or what reads them from a file."""

    def __len__(self) -> int: ...
    def __getitem__(self, stretch: slice, /) -> bytes: ...


@dataclass(frozen=True, eq=False)
class Searched(Mapping[str, bytes]):
    """Sequences as gene finding sees them. A whole one is made when asked for, so ask for less."""

    sources: Mapping[str, Letters]
    #: Whether the sources' own lower case is a mask.
    cased: bool = True
    #: By sequence, stretches to show in lower case, and as unknown bases; in order, and apart.
    masks: Mapping[str, NDArray[np.intp]] = field(default_factory=dict)
    blanks: Mapping[str, NDArray[np.intp]] = field(default_factory=dict)
    #: Whether so little will be asked of it that the network reads each region by itself.
    piecemeal: bool = False
    _last: dict[str, bytes] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def of(genome: Mapping[str, bytes]) -> "Searched":
        return genome if isinstance(genome, Searched) else Searched(genome)

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    def __len__(self) -> int:
        return len(self.sources)

    def __contains__(self, name: object) -> bool:
        return name in self.sources

    def __getitem__(self, name: str) -> bytes:
        if (letters := self._last.get(name)) is None:
            self._last.clear()
            letters = self._last[name] = self.stretch(name, 0, self.length(name))
        return letters

    def length(self, name: str) -> int:
        return len(self.sources[name])

    @property
    def bases(self) -> int:
        return sum(map(self.length, self))

    def stretch(self, name: str, start: int, end: int) -> bytes:
        letters = self.sources[name][start:end]
        if not (self.cased or letters.isupper()):
            letters = letters.upper()
        masks, blanks = (
            _within(each.get(name, _NONE), start, end) for each in (self.masks, self.blanks)
        )
        if not (masks or blanks):
            return letters
        shown = bytearray(letters)
        for left, right in masks:
            shown[left:right] = shown[left:right].lower()
        for left, right in blanks:
            shown[left:right] = b"N" * (right - left)
        return bytes(shown)

    def around(self, stretches: Stretches) -> list[tuple[str, int, int]]:
        """Those that are of its sequences, with their flanks."""
        return [
            (name, max(start, 0), min(end, self.length(name)))
            for name in self
            for start, end in joined((a - FLANK, b + FLANK) for a, b in stretches.get(name, ()))
        ]

    def only(self, names: Iterable[str]) -> "Searched":
        return replace(self, sources={name: self.sources[name] for name in names})

    def masked(self, spans: Mapping[str, ArrayLike]) -> "Searched":
        """With these stretches in lower case too."""
        masks = dict(self.masks)
        for name, more in spans.items():
            every = np.vstack([masks.get(name, _NONE), np.array(more, np.intp).reshape(-1, 2)])
            # Sorted apart, the ends cover the same bases as before, and can be searched.
            masks[name] = np.sort(every, axis=0)
        return replace(self, masks=masks)


def _within(spans: NDArray[np.intp], start: int, end: int) -> list[list[int]]:
    near = spans[spans[:, 1].searchsorted(start, "right") : spans[:, 0].searchsorted(end)]
    found: list[list[int]] = (near.clip(start, end) - start).tolist()
    return found
