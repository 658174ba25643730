"""Loops over the pieces of a transcript, which readers and writers run for every one.

They make Python objects, so they hold the GIL.
"""

from itertools import pairwise


def joined(spans, long long apart=1):
    cdef list found = []
    cdef long long start, end, reach = 0
    cdef tuple last = None
    for span in sorted(spans):
        start, end = span
        if last is None or start - reach >= apart:
            last, reach = tuple(span), end
            found.append(last)
        elif end > reach:
            last, reach = (last[0], end), end
            found[len(found) - 1] = last
    return found


def hull(spans):
    cdef long long start, end, left, right
    if not spans:
        raise ValueError("expected at least one span")
    left, right = spans[0]
    for start, end in spans:
        left, right = min(left, start), max(right, end)
    return left, right


def between(exons):
    return [(left[1], right[0]) for left, right in pairwise(exons)]


def along(spans, strand):
    cdef list path = [(start, end, strand) for start, end in spans]
    if strand == "-":
        path.reverse()
    return path


def phases(path, long long first):
    cdef list found = []
    cdef long long start, end
    for piece in path:
        found.append((piece, first))
        start, end, _ = piece
        first = (first + start - end) % 3
        first += 3 * (first < 0)
    return found


def outside(exons, cds):
    if not cds:
        return tuple(exons)
    left, right = cds[0][0], cds[len(cds) - 1][1]
    cdef list before = [], after = []
    for start, end in exons:
        if start < left:
            before.append((start, min(end, left)))
        if end > right:
            after.append((max(start, right), end))
    return tuple(before + after)


def part_of(path, long long first, long long last):
    cdef list pieces = []
    cdef long long start, end, low, high, before = 0
    for start, end, strand in path:
        low, high = max(first - before, 0), min(last - before, end - start)
        if low < high and strand == "-":
            pieces.append((end - high, end - low, strand))
        elif low < high:
            pieces.append((start + low, start + high, strand))
        before += end - start
    return pieces


def unbroken(list pieces):
    cdef list whole = []
    cdef tuple piece, last = None
    for piece in pieces:
        last = (whole.pop()[0], piece[1]) if whole and piece[0] == last[1] else piece
        whole.append(last)
    return tuple(whole)


def short_gaps(pieces, long long shortest):
    cdef list gaps = []
    cdef long long start, end, before = -1
    for start, end in pieces:
        if before >= 0 and start - before < shortest:
            gaps.append((before, start))
        before = end
    return gaps


def length_of(pieces):
    cdef long long start, end, bases = 0
    for start, end in pieces:
        bases += end - start
    return bases
