"""The inside algorithm of an unambiguous grammar of RNA secondary structures.

For the columns i to j, with u the weight of an unpaired column in an interior or multiple loop:

    paired[i, j]  = odds[i, j] * (stack * paired[i+1, j-1] + hairpin(j - i - 1)
                                  + interior * flanked[i+1, j-1] + multiple * several[i+1, j-1])
    leading[i, j] = paired[i, j] + u * leading[i, j-1]            one stem, which starts at i
    flanked[i, j] = u * (leading[i, j-1] + single[i+1, j])        one stem and an unpaired column
    single[i, j]  = paired[i, j] + flanked[i, j]
    several[i, j] = branch * sum over k of (single[i, k-1] + several[i, k-1]) * leading[k, j]
    outer[i]      = (1 - stem) * outer[i+1] + stem * sum over j of paired[i, j] * outer[j+1]

Only `leading` is needed beyond the next row, so the others keep a row or two.
"""

from libc.math cimport NAN, isfinite, logl
from libc.stdlib cimport calloc, free

ctypedef long double wide

ctypedef fused real:
    double
    wide

cdef struct Weights:
    double stem, stack, hairpin, hairpin_column, interior, multiple, branch, loop_column

cdef enum:
    MIN_HAIRPIN = 3


def structure_log_sum(const Py_ssize_t[::1] kinds, const double[:, ::1] odds, Weights weights):
    cdef Py_ssize_t n = kinds.shape[0], i
    cdef double total
    for i in range(n):
        if not 0 <= kinds[i] < min(odds.shape[0], odds.shape[1]):
            raise ValueError("a kind of column is missing from the odds")
    with nogil:
        total = _inside[double](kinds, odds, weights, 0)
        if not isfinite(total):
            # Slower, but long or deep alignments need the wider exponent.
            total = _inside[wide](kinds, odds, weights, 0)
    return total if isfinite(total) else NAN


cdef double _inside(
    const Py_ssize_t[::1] kinds, const double[:, ::1] odds, Weights w, real zero
) except? -1 nogil:
    cdef Py_ssize_t n = kinds.shape[0], width = n + 1, i, j, k
    cdef real* leading = <real*> calloc(width * (width + 5), sizeof(real))
    if leading == NULL:
        raise MemoryError
    cdef real* single = leading + width * width
    cdef real* several = single + width
    cdef real* outer = several + width
    # What a pair may enclose, apart from a hairpin loop: in this row and in the row below.
    cdef real* content = outer + width
    cdef real* below = content + width
    cdef real* row
    cdef real* later
    cdef const double* partners
    cdef real hairpin, closed, flanked, left, started

    outer[n] = 1
    for i in range(n - 1, -1, -1):
        row = leading + i * width
        partners = &odds[kinds[i], 0]
        hairpin = w.hairpin
        started = zero
        for j in range(i, n):
            several[j] = zero
        for j in range(i + MIN_HAIRPIN + 1, n):
            closed = partners[kinds[j]] * (below[j - 1] + hairpin)
            hairpin *= w.hairpin_column
            flanked = w.loop_column * (row[j - 1] + single[j])
            row[j] = closed + w.loop_column * row[j - 1]
            single[j] = closed + flanked
            content[j] = w.stack * closed + w.interior * flanked + w.multiple * several[j]
            started += closed * outer[j + 1]
            # Pushed forward, not gathered, so that the loop vectorises without reordering a sum.
            left = w.branch * (single[j] + several[j])
            later = leading + (j + 1) * width
            for k in range(j + MIN_HAIRPIN + 2, n):
                several[k] += left * later[k]
        outer[i] = (1 - w.stem) * outer[i + 1] + w.stem * started
        content, below = below, content

    cdef double total = logl(outer[0])
    free(leading)
    return total
