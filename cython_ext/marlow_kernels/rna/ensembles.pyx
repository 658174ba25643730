"""Sums over all nested structures of a pair of rows, under eight sets of weights at once.

The grammar is that of grammar.pyx, but its weights depend on the letters nearby. Capitals are
the weights of roles, which a column takes from the motifs around it. For the columns i to j:

    paired[i, j]  = pair * (stack * paired[i+1, j-1] + HAIRPIN * hairpin(j - i)
                            + INTERIOR * flanked[i+1, j-1] + MULTIPLE[i] * several[i+1, j-1])
    leading[i, j] = BRANCH * paired[i, j] + LOOP[j] * leading[i, j-1]
    flanked[i, j] = LOOP[j] * leading[i, j-1] + LOOP[i] * single[i+1, j]
    single[i, j]  = BRANCH * paired[i, j] + flanked[i, j]
    several[i, j] = sum over k of (single[i, k-1] + several[i, k-1]) * leading[k, j]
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
    typedef double Heads __attribute__((vector_size(64), aligned(8), may_alias));
    #define ZEROS ((Heads){0})
    """
    # One number for each set of weights. Cython writes scalar arithmetic, and C runs it on all.
    ctypedef double Heads
    Heads ZEROS

cdef enum:
    HEAD_COUNT = 8
    LETTERS = 6
    KINDS = LETTERS * LETTERS
    REACH = 8
    SPANS = 160
    MIN_SPAN = 4

cdef enum:
    HAIRPIN = 0
    EXTERIOR = 2
    INTERIOR = 4
    BRANCH = 6
    MULTIPLE = 8
    LOOP = 9
    ROLES = 10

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
    # A mask on the rows of all matrices but `leading`. Only a gradient needs more than the last
    # two, and without the rest the work fits the cache.
    Py_ssize_t kept
    Heads* paired
    Heads* leading
    Heads* flanked
    Heads* single
    Heads* several
    Heads* outer
    Heads* roles

HEADS = HEAD_COUNT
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
    cdef double[::1] memory

    def __init__(self, Py_ssize_t columns, Py_ssize_t kept=-1):
        cdef Py_ssize_t stride = (columns + 1) | 1, cells = stride * stride
        self.letters = np.zeros((3, stride), np.uint8)
        self.pair = Pair(0, &self.letters[0, 0], &self.letters[1, 0], &self.letters[2, 0])
        self.memory = np.zeros((5 * cells + (1 + ROLES) * stride + 1) * HEAD_COUNT)
        # A vector that straddles two cache lines takes twice as long to fetch.
        cdef Heads* start = <Heads*> ((<size_t> &self.memory[0] + 63) // 64 * 64)
        self.sums = Sums(
            stride, kept, start, start + cells, start + 2 * cells, start + 3 * cells,
            start + 4 * cells, start + 5 * cells, start + 5 * cells + stride,
        )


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
    cdef Py_ssize_t n = pair.columns, stride = sums.stride, i, j, k, at, inner, span, here, below
    cdef Sums s = sums[0]
    cdef Heads* left
    cdef Heads* right
    cdef Heads* row
    cdef Heads* later
    cdef Heads* leading
    cdef Heads closed, branch, trailing, started
    cdef Heads before[4]
    cdef Heads roles[ROLES]
    for i in range(n):
        left = s.roles + i * ROLES
        for k in range(ROLES):
            roles[k] = ZEROS + 1
        for j in range(2 * REACH + 1):
            at = kind_at(pair, i + j - REACH)
            for k in range(ROLES):
                roles[k] *= w.motifs[j][at][k]
        for k in range(ROLES):
            left[k] = roles[k]
    s.outer[n] = ZEROS
    for i in range(n - 1, -1, -1):
        # A copy, which no store can alias, and so stays in registers.
        for k in range(ROLES):
            roles[k] = s.roles[i * ROLES + k]
        left, started = roles, ZEROS
        here, below = (i & s.kept) * stride, ((i + 1) & s.kept) * stride
        row, leading = s.several + here, s.leading + i * stride
        for j in range(i, min(i + MIN_SPAN, n)):
            s.paired[here + j] = s.flanked[here + j] = s.single[here + j] = ZEROS
        for j in range(i, n):
            row[j] = ZEROS
        for j in range(i + MIN_SPAN, n):
            right, at, span = s.roles + j * ROLES, here + j, min(j - i, SPANS - 1)
            inner = below + j - 1
            closed = w.pairs[pair.kinds[i]][pair.kinds[j]] * (
                w.stacks[pair.upper[i]][pair.upper[j - 1]]
                * w.stacks[pair.lower[i]][pair.lower[j - 1]] * s.paired[inner]
                + left[HAIRPIN] * right[HAIRPIN + 1] * w.hairpins[span]
                + left[INTERIOR] * right[INTERIOR + 1] * s.flanked[inner]
                + left[MULTIPLE] * s.several[inner]
            )
            branch = left[BRANCH] * right[BRANCH + 1] * closed
            trailing = right[LOOP] * leading[j - 1]
            s.paired[at] = closed
            leading[j] = branch + trailing
            s.flanked[at] = trailing + left[LOOP] * s.single[below + j]
            s.single[at] = branch + s.flanked[at]
            started += right[EXTERIOR + 1] * w.spans[span] * closed * (1 + s.outer[j + 1])
        # Four splits at a time, to fetch and store each sum less often. A split adds nothing
        # to the sums of the next MIN_SPAN columns, where `leading` is zero.
        for j in range(i + MIN_SPAN, n - 1 - MIN_SPAN, 4):
            later = s.leading + (j + 1) * stride
            for k in range(4):
                before[k] = s.single[here + j + k] + row[j + k]
            for k in range(j + 1 + MIN_SPAN, n):
                row[k] += (before[0] * later[k] + before[1] * later[k + stride]) + (
                    before[2] * later[k + 2 * stride] + before[3] * later[k + 3 * stride]
                )
        s.outer[i] = s.outer[i + 1] + left[EXTERIOR] * started


cdef cloned outside(
    const Pair* pair, const Weights* w, const Sums* sums, Sums* slopes, Weights* found
) noexcept nogil:
    """`inside` run backwards from `slopes.outer[0]`. Slopes of weights are by their logarithms."""
    cdef Py_ssize_t n = pair.columns, stride = sums.stride, i, j, k, at, inner, span
    cdef Sums s = sums[0], d = slopes[0]
    cdef Heads* left
    cdef Heads* right
    cdef Heads* d_left
    cdef Heads* d_right
    cdef Heads before, d_before, d_single, d_flanked, d_closed, weight, used
    for i in range(n):
        left, d_left = s.roles + i * ROLES, d.roles + i * ROLES
        d.outer[i + 1] += d.outer[i]
        for j in range(n - 1, i + MIN_SPAN - 1, -1):
            right, d_right = s.roles + j * ROLES, d.roles + j * ROLES
            at, span = i * stride + j, min(j - i, SPANS - 1)
            inner = at + stride - 1

            before, d_before = s.single[at] + s.several[at], ZEROS
            for k in range(j + 1 + MIN_SPAN, n):
                d_before += d.several[i * stride + k] * s.leading[(j + 1) * stride + k]
                d.leading[(j + 1) * stride + k] += d.several[i * stride + k] * before
            d.several[at] += d_before
            d_single = d.single[at] + d_before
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

            d.several[inner] += d_closed * left[MULTIPLE]
            d_left[MULTIPLE] += d_closed * left[MULTIPLE] * s.several[inner]
    for i in range(n):
        for j in range(2 * REACH + 1):
            at = kind_at(pair, i + j - REACH)
            for k in range(ROLES):
                found.motifs[j][at][k] += d.roles[i * ROLES + k]


cdef void clear(Sums* slopes, Py_ssize_t columns) noexcept nogil:
    cdef Py_ssize_t matrix, i, stride = slopes.stride
    cdef Heads* diagonal
    for matrix in range(5):
        for i in range(columns):
            diagonal = slopes.paired + (matrix * stride + i) * stride + i
            memset(diagonal, 0, (columns - i) * sizeof(Heads))
    memset(slopes.outer, 0, (1 + ROLES) * stride * sizeof(Heads))


cdef const Weights* checked(
    const uint8_t[:, :, ::1] pairs, const double[:, ::1] weights
) except NULL:
    if weights.shape[1] != HEAD_COUNT or weights.shape[0] * sizeof(Heads) != sizeof(Weights):
        raise ValueError("the weights do not have the kernel's layout")
    if pairs.shape[1] != 2 or np.max(pairs, initial=0) >= LETTERS:
        raise ValueError("expected pairs of rows of letter codes")
    return <const Weights*> &weights[0, 0]


def ensemble_sums(const uint8_t[:, :, ::1] pairs, const double[:, ::1] weights):
    cdef const Weights* w = checked(pairs, weights)
    cdef _Workspace work = _Workspace(pairs.shape[2], kept=1)
    result = np.empty((pairs.shape[0], HEAD_COUNT))
    cdef double[:, ::1] totals = result
    cdef Py_ssize_t index
    with nogil:
        for index in range(pairs.shape[0]):
            load(&work.pair, pairs, index)
            inside(&work.pair, w, &work.sums)
            (<Heads*> &totals[index, 0])[0] = work.sums.outer[0]
    return result


def ensemble_gradient(
    const uint8_t[:, :, ::1] pairs, const double[:, ::1] weights, const double[:, ::1] slopes
):
    cdef const Weights* w = checked(pairs, weights)
    if slopes.shape[0] != pairs.shape[0] or slopes.shape[1] != HEAD_COUNT:
        raise ValueError("expected a slope for each pair and set of weights")
    cdef _Workspace work = _Workspace(pairs.shape[2]), back = _Workspace(pairs.shape[2])
    result = np.zeros((weights.shape[0], HEAD_COUNT))
    cdef double[:, ::1] found = result
    cdef Py_ssize_t index
    with nogil:
        for index in range(pairs.shape[0]):
            load(&work.pair, pairs, index)
            inside(&work.pair, w, &work.sums)
            clear(&back.sums, work.pair.columns)
            back.sums.outer[0] = (<const Heads*> &slopes[index, 0])[0] / work.sums.outer[0]
            outside(&work.pair, w, &work.sums, &back.sums, <Weights*> &found[0, 0])
    return result
