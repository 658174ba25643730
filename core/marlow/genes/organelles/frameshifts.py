"""Where a gene's match goes on in another frame, as after an indel of the assembly."""

from typing import Any

import numpy as np

from marlow.data.annotation import Interval
from marlow.genes.organelles.matches import Circle, Match, column_scores

#: The most bases by which two matches may be further apart, or nearer, than their columns are.
_SLACK = 14
#: An alignment may run so many codons past the frameshift.
_MARGIN = 15


def frameshift(circle: Circle, profile: Any, left: Match, right: Match) -> Interval | None:
    """The one or two bases to pass over, at the place that best restores the protein."""
    origins = left.places[-1] - 3 * left.columns[-1], right.places[0] - 3 * right.columns[0]
    gap = int(origins[1] - origins[0]) % 3
    if not gap or abs(origins[1] - origins[0]) > _SLACK:
        return None
    first = max(left.places[-_MARGIN:][0], left.places[0] + 3, right.opens - gap)
    last = min(right.places[min(_MARGIN, len(right.places) - 1)] - gap, left.closes)
    places = np.arange(first, last + 1, 3)
    if not len(places):
        return None
    bases = circle.strands[left.strand]
    before, after = (
        column_scores(
            profile,
            (places[:-1] + shift - origin) // 3,
            circle.code.translate(bases[first + shift : places[-1] + shift]),
        )
        for shift, origin in zip((0, gap), origins, strict=True)
    )
    best = int(places[np.append(0, np.cumsum(before - after)).argmax()])
    return best, best + gap
