"""Loops over the ascending pieces of a CDS, which the reader runs for every transcript."""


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


def bases_in(list pieces):
    cdef long long start, end, bases = 0
    for start, end in pieces:
        bases += end - start
    return bases
