"""Classes for the families that are parts of one element, as their copies lie side by side."""

from collections import Counter

import numpy as np

from marlow.data.repeats import UNCLASSED, Family, Repeats
from marlow.formats.repeats.kinds import has_superfamily, standard_kind

#: Two copies are side by side if no more bases part them.
_APART = 100
#: Two families are of one element if so many of the one's copies lie beside the other's, in one
#: orientation, this share of them, and so many times what chance would give.
_TIMES, _SHARE, _OVER_CHANCE = 3, 0.1, 5


def with_neighbours_classes(repeats: Repeats, given: int) -> list[Family]:
    """Such as a terminal repeat, from the genes between. The first families were `given`."""
    copies, links = np.zeros(len(repeats.families)), Counter[tuple[int, int, int]]()
    for table in repeats.copies.values():
        family, strand = table["family"], table["strand"]
        copies += np.bincount(family, minlength=len(copies))
        [left] = np.nonzero(table["start"][1:] - table["end"][:-1] <= _APART)
        for one, other in (left, left + 1), (left + 1, left):
            columns = family[one], family[other], strand[one] * strand[other]
            links.update(zip(*(each.tolist() for each in columns), strict=True))
    ends = np.zeros(len(copies))
    for (ours, _, _), times in links.items():
        ends[ours] += times
    by_chance = ends / max(2 * ends.sum(), 1)
    strong = sorted(
        (-times / copies[ours], ours, theirs)
        for (ours, theirs, _), times in links.items()
        if ours >= given and times >= max(_TIMES, _SHARE * copies[ours])
        if times >= _OVER_CHANCE * ends[ours] * by_chance[theirs]
    )
    kinds, changed = [standard_kind(each.kind) for each in repeats.families], True
    while changed:
        before = kinds.copy()
        for _, ours, theirs in strong:
            if is_vaguer(kinds[ours], before[theirs]):
                kinds[ours] = before[theirs]
        changed = kinds != before
    own = zip(repeats.families[given:], kinds[given:], strict=True)
    return [*repeats.families[:given], *(each._replace(kind=kind) for each, kind in own)]


def is_vaguer(kind: str, other: str) -> bool:
    """Whether the other is a superfamily that it could be of."""
    return has_superfamily(other) and (kind == UNCLASSED or other.startswith(f"{kind}/"))
