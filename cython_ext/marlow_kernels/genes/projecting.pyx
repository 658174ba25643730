"""Laying a row of an alignment along the reference. Letters are coded as in `Informants`."""

from libc.math cimport log2

cdef enum:
    UNKNOWN = 4
    GAP = 5
    LONGEST_INSERTION = 127
    BEST_RANK = 63


def overlay(
    const unsigned char[::1] reference, const unsigned char[::1] row, unsigned short[::1] cells
):
    cdef Py_ssize_t i, at = -1, score = 0, bases = 0, columns = reference.shape[0]
    cdef int rank
    cdef bint taken = False
    if row.shape[0] != columns:
        raise ValueError("the rows differ in length")
    with nogil:
        for i in range(columns):
            bases += reference[i] != GAP
            if reference[i] < UNKNOWN and row[i] < UNKNOWN:
                score += 1 if reference[i] == row[i] else -1
    if bases != cells.shape[0]:
        raise ValueError("there must be a cell for each base of the reference")
    rank = min(<int>(1 + 4 * log2(max(score, 1))), BEST_RANK)
    with nogil:
        for i in range(columns):
            if reference[i] != GAP:
                at += 1
                taken = rank > cells[at] >> 10
                if taken:
                    cells[at] = rank << 10 | row[i]
            elif taken and row[i] != GAP and at + 1 < bases:
                if (cells[at] >> 3 & LONGEST_INSERTION) == LONGEST_INSERTION:
                    cells[at] -= 2 << 3
                else:
                    cells[at] += 1 << 3
