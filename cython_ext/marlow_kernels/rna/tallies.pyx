"""Counts of the columns and words of pairs of rows."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t

cdef enum:
    UNKNOWN = 4
    GAP = 5
    WORD = 5
    WORDS = 1 << 2 * WORD

cdef struct Tally:
    int32_t dinucleotides[16]
    int32_t columns, aligned, same, words, repeated


def tallies(const uint8_t[:, :, ::1] pairs):
    if pairs.shape[1] != 2:
        raise ValueError("expected pairs of rows")
    result = np.zeros((pairs.shape[0], sizeof(Tally) // sizeof(int32_t)), np.int32)
    cdef int32_t[:, ::1] found = result
    # The last pair that had each word, which spares clearing this for each.
    cdef Py_ssize_t[::1] last = np.full(WORDS, -1, np.intp)
    cdef Py_ssize_t index, row, column, run, word
    cdef uint8_t one, other
    cdef Tally* tally
    with nogil:
        for index in range(pairs.shape[0]):
            tally = <Tally*> &found[index, 0]
            for column in range(pairs.shape[2]):
                one, other = pairs[index, 0, column], pairs[index, 1, column]
                tally.columns += one != GAP or other != GAP
                tally.aligned += one < UNKNOWN and other < UNKNOWN
                tally.same += one < UNKNOWN and one == other
            for row in range(2):
                run = word = 0
                for column in range(pairs.shape[2]):
                    one = pairs[index, row, column]
                    if one >= UNKNOWN:
                        run *= one == GAP
                        continue
                    run, word = run + 1, (word << 2 | one) & WORDS - 1
                    tally.dinucleotides[word & 15] += run > 1
                    if row == 0 and run >= WORD:
                        tally.words += 1
                        tally.repeated += last[word] == index
                        last[word] = index
    return result
