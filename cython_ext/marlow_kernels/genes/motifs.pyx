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


cdef bint readable(
    const int[::1] words, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    """Whether the matches centred from `first` up to `last` read only words that the tables have."""
    cdef Py_ssize_t x
    cdef int foreign = 0
    if first >= last:
        return True
    if first < 1 or last > words.shape[0] - 3:
        return False
    for x in range(first - 1, last + 3):
        foreign |= <unsigned int>words[x] >= <unsigned int>WORDS
    return not foreign


def best_matches(
    const int[::1] words,
    const Py_ssize_t[:, ::1] sites,
    const int[::1] bins,
    const float[:, :, ::1] tables,
    int[:, ::1] best_at=None,
):
    cdef Py_ssize_t i, count = bins.shape[0] - 1
    if count < 1 or any([bins[i] > bins[i + 1] for i in range(count)]):
        raise ValueError("the edges of the bins must rise")
    if sites.shape[1] != 3:
        raise ValueError("a site is a position and two ends")
    if tables.shape[0] != 2 or tables.shape[1] != WORDS or tables.shape[2] != FILTERS:
        raise ValueError(f"the tables must have the shape (2, {WORDS}, {FILTERS})")
    cdef float[:, ::1] best = np.empty((sites.shape[0], count * FILTERS), np.float32)
    cdef bint locate = best_at is not None
    if locate and (best_at.shape[0] != best.shape[0] or best_at.shape[1] != best.shape[1]):
        raise ValueError("best_at must have the shape of the result")
    with nogil:
        for i in range(sites.shape[0]):
            if not 0 <= sites[i, 0] < words.shape[0] or not readable(
                words,
                max(sites[i, 0] + bins[0], sites[i, 1]),
                min(sites[i, 0] + bins[count], sites[i, 2]),
            ):
                raise ValueError("a site needs words of four bases all around it")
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
    cdef Py_ssize_t i, j, at
    cdef size_t left, right
    if best_at.shape[0] != best_gradient.shape[0] or best_at.shape[1] != best_gradient.shape[1]:
        raise ValueError("expected a gradient for each match")
    with nogil:
        for i in range(best_at.shape[0]):
            for j in range(best_at.shape[1]):
                at = best_at[i, j]
                if not 1 <= at < words.shape[0] - 3:
                    raise ValueError("a match lies outside the words")
                left, right = words[at - 1], words[at + 3]
                if max(left, right) >= <size_t>WORDS:
                    raise ValueError("expected words of four bases")
                gradient[0, left, j % FILTERS] += best_gradient[i, j]
                gradient[1, right, j % FILTERS] += best_gradient[i, j]
    return np.asarray(gradient)
