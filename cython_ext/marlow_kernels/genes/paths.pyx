"""Paths through a scored acyclic graph. This kernel knows no biology.

Nodes are numbered in topological order, and a path runs from the first to the last. The edges
into node v are first_edge[v]:first_edge[v + 1], and edge e comes from node source[e]. A *part*
is a node or an edge; arrays over parts hold the nodes first. A path scores the sum of its parts.
"""

import numpy as np

from libc.math cimport exp, fabs, log, sqrt
from libc.string cimport memcpy

# exp(-40) is below the rounding error of the sum that it would join.
cdef double NEGLIGIBLE = -40
cdef double LARGEST_FACTOR = 8


def best_path(const int[::1] first_edge, const int[::1] source, const double[::1] score):
    cdef Py_ssize_t nodes = first_edge.shape[0] - 1, v, e, steps = 0
    cdef double[::1] best = np.empty(nodes)
    cdef int[::1] arrival = np.empty(nodes, np.int32)
    cdef Py_ssize_t[:, ::1] path = np.empty((nodes, 2), np.intp)
    cdef double top, value
    with nogil:
        # best[v] = score[v] + max over e into v of (best[source[e]] + score[e])
        best[0] = score[0]
        for v in range(1, nodes):
            for e in range(first_edge[v], first_edge[v + 1]):
                value = best[source[e]] + score[nodes + e]
                if e == first_edge[v] or value > top:
                    top = value
                    arrival[v] = e
            best[v] = top + score[v]
        v = nodes - 1
        while v:
            path[steps, 0] = v
            path[steps, 1] = arrival[v]
            steps += 1
            v = source[arrival[v]]
    forwards = np.asarray(path)[:steps][::-1]
    return best[nodes - 1], forwards[:, 0].copy(), forwards[:, 1].copy()


def marginals(const int[::1] first_edge, const int[::1] source, const double[::1] score):
    cdef Py_ssize_t nodes = first_edge.shape[0] - 1, v, e, first, last
    cdef double[::1] alpha = np.empty(nodes), factor = np.empty(nodes)
    cdef double[::1] arrival = np.empty(source.shape[0])
    cdef double[::1] marginal = np.zeros(score.shape[0])
    cdef double top, total, value, other
    cdef Py_ssize_t better
    with nogil:
        # The paths up to v sum to factor[v] * exp(alpha[v]). A factor is moved into alpha only
        # once it is large, so that a node seldom waits for a logarithm.
        alpha[0], factor[0] = score[0], 1
        for v in range(1, nodes):
            first, last = first_edge[v], first_edge[v + 1]
            top = alpha[source[first]] + score[nodes + first]
            if last - first == 1:
                arrival[first], total = 1, factor[source[first]]
            elif last - first == 2:  # As in most of a chain. A branch would be hard to foresee.
                other = alpha[source[first + 1]] + score[nodes + first + 1]
                better = other > top
                value = factor[source[first + 1 - better]] * exp(max(-fabs(other - top), -200.0))
                total = factor[source[first + better]] + value
                arrival[first + better] = factor[source[first + better]] / total
                arrival[first + 1 - better] = value / total
                top = max(top, other)
            else:
                for e in range(first, last):
                    arrival[e] = alpha[source[e]] + score[nodes + e]
                    top = max(top, arrival[e])
                total = 0
                for e in range(first, last):
                    value = arrival[e] - top
                    arrival[e] = factor[source[e]] * exp(value) if value > NEGLIGIBLE else 0
                    total += arrival[e]
                for e in range(first, last):
                    arrival[e] /= total
            if total > LARGEST_FACTOR:
                top, total = top + log(total), 1
            alpha[v], factor[v] = top + score[v], total
        # arrival[e] is now P(e | its end node), so the way back needs no exponentials.
        marginal[nodes - 1] = 1
        for v in range(nodes - 1, 0, -1):
            value = marginal[v]
            if value > 1e-200:  # and so no slow denormal numbers
                for e in range(first_edge[v], first_edge[v + 1]):
                    marginal[nodes + e] = value * arrival[e]
                    marginal[source[e]] += value * arrival[e]
    return alpha[nodes - 1] + log(factor[nodes - 1]), np.asarray(marginal), np.asarray(arrival)


def marginal_derivative(
    const int[::1] first_edge,
    const int[::1] source,
    const double[::1] marginal,
    const double[::1] arrival,
    const double[::1] direction,
):
    cdef Py_ssize_t nodes = first_edge.shape[0] - 1, v, e
    cdef double[::1] mean = np.empty(nodes)
    cdef double[::1] change = np.zeros(direction.shape[0])
    cdef double total
    with nogil:
        # mean[v] is the derivative of alpha[v]: the expected direction summed up to v, given v.
        mean[0] = direction[0]
        for v in range(1, nodes):
            total = direction[v]
            for e in range(first_edge[v], first_edge[v + 1]):
                total += arrival[e] * (mean[source[e]] + direction[nodes + e])
            mean[v] = total
        # The product rule on marginal[e] = marginal[v] * arrival[e].
        for v in range(nodes - 1, 0, -1):
            if marginal[v] > 1e-200:
                for e in range(first_edge[v], first_edge[v + 1]):
                    total = mean[source[e]] + direction[nodes + e] + direction[v] - mean[v]
                    change[nodes + e] = arrival[e] * (change[v] + marginal[v] * total)
                    change[source[e]] += change[nodes + e]
    return np.asarray(change)


def deviations(
    const int[::1] first_edge,
    const int[::1] source,
    const double[::1] marginal,
    const double[::1] arrival,
    tuple matrix,
    int columns,
    double floor,
):
    # Walked backwards, a random path is a Markov chain. The variance of a sum along it is the
    # total of the squared changes that each step makes to the sum's expected value.
    cdef Py_ssize_t nodes = first_edge.shape[0] - 1, v, e, i, j, first, count = 0, kept = 1
    cdef Py_ssize_t likely_edges = np.count_nonzero(np.asarray(marginal)[nodes:] > floor)
    cdef double[:, ::1] rows = np.empty((likely_edges, columns))
    cdef double[::1] chance = np.empty(likely_edges)
    cdef double[:, ::1] means = np.zeros((min(nodes, likely_edges + 1), columns))
    cdef int[::1] mean_of = np.full(nodes, -1, np.int32)
    cdef const int[::1] first_value = matrix[0], column = matrix[1]
    cdef const double[::1] value = matrix[2]
    cdef double* mean
    cdef double total, scale
    with nogil:
        mean_of[0] = 0
        for v in range(1, nodes):
            first, total = count, 0
            for e in range(first_edge[v], first_edge[v + 1]):
                if marginal[nodes + e] > floor and mean_of[source[e]] >= 0:
                    memcpy(&rows[count, 0], &means[mean_of[source[e]], 0], columns * sizeof(double))
                    for i in range(first_value[nodes + e], first_value[nodes + e + 1]):
                        rows[count, column[i]] += value[i]
                    chance[count] = arrival[e]
                    total += arrival[e]
                    count += 1
            if count == first:
                continue
            mean_of[v], mean = kept, &means[kept, 0]
            kept += 1
            for i in range(first, count):
                scale = chance[i] / total
                for j in range(columns):
                    mean[j] += scale * rows[i, j]
            if count == first + 1:
                count = first  # no choice, so no variance
            for i in range(first, count):
                scale = sqrt(marginal[v] * chance[i])
                for j in range(columns):
                    rows[i, j] = scale * (rows[i, j] - mean[j])
            for i in range(first_value[v], first_value[v + 1]):
                mean[column[i]] += value[i]
    return np.asarray(rows)[:count]
