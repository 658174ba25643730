"""Sums over the structures of a pair of rows, under sixteen sets of weights at once.

A structure is a row of hairpins, with bulges and interior loops. Without multiple loops, time
grows only with the square of the columns. Capitals are the weights of roles, which a column takes
from the motifs around it. For the columns i to j:

    paired[i, j]  = pair * (stack * paired[i+1, j-1] + HAIRPIN * hairpin(j - i)
                            + INTERIOR * flanked[i+1, j-1])
    leading[i, j] = BRANCH * paired[i, j] + LOOP[j] * leading[i, j-1]
    flanked[i, j] = LOOP[j] * leading[i, j-1] + LOOP[i] * single[i+1, j]
    single[i, j]  = BRANCH * paired[i, j] + flanked[i, j]
    outer[i]      = outer[i+1] + sum over j of EXTERIOR * span(j - i) * paired[i, j]
                                               * (1 + outer[j+1])

A role without an index is the product of a left one at i and a right one at j.
"""

import numpy as np

from libc.stdint cimport uint8_t
from libc.string cimport memset

from marlow_kernels.cloning cimport cloned

cdef extern from *:
    """
    typedef float Heads __attribute__((vector_size(64), aligned(4), may_alias));
    #define ZEROS ((Heads){0})
    """
    # One number for each set of weights. Cython writes scalar arithmetic, and C runs it on all.
    ctypedef float Heads
    Heads ZEROS

cdef enum:
    HEAD_COUNT = 16
    LETTERS = 6
    KINDS = LETTERS * LETTERS
    REACH = 8
    NEAR = 3
    SPANS = 160
    MIN_SPAN = 4

cdef enum:
    HAIRPIN = 0
    EXTERIOR = 2
    INTERIOR = 4
    BRANCH = 6
    LOOP = 8
    ROLES = 9

cdef struct Weights:
    Heads pairs[KINDS][KINDS]
    Heads stacks[KINDS][KINDS]
    Heads motifs[2 * REACH + 1][KINDS][ROLES]
    Heads hairpins[SPANS]
    Heads spans[SPANS]

cdef struct Pair:
    Py_ssize_t columns
    # For each column: its kind, and the dinucleotide that starts there in either row.
    uint8_t* kinds
    uint8_t* upper
    uint8_t* lower

cdef struct Sums:
    Py_ssize_t stride
    # 1 to keep every row of the matrices, as a gradient needs. With 0, each overwrites the one
    # before, and the work fits the cache.
    Py_ssize_t kept
    Heads* paired
    Heads* leading
    Heads* flanked
    Heads* single
    Heads* outer
    Heads* roles

HEADS = HEAD_COUNT
ROLE_REACH = (REACH,) * INTERIOR + (NEAR,) * (LOOP - INTERIOR) + (0,)
WEIGHT_SHAPES = {
    "pairs": (KINDS, KINDS),
    "stacks": (KINDS, KINDS),
    "motifs": (2 * REACH + 1, KINDS, ROLES),
    "hairpins": (SPANS,),
    "spans": (SPANS,),
}


cdef class _Workspace:
    """The memory for one pair at a time."""

    cdef Pair pair
    cdef Sums sums
    cdef uint8_t[:, ::1] letters
    cdef float[::1] memory

    def __init__(self, Py_ssize_t columns, bint kept):
        cdef Py_ssize_t stride = (columns + 1) | 1, cells = stride * (stride if kept else 1)
        self.letters = np.zeros((3, stride), np.uint8)
        self.pair = Pair(0, &self.letters[0, 0], &self.letters[1, 0], &self.letters[2, 0])
        self.memory = np.zeros((4 * cells + (1 + ROLES) * stride + 1) * HEAD_COUNT, np.float32)
        cdef Heads* start = aligned(&self.memory[0])
        self.sums = Sums(
            stride, kept, start, start + cells, start + 2 * cells, start + 3 * cells,
            start + 4 * cells, start + 4 * cells + stride,
        )


cdef inline Heads* aligned(float* memory) noexcept nogil:
    """A vector that straddles two cache lines takes twice as long to fetch."""
    return <Heads*> ((<size_t> memory + 63) // 64 * 64)


cdef void load(Pair* pair, const uint8_t[:, :, ::1] pairs, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t i, n = 0
    for i in range(pairs.shape[2]):
        pair.kinds[n] = pairs[index, 0, i] * LETTERS + pairs[index, 1, i]
        n += pair.kinds[n] != KINDS - 1
    for i in range(n - 1):
        pair.upper[i] = pair.kinds[i] // LETTERS * LETTERS + pair.kinds[i + 1] // LETTERS
        pair.lower[i] = pair.kinds[i] % LETTERS * LETTERS + pair.kinds[i + 1] % LETTERS
    pair.columns = n


cdef inline uint8_t kind_at(const Pair* pair, Py_ssize_t i) noexcept nogil:
    """Beyond the ends there are gaps."""
    return pair.kinds[i] if 0 <= i < pair.columns else KINDS - 1


cdef cloned inside(const Pair* pair, const Weights* w, Sums* sums) noexcept nogil:
    cdef Py_ssize_t n = pair.columns, i, j, k, at, span, here, below
    cdef Sums s = sums[0]
    cdef Pair p = pair[0]
    cdef const Heads* pairs
    cdef const Heads* upper
    cdef const Heads* lower
    cdef Heads* right
    cdef Heads closed, branch, leading, trailing, started, stacked, looped, flanked
    # A copy, which no store can alias, and so stays in registers.
    cdef Heads left[ROLES]
    s.outer[n] = ZEROS
    for i in range(n - 1, -1, -1):
        for k in range(ROLES):
            left[k] = ZEROS + 1
        for j in range(2 * REACH + 1):
            at = kind_at(pair, i + j - REACH)
            for k in range(INTERIOR):
                left[k] *= w.motifs[j][at][k]
        for j in range(REACH - NEAR, REACH + NEAR + 1):
            at = kind_at(pair, i + j - REACH)
            for k in range(INTERIOR, LOOP):
                left[k] *= w.motifs[j][at][k]
        left[LOOP] = w.motifs[REACH][p.kinds[i]][LOOP]
        for k in range(ROLES):
            s.roles[i * ROLES + k] = left[k]
        here, below = i * s.kept * s.stride, (i + 1) * s.kept * s.stride
        for j in range(i, min(i + MIN_SPAN, n)):
            s.paired[here + j] = s.flanked[here + j] = s.single[here + j] = ZEROS
        pairs = w.pairs[p.kinds[i]]
        upper = w.stacks[p.upper[i]]
        lower = w.stacks[p.lower[i]]
        started = leading = stacked = looped = ZEROS
        for j in range(i + MIN_SPAN, n):
            right, span = s.roles + j * ROLES, min(j - i, SPANS - 1)
            closed = pairs[p.kinds[j]] * (
                upper[p.upper[j - 1]] * lower[p.lower[j - 1]] * stacked
                + left[HAIRPIN] * right[HAIRPIN + 1] * w.hairpins[span]
                + left[INTERIOR] * right[INTERIOR + 1] * looped
            )
            stacked, looped = s.paired[below + j], s.flanked[below + j]
            branch = left[BRANCH] * right[BRANCH + 1] * closed
            trailing = right[LOOP] * leading
            leading = branch + trailing
            flanked = trailing + left[LOOP] * s.single[below + j]
            s.paired[here + j], s.flanked[here + j] = closed, flanked
            s.single[here + j] = branch + flanked
            if s.kept:
                s.leading[here + j] = leading
            started += right[EXTERIOR + 1] * w.spans[span] * (1 + s.outer[j + 1]) * closed
        s.outer[i] = s.outer[i + 1] + left[EXTERIOR] * started


cdef cloned outside(
    const Pair* pair, const Weights* w, const Sums* sums, Sums* slopes, Weights* found
) noexcept nogil:
    """`inside` run backwards from `slopes.outer[0]`. Slopes of weights are by their logarithms."""
    cdef Py_ssize_t n = pair.columns, stride = sums.stride, i, j, k, at, inner, span, reaching
    cdef Sums s = sums[0], d = slopes[0]
    cdef Heads* left
    cdef Heads* right
    cdef Heads* d_left
    cdef Heads* d_right
    cdef Heads d_single, d_flanked, d_closed, weight, used
    for i in range(n):
        left, d_left = s.roles + i * ROLES, d.roles + i * ROLES
        d.outer[i + 1] += d.outer[i]
        for j in range(n - 1, i + MIN_SPAN - 1, -1):
            right, d_right = s.roles + j * ROLES, d.roles + j * ROLES
            at, span = i * stride + j, min(j - i, SPANS - 1)
            inner = at + stride - 1

            d_single = d.single[at]
            d_flanked = d.flanked[at] + d_single

            weight = (d_flanked + d.leading[at]) * right[LOOP]
            d.leading[at - 1] += weight
            d_right[LOOP] += weight * s.leading[at - 1]
            d.single[at + stride] += d_flanked * left[LOOP]
            d_left[LOOP] += d_flanked * left[LOOP] * s.single[at + stride]

            weight = (d_single + d.leading[at]) * left[BRANCH] * right[BRANCH + 1]
            d_closed, used = d.paired[at] + weight, weight * s.paired[at]
            d_left[BRANCH] += used
            d_right[BRANCH + 1] += used

            weight = d.outer[i] * left[EXTERIOR] * right[EXTERIOR + 1] * w.spans[span]
            d.outer[j + 1] += weight * s.paired[at]
            d_closed += weight * (1 + s.outer[j + 1])
            used = weight * s.paired[at] * (1 + s.outer[j + 1])
            d_left[EXTERIOR] += used
            d_right[EXTERIOR + 1] += used
            found.spans[span] += used

            found.pairs[pair.kinds[i]][pair.kinds[j]] += d_closed * s.paired[at]
            d_closed *= w.pairs[pair.kinds[i]][pair.kinds[j]]

            weight = d_closed * w.stacks[pair.upper[i]][pair.upper[j - 1]]
            weight *= w.stacks[pair.lower[i]][pair.lower[j - 1]]
            d.paired[inner] += weight
            found.stacks[pair.upper[i]][pair.upper[j - 1]] += weight * s.paired[inner]
            found.stacks[pair.lower[i]][pair.lower[j - 1]] += weight * s.paired[inner]

            used = d_closed * left[HAIRPIN] * right[HAIRPIN + 1] * w.hairpins[span]
            d_left[HAIRPIN] += used
            d_right[HAIRPIN + 1] += used
            found.hairpins[span] += used

            weight = d_closed * left[INTERIOR] * right[INTERIOR + 1]
            d.flanked[inner] += weight
            d_left[INTERIOR] += weight * s.flanked[inner]
            d_right[INTERIOR + 1] += weight * s.flanked[inner]
    for i in range(n):
        for j in range(2 * REACH + 1):
            at = kind_at(pair, i + j - REACH)
            reaching = LOOP if REACH - NEAR <= j <= REACH + NEAR else INTERIOR
            for k in range(ROLES if j == REACH else reaching):
                found.motifs[j][at][k] += d.roles[i * ROLES + k]


cdef void clear(Sums* slopes, Py_ssize_t columns) noexcept nogil:
    cdef Py_ssize_t matrix, i, stride = slopes.stride
    cdef Heads* diagonal
    for matrix in range(4):
        for i in range(columns):
            diagonal = slopes.paired + (matrix * stride + i) * stride + i
            memset(diagonal, 0, (columns - i) * sizeof(Heads))
    memset(slopes.outer, 0, (1 + ROLES) * stride * sizeof(Heads))


cdef const Weights* checked(
    const uint8_t[:, :, ::1] pairs, const float[:, ::1] weights
) except NULL:
    if weights.shape[1] != HEAD_COUNT or weights.shape[0] * sizeof(Heads) != sizeof(Weights):
        raise ValueError("the weights do not have the kernel's layout")
    if pairs.shape[1] != 2 or np.max(pairs, initial=0) >= LETTERS:
        raise ValueError("expected pairs of rows of letter codes")
    return <const Weights*> &weights[0, 0]


def kernel_weights(weights):
    cdef float[::1] memory = np.empty(weights.size + HEAD_COUNT, np.float32)
    cdef Py_ssize_t first = <float*> aligned(&memory[0]) - &memory[0]
    found = np.asarray(memory)[first : first + weights.size].reshape(weights.shape)
    found[...] = weights
    return found


def ensemble_sums(const uint8_t[:, :, ::1] pairs, const float[:, ::1] weights):
    cdef const Weights* w = checked(pairs, weights)
    cdef _Workspace work = _Workspace(pairs.shape[2], False)
    result = np.empty((pairs.shape[0], HEAD_COUNT), np.float32)
    cdef float[:, ::1] totals = result
    cdef Py_ssize_t index
    with nogil:
        for index in range(pairs.shape[0]):
            load(&work.pair, pairs, index)
            inside(&work.pair, w, &work.sums)
            (<Heads*> &totals[index, 0])[0] = work.sums.outer[0]
    return result


def ensemble_gradient(
    const uint8_t[:, :, ::1] pairs, const float[:, ::1] weights, const float[:, ::1] slopes
):
    cdef const Weights* w = checked(pairs, weights)
    if slopes.shape[0] != pairs.shape[0] or slopes.shape[1] != HEAD_COUNT:
        raise ValueError("expected a slope for each pair and set of weights")
    cdef _Workspace work = _Workspace(pairs.shape[2], True), back = _Workspace(pairs.shape[2], True)
    result = kernel_weights(np.zeros((weights.shape[0], HEAD_COUNT), np.float32))
    cdef float[:, ::1] found = result
    cdef Py_ssize_t index
    with nogil:
        for index in range(pairs.shape[0]):
            load(&work.pair, pairs, index)
            inside(&work.pair, w, &work.sums)
            clear(&back.sums, work.pair.columns)
            back.sums.outer[0] = (<const Heads*> &slopes[index, 0])[0] / work.sums.outer[0]
            outside(&work.pair, w, &work.sums, &back.sums, <Weights*> &found[0, 0])
    return result
