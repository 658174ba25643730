"""A tRNA's anticodon and intron, from its alignment to Rfam's model."""

import re
from itertools import product
from typing import NamedTuple

from marlow.data.annotation import Interval
from marlow.rna.homology.hits import Hit

#: The model's columns: all of them, and those at which its anticodon arm begins and ends.
_COLUMNS, _ARM_START, _ARM_END = 71, 25, 42
#: The arm's bases, and the places in it of the anticodon and of an intron (after base 37).
_ARM, _ANTICODON, _INTRON = 17, 7, 11
_SHORTEST_INTRON = 5
_PAIRS = {"AT": 2, "TA": 2, "GC": 2, "CG": 2, "GT": 1, "TG": 1}
#: What an arm must score: five pairs are 10, and the loop's usual bases 6.
_SOUND_ARM = 8


class Arm(NamedTuple):
    """Counted from the tRNA's 5' end."""

    anticodon: int
    intron: Interval | None = None


def anticodon_arm(hit: Hit, bases: str, spliced: bool) -> Arm | None:
    """None if it has no sound one. Without `spliced`, no intron is looked for."""
    if hit.family.name == "tRNA-Sec":
        loop = re.compile("[CT]TTCA[AG]").search(bases, 28, 50)
        return Arm(loop.start() + 2) if loop else None
    if named := re.search(r"^mt-tRNA-([ACGT]{3})_", hit.family.name):
        # Such a tRNA may lack its D arm, so the anticodon can come early.
        loops = re.compile(f"(?={named[1]})").finditer(bases, 15, len(bases) - _ARM)
        starts = [each.start() - _ANTICODON for each in loops]
        best = max(starts, key=lambda at: _score(bases[at : at + _ARM]), default=None)
        return None if best is None else Arm(best + _ANTICODON)
    offsets = hit.aligned[1] - hit.start if hit.strand == "+" else hit.end - 1 - hit.aligned[1]
    places = dict(zip(hit.aligned[0].tolist(), offsets.tolist(), strict=True))
    before = max((column for column in places if column <= _ARM_START), default=None)
    after = min((column for column in places if column >= _ARM_END - 1), default=None)
    if hit.family.columns != _COLUMNS or before is None or after is None:
        return None
    start, end = places[before] + _ARM_START - before, places[after] + _ARM_END - after
    # The model knows no introns, and may align a stem a little amiss beside one.
    arms = [(start + shift, start + shift + _ARM, 2 * abs(shift)) for shift in range(-2, 3)]
    if end - start >= _ARM + _SHORTEST_INTRON:
        arms = [(left, right, cost + 4) for left, right, cost in arms] + [
            (start + left, end + right, abs(left) + min(abs(right), 3))
            for left, right in product(range(-2, 3), range(-12, 13))
            if spliced and end + right - start - left >= _ARM + _SHORTEST_INTRON
        ]
    scored = [
        (
            _score(bases[left : left + _INTRON] + bases[right - _ARM + _INTRON : right]) - cost,
            left,
            right,
        )
        for left, right, cost in arms
        if left >= 0 and right <= len(bases)
    ]
    score, left, right = max(scored, default=(0, 0, 0))
    if score < _SOUND_ARM:
        return None
    intron = left + _INTRON, right - _ARM + _INTRON
    return Arm(left + _ANTICODON, intron if right - left > _ARM else None)


def _score(arm: str) -> int:
    stem = sum(_PAIRS.get(arm[n] + arm[-1 - n], -1) for n in range(5))
    return stem + (arm[5] in "CT") + 3 * (arm[6] == "T") + 2 * (arm[10] in "AG")
