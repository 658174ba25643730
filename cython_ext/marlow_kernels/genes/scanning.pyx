"""Single passes along a strand. Bases are 0 to 3 for ACGT and 4 for unknown."""

import numpy as np

from libc.math cimport sqrt

cdef enum:
    LONGEST_WORD = 14  # A word and one more base must fit an int.
    FARTHEST = 1 << 30


def kmers(const unsigned char[::1] bases, int k):
    if not 1 <= k <= LONGEST_WORD:
        raise ValueError(f"a word has from 1 to {LONGEST_WORD} bases, not {k}")
    cdef int[::1] index = np.empty(bases.shape[0], np.int32)
    cdef int unknown = 1 << 2 * k, word = 0
    cdef Py_ssize_t i, known_from = k - 1
    with nogil:
        for i in range(bases.shape[0]):
            word = (word << 2 | bases[i] & 3) & (unknown - 1)
            if bases[i] > 3:
                known_from = i + k
            index[i] = word if i >= known_from else unknown
    return np.asarray(index)


def find_words(const int[::1] words, const unsigned char[::1] wanted):
    cdef Py_ssize_t[::1] found = np.empty(words.shape[0] + 1, np.intp)
    cdef Py_ssize_t i, count = 0
    with nogil:
        for i in range(words.shape[0]):
            found[count] = i
            count += wanted[words[i]]
    return np.asarray(found)[:count].copy()


def matrix_scores(const int[::1] words, const Py_ssize_t[::1] first, const float[:, ::1] matrix):
    cdef float[::1] scores = np.empty(first.shape[0], np.float32)
    cdef Py_ssize_t i, j, at, last = words.shape[0] - 1, width = matrix.shape[0]
    cdef size_t word
    cdef float total
    cdef bint inside
    if last < 0 and first.shape[0]:
        raise ValueError("there are no words to score")
    with nogil:
        for i in range(first.shape[0]):
            total = 0
            at = min(first[i], last)
            inside = 0 <= at <= last - width
            for j in range(width):
                word = words[at + j if inside else min(max(at + j, 0), last)]
                if word >= <size_t>matrix.shape[1]:
                    raise ValueError("a word is missing from the matrix")
                total += matrix[j, word]
            scores[i] = total
    return np.asarray(scores)


def add_track(float[::1] total, const float[::1] values, float weight):
    cdef Py_ssize_t i
    if values.shape[0] != total.shape[0]:
        raise ValueError("expected a value for each base")
    with nogil:
        for i in range(total.shape[0]):
            total[i] += weight * values[i]


cdef struct Sums:
    double exon0, exon1, exon2  # for an exon that is now in this phase
    double intron


cdef inline Sums extended(
    Sums sums, double first, double second, double third, double intron
) noexcept nogil:
    """An exon in phase p after a base was in phase p - 1 before it."""
    return Sums(sums.exon2 + third, sums.exon0 + first, sums.exon1 + second, sums.intron + intron)


def add_prefix_sums(
    const float[:, ::1] tracks,
    const float[::1] opposite_intergenic,
    const Py_ssize_t[:] order,
    const Py_ssize_t[::1] position,
    const unsigned char[::1] role,
    const double[:, ::1] signs,
    double[:, ::1] total,
):
    cdef Py_ssize_t n = tracks.shape[1], i = 0, k, site
    cdef Sums sums = Sums(0, 0, 0, 0)
    cdef double background, exon, intron
    with nogil:
        for k in range(order.shape[0]):
            site = order[k]
            while i < position[site]:
                background = 0.5 * (tracks[4, i] + opposite_intergenic[n - 1 - i])
                sums = extended(
                    sums,
                    tracks[0, i] - background,
                    tracks[1, i] - background,
                    tracks[2, i] - background,
                    tracks[3, i] - background,
                )
                i += 1
            exon, intron = signs[role[site], 0], signs[role[site], 1] * sums.intron
            total[site, 0] += exon * sums.exon0 + intron
            total[site, 1] += exon * sums.exon1 + intron
            total[site, 2] += exon * sums.exon2 + intron


def add_lookup(float[::1] total, const float[::1] table, const int[::1] index):
    cdef Py_ssize_t i
    cdef unsigned int last = table.shape[0] - 1
    if index.shape[0] != total.shape[0] or not table.shape[0]:
        raise ValueError("expected a table that is not empty, and an index for each base")
    with nogil:
        for i in range(total.shape[0]):
            total[i] += table[min(<unsigned int>index[i], last)]


def word_sums(const int[::1] words, const float[:, ::1] table):
    cdef double[:, ::1] sums = np.empty((words.shape[0] + 1, 4))
    cdef Py_ssize_t i
    cdef const float* row
    cdef Sums running = Sums(0, 0, 0, 0)
    if table.shape[1] != 4:
        raise ValueError("the table needs four columns")
    with nogil:
        sums[0, :] = 0
        for i in range(words.shape[0]):
            if <size_t>words[i] >= <size_t>table.shape[0]:
                raise ValueError("a word is missing from the table")
            row = &table[words[i], 0]
            running = extended(running, row[0], row[1], row[2], row[3])
            (<Sums*>&sums[i + 1, 0])[0] = running
    return np.asarray(sums)


def flank_sums(
    const double[:, ::1] sums,
    const Py_ssize_t[::1] position,
    const Py_ssize_t[::1] start,
    const Py_ssize_t[::1] end,
    const Py_ssize_t[::1] reaches,
):
    cdef float[:, :, ::1] flanks = np.empty((reaches.shape[0], 4, position.shape[0]), np.float32)
    cdef Py_ssize_t r, i, x, y, shift, phase
    cdef double scale
    if sums.shape[1] != 4 or not position.shape[0] == start.shape[0] == end.shape[0]:
        raise ValueError("expected four sums, and a start and an end for each position")
    with nogil:
        for i in range(position.shape[0]):
            if not 0 <= start[i] <= position[i] <= end[i] < sums.shape[0]:
                raise ValueError("a position must lie between its ends, and these within the sums")
        for r in range(reaches.shape[0]):
            if reaches[r] == 0 or not -FARTHEST <= reaches[r] <= FARTHEST:
                raise ValueError("a reach is 0, or too far")
            scale = (1 if reaches[r] > 0 else -1) / sqrt(max(reaches[r], -reaches[r]))
            for i in range(position.shape[0]):
                x = position[i]
                y = min(max(x + reaches[r], start[i]), end[i])
                shift = (y - x) % 3 + 3
                for phase in range(3):
                    flanks[r, phase, i] = scale * (sums[y, (phase + shift) % 3] - sums[x, phase])
                flanks[r, 3, i] = scale * (sums[y, 3] - sums[x, 3])
    return np.asarray(flanks)
