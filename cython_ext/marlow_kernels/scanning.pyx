"""Single passes along a strand. Bases are 0 to 3 for ACGT and 4 for unknown."""

import numpy as np


def kmers(const unsigned char[::1] bases, int k):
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
    cdef float total
    with nogil:
        for i in range(first.shape[0]):
            total = 0
            at = first[i]
            if 0 <= at <= last - width:
                for j in range(width):
                    total += matrix[j, words[at + j]]
            else:
                for j in range(width):
                    total += matrix[j, words[min(max(at + j, 0), last)]]
            scores[i] = total
    return np.asarray(scores)


def add_track(float[::1] total, const float[::1] values, float weight):
    cdef Py_ssize_t i
    with nogil:
        for i in range(total.shape[0]):
            total[i] += weight * values[i]


def prefix_sums(const float[:, ::1] tracks, const float[::1] opposite_intergenic):
    cdef Py_ssize_t n = tracks.shape[1], i
    cdef double[:, ::1] sums = np.empty((n + 1, 4))
    cdef double a = 0, b = 0, c = 0, intron = 0, background
    with nogil:
        sums[0, :] = 0
        for i in range(n):
            background = 0.5 * (tracks[4, i] + opposite_intergenic[n - 1 - i])
            # An exon in phase p after this base was in phase p - 1 before it.
            a, b, c = (
                c + (tracks[2, i] - background),
                a + (tracks[0, i] - background),
                b + (tracks[1, i] - background),
            )
            intron += tracks[3, i] - background
            sums[i + 1, 0], sums[i + 1, 1], sums[i + 1, 2], sums[i + 1, 3] = a, b, c, intron
    return np.asarray(sums)
