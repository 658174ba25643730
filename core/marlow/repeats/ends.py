"""The class of a transposon that codes for nothing, from its two ends."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from marlow.data.repeats import UNCLASSED
from marlow.data.sequences import UNKNOWN, base_sets, coded, reverse_complement

#: The bases of each end that are compared, and how far inside an inverted repeat may begin.
END, RAGGED = 64, 24
#: In bits: what an inverted repeat must score, and what a mismatch in it costs.
INVERTED_BITS, _MISMATCH = 20, 2.5
#: How the inverted repeats of a superfamily begin, after any palindromic target site.
_TERMINI = {
    "DNA/CMC-EnSpm": re.compile(rb".{0,3}CACT[AG]"),
    "DNA/TcMar": re.compile(rb".{0,4}CT[AC][CT][CT]TC[CT]|(.?TA)?CAGT"),
    "DNA/PiggyBac": re.compile(rb".?TTAACC[CT]"),
    "DNA/hAT": re.compile(rb".?[CT]AG[AGT][GC].TG"),
    "DNA/PIF-Harbinger": re.compile(rb"(.?T.A)?G[AG]GC[AC]|.{0,3}GG.{3,4}TGTTT"),
}
_HELITRON_START, _HELITRON_END = re.compile(rb".{0,5}TC"), re.compile(rb"(.{40})CT[AG]G.{0,5}$")
#: The stem of the hairpin before a Helitron's end, in pairs, and how many of those are G with C.
_STEM, _STRONG_PAIRS = 6, 4

SHORTEST_SINE, LONGEST_SINE = 80, 700
#: Boxes A and B of polymerase III's promoter, and the bits that they must score together.
_TRNA_BOXES, _7SL_BOXES = (b"TRGCNYAGTNGG", b"GGTTCGANTCC"), (b"GGTGGCTCACGCCTGTA", b"GAGTTCGAGACC")
_TRNA_BITS, _7SL_BITS = 22, 30
#: Box B begins so many bases after box A, and both lie within the head.
_BOX_DISTANCES, _HEAD = range(30, 76), 180
_TAIL = re.compile(rb"A{7}|(?:AA[ACT]{1,2}){4}")


def classes_by_ends(sequences: Sequence[bytes]) -> list[tuple[str, int]]:
    """The kind of each, and its strand or 0."""
    sequences = [letters.upper() for letters in sequences]
    classed = []
    for letters, terminus in zip(sequences, _inverted_repeats(sequences), strict=True):
        strands = ((1, letters), (-1, reverse_complement(letters)))
        found = [("SINE", strand) for strand, bases in strands if _is_sine(bases)]
        if terminus:
            found += [(kind, 0) for kind, start in _TERMINI.items() if start.match(terminus)]
            found.append(("DNA", 0))
        found += [("RC/Helitron", strand) for strand, bases in strands if _is_helitron(bases)]
        classed.append(found[0] if found else (UNCLASSED, 0))
    return classed


def _inverted_repeats(sequences: Sequence[bytes]) -> list[bytes]:
    """The first bases of each one's terminal inverted repeat; empty if it has none."""
    halves = [(letters, min(END, len(letters) // 2)) for letters in sequences]
    lefts = [letters[:n].ljust(END, b"N") for letters, n in halves]
    rights = [reverse_complement(letters[-n:])[:n].ljust(END, b"N") for letters, n in halves]
    left, right = (coded(b"".join(ends)).reshape(-1, END) for ends in (lefts, rights))
    bits = _surprise(left)
    # The best ungapped match that ends at each base of the right end, and where it began.
    scores = np.full((len(left), END + 1), -np.inf, np.float32)
    starts = np.zeros(scores.shape, np.int8)
    best, first = np.zeros(len(left), np.float32), np.zeros(len(left), np.int8)
    for at in range(END):
        if at < RAGGED:
            afresh = (scores <= 0) & (np.arange(END + 1) < RAGGED)
            scores[afresh], starts[afresh] = 0, at
        gains = np.where(left[:, at, None] == right, bits[:, at, None], -_MISMATCH)
        scores[:, 1:], starts[:, 1:] = scores[:, :-1] + gains, starts[:, :-1]
        scores[:, 0] = -np.inf
        top = np.arange(len(left)), scores.argmax(axis=1)
        first = np.where(scores[top] > best, starts[top], first)
        best = np.maximum(best, scores[top])
    return [
        end[at:] if score >= INVERTED_BITS else b""
        for end, at, score in zip(lefts, first.tolist(), best.tolist(), strict=True)
    ]


def _surprise(ends: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The bits that a match of each base earns: fewer if it is common, none in a simple repeat."""
    counts = np.stack([(ends == base).sum(axis=1) for base in range(UNKNOWN + 1)], axis=1)
    shares = (counts + 8) / (counts[:, :UNKNOWN].sum(axis=1, keepdims=True) + 32)
    bits: NDArray[np.float32] = np.take_along_axis(-np.log2(shares, dtype=np.float32), ends, axis=1)
    for period in (1, 2, 3, 4):
        again = sliding_window_view(ends[:, period:] == ends[:, :-period], 4, axis=1).all(axis=2)
        bits[:, period + 3 :][again] = 0
    bits[ends == UNKNOWN] = 0
    return bits


def _is_helitron(letters: bytes) -> bool:
    """Whether it runs from TC to CTRG, with a strong hairpin shortly before that."""
    end = _HELITRON_START.match(letters) and _HELITRON_END.search(letters[-50:])
    if not end:
        return False
    stems = ((at + _STEM, end[1][at : at + _STEM]) for at in range(len(end[1]) - 2 * _STEM))
    return any(
        stem.count(b"G") + stem.count(b"C") >= _STRONG_PAIRS
        and reverse_complement(stem) in end[1][after + 2 : after + _STEM + 8]
        for after, stem in stems
    )


def _is_sine(letters: bytes) -> bool:
    """A tRNA's promoter needs a tail, or it may be a tRNA gene. 7SL's, as in Alu, does not."""
    if not SHORTEST_SINE <= len(letters) <= LONGEST_SINE:
        return False
    head = coded(letters[:_HEAD].ljust(_HEAD, b"N"))
    if _TAIL.search(letters[-40:]) and _has_promoter(head, _TRNA_BOXES, _TRNA_BITS):
        return True
    return _has_promoter(head, _7SL_BOXES, _7SL_BITS)


def _has_promoter(head: NDArray[np.uint8], boxes: tuple[bytes, bytes], bits: float) -> bool:
    a, b = (
        weights[columns, head[places]].sum(axis=1) for weights, columns, places in map(_box, boxes)
    )
    if a.max() + b.max() < bits:
        return False
    return any((a[: len(b) - gap] + b[gap:]).max() >= bits for gap in _BOX_DISTANCES)


@cache
def _box(pattern: bytes) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.intp]]:
    """Each column's bits for each base, the columns, and all their places in a head."""
    allowed = base_sets(pattern)[:, None] >> np.arange(UNKNOWN + 1) & 1
    chances = 0.85 * allowed / allowed.sum(axis=1, keepdims=True) + 0.15 / 4
    columns = np.arange(len(pattern))
    return np.log2(4 * chances), columns, np.arange(_HEAD - len(pattern) + 1)[:, None] + columns
