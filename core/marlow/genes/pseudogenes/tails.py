"""The scar of retroposition: a poly(A) tail, and a copy of the target site at each end."""

import re
from collections import Counter
from itertools import pairwise
from math import log2

from marlow.data.annotation import Interval
from marlow.data.sequences import reverse_complement

#: The longest UTRs that are tried.
_BEFORE, _AFTER = 400, 2000
_TAIL = re.compile(rb"A{8,}")
#: More A's are no further surprise, as runs grow by slippage.
_LONGEST_TAIL = 14
#: A target site may take so many A's from the tail, or so many bases may part them.
_TAKEN, _BETWEEN = 5, 2
#: A longer repeat is of another kind.
_SHORTEST_SITE, _LONGEST_SITE = 8, 20
#: A tail and its site must be so unlikely, in bits.
_BITS = 33


def has_tail(letters: bytes, span: Interval, strand: str) -> bool:
    """Whether a run of A's follows this span, and what follows the run also precedes the span."""
    start, end = span
    if strand == "+":
        before, after = letters[max(start - _BEFORE, 0) : start], letters[end : end + _AFTER]
    else:
        flanks = letters[end : end + _BEFORE], letters[max(start - _AFTER, 0) : start]
        before, after = map(reverse_complement, flanks)
    before, after = before.upper(), after.upper()
    tails = list(_TAIL.finditer(after))
    for tail in tails:
        for first in range(tail.end() - _TAKEN, tail.end() + _BETWEEN + 1):
            last = first + _SHORTEST_SITE
            if last > len(after) or after[first:last] not in before:
                continue
            while last < len(after) and after[first : last + 1] in before:
                last += 1
            scar = after[max(tail.start(), tail.end() - _LONGEST_TAIL) : last]
            # Where runs of A's abound, more are tried, and each is less of a surprise.
            bits = _surprise(scar, before + after) - 2 * log2(len(tails))
            if last - first <= _LONGEST_SITE and bits >= _BITS:
                return True
    return False


def _surprise(word: bytes, around: bytes) -> float:
    """In bits, given each base before."""
    pairs, bases = Counter(pairwise(around)), Counter(around)
    return sum(log2(bases[pair[0]] / pairs[pair]) for pair in pairwise(word))
