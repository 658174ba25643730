"""Evidence of compensatory mutations in alignments. Codes 0 to 3 are ACGU; no other code pairs."""

import numpy as np

from libc.math cimport log10
from libc.stdint cimport int64_t, uint8_t


cdef inline bint can_pair(uint8_t left, uint8_t right) noexcept nogil:
    """AU and CG sum to 3, and GU to 5."""
    return (left | right) < 4 and (left + right == 3 or left + right == 5)


cdef inline bint all_pair(
    const uint8_t* codes, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t i, Py_ssize_t j
) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(rows):
        if not can_pair(codes[row * columns + i], codes[row * columns + j]):
            return False
    return True


cdef inline bint compensates(
    const uint8_t* codes, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t i, Py_ssize_t j
) noexcept nogil:
    """Whether some two rows differ in both columns."""
    cdef Py_ssize_t one, other
    for one in range(1, rows):
        for other in range(one):
            if (
                codes[one * columns + i] != codes[other * columns + i]
                and codes[one * columns + j] != codes[other * columns + j]
            ):
                return True
    return False


cdef inline bint in_stem(
    const uint8_t* codes, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t i, Py_ssize_t j,
    Py_ssize_t min_stem, Py_ssize_t min_loop,
) noexcept nogil:
    """Whether enough pairs stack on a pair, outside and inside it."""
    cdef Py_ssize_t length = 1, step = 1
    while length < min_stem and i >= step and j + step < columns:
        if not all_pair(codes, rows, columns, i - step, j + step):
            break
        length += 1
        step += 1
    step = 1
    while length < min_stem and j - i - 2 * step > min_loop:
        if not all_pair(codes, rows, columns, i + step, j - step):
            break
        length += 1
        step += 1
    return length >= min_stem


def compensatory_counts(
    const uint8_t[:, :, ::1] alignments, Py_ssize_t min_stem, Py_ssize_t min_loop
):
    cdef Py_ssize_t rows = alignments.shape[1], columns = alignments.shape[2]
    cdef Py_ssize_t index, row, found, first, second, i, j
    cdef const uint8_t* codes
    result = np.zeros(alignments.shape[0], np.int64)
    if min_loop < 0:
        raise ValueError("the shortest loop cannot be negative")
    if rows == 0 or columns == 0:
        return result
    cdef int64_t[::1] counts = result
    cdef Py_ssize_t[::1] variable = np.empty(columns, np.intp)
    with nogil:
        for index in range(alignments.shape[0]):
            codes = &alignments[index, 0, 0]
            # Only variable columns can compensate, and most columns are not.
            found = 0
            for i in range(columns):
                for row in range(1, rows):
                    if codes[row * columns + i] != codes[i]:
                        variable[found] = i
                        found += 1
                        break
            for second in range(found):
                for first in range(second):
                    i, j = variable[first], variable[second]
                    counts[index] += (
                        j - i > min_loop
                        and all_pair(codes, rows, columns, i, j)
                        and compensates(codes, rows, columns, i, j)
                        and in_stem(codes, rows, columns, i, j, min_stem, min_loop)
                    )
    return result


def window_surprises(
    const uint8_t[:, ::1] alignment, const int64_t[:, ::1] centres, Py_ssize_t flank
):
    cdef Py_ssize_t rows = alignment.shape[0], columns = alignment.shape[1]
    cdef Py_ssize_t index, step, i, j, row, count, trials, present, observed, seen
    cdef uint8_t left, right
    cdef double lefts[4]
    cdef double rights[4]
    cdef double chance, tail
    if centres.shape[1] != 2 or flank < 0:
        raise ValueError("expected pairs of columns, and a flank that is not negative")
    if centres.shape[0] and not 0 <= np.min(centres) <= np.max(centres) < columns:
        raise ValueError("a centre lies outside the alignment")
    flank = min(flank, columns)
    result = np.zeros(centres.shape[0])
    cdef double[::1] surprises = result
    # The distribution of the number of complementary pairs, grown by one trial at a time.
    cdef double[::1] mass = np.empty(rows * (2 * flank + 1) + 1)
    with nogil:
        for index in range(centres.shape[0]):
            mass[0], trials, observed = 1, 0, 0
            for step in range(-flank, flank + 1):
                i, j = centres[index, 0] + step, centres[index, 1] - step
                if not 0 <= i < j < columns:
                    continue
                present = seen = 0
                for left in range(4):
                    lefts[left] = rights[left] = 0
                for row in range(rows):
                    left, right = alignment[row, i], alignment[row, j]
                    if (left | right) < 4:
                        lefts[left] += 1
                        rights[right] += 1
                        present += 1
                        seen += can_pair(left, right)
                chance = 0
                for left in range(4):
                    for right in range(4):
                        chance += can_pair(left, right) * lefts[left] * rights[right]
                # A certain outcome is no evidence.
                if chance == 0 or chance == present * present:
                    continue
                chance /= present * present
                observed += seen
                for row in range(present):
                    trials += 1
                    mass[trials] = 0
                    for count in range(trials, 0, -1):
                        mass[count] = mass[count] * (1 - chance) + mass[count - 1] * chance
                    mass[0] *= 1 - chance
            tail = 0
            for count in range(observed, trials + 1):
                tail += mass[count]
            if observed and tail < 1:
                surprises[index] = -log10(max(tail, 1e-300))
    return result
