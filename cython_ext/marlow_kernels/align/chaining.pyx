"""Chains of matches that follow each other in two sequences."""

from libc.math cimport log2f
from libc.stdint cimport int64_t

import numpy as np

# What a step costs for each bit of the difference between its two lengths, and of their ratio.
cdef float DIFFERENCE = 2, RATIO = 8
# Shorter steps count as so long in the ratio.
cdef int64_t SHORT = 100


def best_chains(
    const int64_t[::1] group,
    const int64_t[::1] query,
    const int64_t[::1] target,
    const int64_t[::1] length,
    const float[::1] worth,
    Py_ssize_t look_back,
):
    cdef Py_ssize_t i, j, count = group.shape[0]
    if not count == query.shape[0] == target.shape[0] == length.shape[0] == worth.shape[0]:
        raise ValueError("each match needs a value in each column")
    scores, befores = np.array(worth, np.float64), np.full(count, -1, np.int64)
    cdef double[::1] score = scores
    cdef int64_t[::1] before = befores
    cdef int64_t short, long
    cdef double gain
    with nogil:
        for i in range(count):
            for j in range(i - 1, max(i - 1 - look_back, -1), -1):
                if group[j] != group[i]:
                    break
                short = min(query[i] - query[j], target[i] - target[j])
                if short <= 0 or score[j] + worth[i] <= score[i]:
                    continue
                long = max(query[i] - query[j], target[i] - target[j])
                gain = <double>worth[i] * short / max(short, length[i])
                if long > short:
                    gain -= DIFFERENCE * log2f(1 + long - short)
                    gain -= RATIO * log2f(<float>(long + SHORT) / (short + SHORT))
                if score[j] + gain > score[i]:
                    score[i], before[i] = score[j] + gain, j
    return scores, befores


def separate(const double[::1] score, const int64_t[::1] before):
    cdef Py_ssize_t i, j, n, count = score.shape[0]
    if before.shape[0] != count or (np.asarray(before) >= np.arange(count)).any():
        raise ValueError("each match must come after the one before it")
    ends, gains = np.full(count, -1, np.int64), np.zeros(count)
    cdef int64_t[::1] end = ends, order = np.argsort(-np.asarray(score), kind="stable")
    cdef double[::1] gain = gains
    with nogil:
        for n in range(count):
            i = j = order[n]
            while j >= 0 and end[j] < 0:
                end[j], j = i, before[j]
            if j != i:
                gain[i] = score[i] - (score[j] if j >= 0 else 0)
    return ends, gains
