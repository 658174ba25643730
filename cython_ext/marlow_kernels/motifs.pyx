"""The first layer of a site network: motif filters, and the best match of each in each bin.

A filter is eight bases wide. It is stored as two tables of four-base words, so that a match costs
two look-ups, each of them a run of all filters. Only additions and comparisons are vectorised,
so every instruction set gives the same numbers.
"""

import numpy as np

from marlow_kernels.cloning cimport cloned

cdef enum:
    FILTERS = 32
    WORDS = 257  # with one for the words that hold an unknown base


cdef cloned match_bins(
    const int* words,
    const Py_ssize_t* site,
    const int* bins,
    Py_ssize_t bin_count,
    const float* tables,
    float* best,
    int* best_at,
) noexcept nogil:
    cdef const float* left
    cdef const float* right
    cdef float top[FILTERS]
    cdef int where[FILTERS]
    cdef float match
    cdef int better
    cdef Py_ssize_t b, x, f
    for b in range(bin_count):
        for f in range(FILTERS):
            top[f], where[f] = 0, 1
        for x in range(max(site[0] + bins[b], site[1]), min(site[0] + bins[b + 1], site[2])):
            left = tables + words[x - 1] * FILTERS
            right = tables + (WORDS + words[x + 3]) * FILTERS
            if best_at:
                for f in range(FILTERS):
                    better = -(left[f] + right[f] > top[f])  # a mask, to avoid a branch
                    where[f] = (<int>x & better) | (where[f] & ~better)
            for f in range(FILTERS):
                match = left[f] + right[f]
                top[f] = match if match > top[f] else top[f]
        for f in range(FILTERS):
            best[b * FILTERS + f] = top[f]
        if best_at:
            for f in range(FILTERS):
                best_at[b * FILTERS + f] = where[f]


def best_matches(
    const int[::1] words,
    const Py_ssize_t[:, ::1] sites,
    const int[::1] bins,
    const float[:, :, ::1] tables,
    int[:, ::1] best_at=None,
):
    cdef Py_ssize_t i, count = bins.shape[0] - 1
    cdef float[:, ::1] best = np.empty((sites.shape[0], count * FILTERS), np.float32)
    cdef bint locate = best_at is not None
    with nogil:
        for i in range(sites.shape[0]):
            match_bins(
                &words[0],
                &sites[i, 0],
                &bins[0],
                count,
                &tables[0, 0, 0],
                &best[i, 0],
                &best_at[i, 0] if locate else NULL,
            )
    return np.asarray(best)


def table_gradient(
    const int[::1] words, const int[:, ::1] best_at, const float[:, ::1] best_gradient
):
    cdef float[:, :, ::1] gradient = np.zeros((2, WORDS, FILTERS), np.float32)
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(best_at.shape[0]):
            for j in range(best_at.shape[1]):
                gradient[0, words[best_at[i, j] - 1], j % FILTERS] += best_gradient[i, j]
                gradient[1, words[best_at[i, j] + 3], j % FILTERS] += best_gradient[i, j]
    return np.asarray(gradient)
