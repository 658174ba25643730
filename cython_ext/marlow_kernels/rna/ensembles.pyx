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

# What the inner loop reads of a column or of a span lies together, so that it needs few pointers.
cdef struct Column:
    Heads roles[ROLES]
    # The weight of ending a stem here, with all that may follow.
    Heads onward
    Heads outer
    # Its kind, and in either row the dinucleotides that start and that end here.
    Py_ssize_t kind, upper, lower, upper_end, lower_end
    # To a whole number of vectors.
    Py_ssize_t padding[3]

cdef struct Cell:
    Heads paired, flanked, single, leading

cdef struct Sums:
    Py_ssize_t length
    # From one row of cells to the next. A gradient needs them all. With 0, each row overwrites the
    # one before, and the work fits the cache.
    Py_ssize_t stride
    Column* columns
    Cell* cells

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

    cdef Sums sums
    cdef float[::1] memory

    def __init__(self, Py_ssize_t columns, bint kept):
        cdef Py_ssize_t stride = (columns + 1) | 1, cells = stride * (stride if kept else 1)
        size = stride * sizeof(Column) + cells * sizeof(Cell) + sizeof(Heads)
        self.memory = np.zeros(size // sizeof(float), np.float32)
        cdef Column* start = <Column*> aligned(&self.memory[0])
        self.sums = Sums(0, stride * kept, start, <Cell*> (start + stride))


cdef inline Heads* aligned(float* memory) noexcept nogil:
    """A vector that straddles two cache lines takes twice as long to fetch."""
    return <Heads*> ((<size_t> memory + 63) // 64 * 64)


cdef void load(Sums* sums, const uint8_t[:, :, ::1] pairs, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t i, n = 0
    cdef Column* c = sums.columns
    for i in range(pairs.shape[2]):
        c[n].kind = pairs[index, 0, i] * LETTERS + pairs[index, 1, i]
        n += c[n].kind != KINDS - 1
    for i in range(n):
        c[i].upper = c[i + 1].upper_end = c[i].kind // LETTERS * LETTERS + c[i + 1].kind // LETTERS
        c[i].lower = c[i + 1].lower_end = c[i].kind % LETTERS * LETTERS + c[i + 1].kind % LETTERS
    sums.length = n


cdef inline Py_ssize_t kind_at(const Sums* sums, Py_ssize_t i) noexcept nogil:
    """Beyond the ends there are gaps."""
    return sums.columns[i].kind if 0 <= i < sums.length else KINDS - 1


cdef cloned inside(const Weights* w, Sums* sums) noexcept nogil:
    cdef Sums s = sums[0]
    cdef Py_ssize_t i, j, k, at, span
    cdef const Heads* pairs
    cdef const Heads* upper
    cdef const Heads* lower
    cdef Column* right
    cdef Cell* here
    cdef Heads closed, branch, leading, trailing, started, stacked, looped, flanked
    # A copy, which no store can alias, and so stays in registers.
    cdef Heads left[ROLES]
    s.columns[s.length].outer = ZEROS
    for i in range(s.length - 1, -1, -1):
        for k in range(ROLES):
            left[k] = ZEROS + 1
        for j in range(2 * REACH + 1):
            at = kind_at(&s, i + j - REACH)
            for k in range(INTERIOR):
                left[k] *= w.motifs[j][at][k]
        for j in range(REACH - NEAR, REACH + NEAR + 1):
            at = kind_at(&s, i + j - REACH)
            for k in range(INTERIOR, LOOP):
                left[k] *= w.motifs[j][at][k]
        right, here = s.columns + i, s.cells + i * s.stride + i
        left[LOOP] = w.motifs[REACH][right.kind][LOOP]
        for k in range(ROLES):
            right.roles[k] = left[k]
        right.onward = left[EXTERIOR + 1] * (1 + right[1].outer)
        for j in range(min(MIN_SPAN, s.length - i)):
            here[j].paired = here[j].flanked = here[j].single = ZEROS
        pairs = w.pairs[right.kind]
        upper = w.stacks[right.upper]
        lower = w.stacks[right.lower]
        started = leading = stacked = looped = ZEROS
        right, here = right + MIN_SPAN, here + MIN_SPAN
        for j in range(MIN_SPAN, s.length - i):
            span = min(j, SPANS - 1)
            closed = pairs[right.kind] * (
                upper[right.upper_end] * lower[right.lower_end] * stacked
                + left[HAIRPIN] * right.roles[HAIRPIN + 1] * w.hairpins[span]
                + left[INTERIOR] * right.roles[INTERIOR + 1] * looped
            )
            stacked, looped = here[s.stride].paired, here[s.stride].flanked
            branch = left[BRANCH] * right.roles[BRANCH + 1] * closed
            trailing = right.roles[LOOP] * leading
            leading = branch + trailing
            flanked = trailing + left[LOOP] * here[s.stride].single
            here.paired, here.flanked, here.single = closed, flanked, branch + flanked
            if s.stride:
                here.leading = leading
            started += right.onward * w.spans[span] * closed
            right, here = right + 1, here + 1
        s.columns[i].outer = s.columns[i + 1].outer + left[EXTERIOR] * started


cdef cloned outside(
    const Weights* w, const Sums* sums, Sums* slopes, Weights* found
) noexcept nogil:
    """`inside` run backwards from the first `outer`. Slopes of weights are by their logarithms."""
    cdef Sums s = sums[0], d = slopes[0]
    cdef Py_ssize_t i, j, k, at, inner, span, reaching
    cdef Column* one
    cdef Column* other
    cdef Heads* left
    cdef Heads* right
    cdef Heads* d_left
    cdef Heads* d_right
    cdef Heads d_single, d_flanked, d_closed, weight, used
    for i in range(s.length):
        one = s.columns + i
        left, d_left = one.roles, d.columns[i].roles
        d.columns[i + 1].outer += d.columns[i].outer
        for j in range(s.length - 1, i + MIN_SPAN - 1, -1):
            other = s.columns + j
            right, d_right = other.roles, d.columns[j].roles
            at, span = i * s.stride + j, min(j - i, SPANS - 1)
            inner = at + s.stride - 1

            d_single = d.cells[at].single
            d_flanked = d.cells[at].flanked + d_single

            weight = (d_flanked + d.cells[at].leading) * right[LOOP]
            d.cells[at - 1].leading += weight
            d_right[LOOP] += weight * s.cells[at - 1].leading
            d.cells[at + s.stride].single += d_flanked * left[LOOP]
            d_left[LOOP] += d_flanked * left[LOOP] * s.cells[at + s.stride].single

            weight = (d_single + d.cells[at].leading) * left[BRANCH] * right[BRANCH + 1]
            d_closed, used = d.cells[at].paired + weight, weight * s.cells[at].paired
            d_left[BRANCH] += used
            d_right[BRANCH + 1] += used

            weight = d.columns[i].outer * left[EXTERIOR] * w.spans[span]
            d.columns[j + 1].outer += weight * right[EXTERIOR + 1] * s.cells[at].paired
            d_closed += weight * other.onward
            used = weight * other.onward * s.cells[at].paired
            d_left[EXTERIOR] += used
            d_right[EXTERIOR + 1] += used
            found.spans[span] += used

            found.pairs[one.kind][other.kind] += d_closed * s.cells[at].paired
            d_closed *= w.pairs[one.kind][other.kind]

            weight = d_closed * w.stacks[one.upper][other.upper_end]
            weight *= w.stacks[one.lower][other.lower_end]
            d.cells[inner].paired += weight
            found.stacks[one.upper][other.upper_end] += weight * s.cells[inner].paired
            found.stacks[one.lower][other.lower_end] += weight * s.cells[inner].paired

            used = d_closed * left[HAIRPIN] * right[HAIRPIN + 1] * w.hairpins[span]
            d_left[HAIRPIN] += used
            d_right[HAIRPIN + 1] += used
            found.hairpins[span] += used

            weight = d_closed * left[INTERIOR] * right[INTERIOR + 1]
            d.cells[inner].flanked += weight
            d_left[INTERIOR] += weight * s.cells[inner].flanked
            d_right[INTERIOR + 1] += weight * s.cells[inner].flanked
    for i in range(s.length):
        for j in range(2 * REACH + 1):
            at = kind_at(&s, i + j - REACH)
            reaching = LOOP if REACH - NEAR <= j <= REACH + NEAR else INTERIOR
            for k in range(ROLES if j == REACH else reaching):
                found.motifs[j][at][k] += d.columns[i].roles[k]


cdef void clear(Sums* slopes, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(length):
        memset(slopes.cells + i * slopes.stride + i, 0, (length - i) * sizeof(Cell))
    memset(slopes.columns, 0, (length + 1) * sizeof(Column))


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
            load(&work.sums, pairs, index)
            inside(w, &work.sums)
            (<Heads*> &totals[index, 0])[0] = work.sums.columns.outer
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
            load(&work.sums, pairs, index)
            inside(w, &work.sums)
            clear(&back.sums, work.sums.length)
            back.sums.columns.outer = (<const Heads*> &slopes[index, 0])[0]
            back.sums.columns.outer /= work.sums.columns.outer
            outside(w, &work.sums, &back.sums, <Weights*> &found[0, 0])
    return result
