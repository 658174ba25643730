"""The record of a genome's repeats: families, their copies, and whole LTR elements."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.data.intervals import Cover, Intervals

#: Classes, as RepeatMasker spells them.
UNCLASSED, SATELLITE, SIMPLE = "Unknown", "Satellite", "Simple_repeat"

#: A row for each copy, as there are millions. Intervals are zero-based and half-open.
COPY = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        # 1 or -1, and 0 if it is not known.
        ("strand", np.int8),
        # Its number among the families.
        ("family", np.int32),
        # The part of the consensus that it matches; both 0 if that is not known.
        ("first", np.int32),
        ("last", np.int32),
        ("score", np.int32),
        # The share of its aligned bases that differ from the consensus, or NaN.
        ("divergence", np.float32),
    ]
)
CopyTable: TypeAlias = NDArray[np.void]


class Family(NamedTuple):
    name: str
    #: The class, and after a slash any superfamily: "LTR/Gypsy".
    kind: str = UNCLASSED
    #: In upper case. Empty for a family whose copies were given as places.
    consensus: bytes = b""


def new_names(prefix: str, taken: Container[str]) -> Iterator[str]:
    """Numbered names for families, without those that a user's families have."""
    return (name for n in count(1) if (name := f"{prefix}{n}") not in taken)


class LtrElement(NamedTuple):
    """A retrotransposon that still has both of its terminal repeats."""

    seqid: str
    left: Interval
    right: Interval
    #: The length of the duplicated target site on each side, or 0.
    target_site: int
    #: Substitutions for each base between the two repeats, which were alike when it arrived.
    distance: float
    strand: Literal["+", "-", "."] = "."
    #: The number of the family that holds most of it, or -1.
    family: int = -1


@dataclass(frozen=True, eq=False)
class Repeats:
    families: Sequence[Family] = ()
    #: By sequence, and in the order of their starts.
    copies: Mapping[str, CopyTable] = field(default_factory=dict)
    elements: Sequence[LtrElement] = ()

    def covers(self, is_wanted: Callable[[Family], bool], apart: int = 0) -> dict[str, Cover]:
        """By sequence, the bases in copies of some families, with gaps up to `apart` closed."""
        wanted, found = np.array([is_wanted(each) for each in self.families], np.bool_), {}
        for name, table in self.copies.items():
            own = table[wanted[table["family"]]]
            wide = Intervals(own["start"], own["end"] + apart).merged()
            found[name] = Cover(wide.start, wide.end - apart)
        return found
